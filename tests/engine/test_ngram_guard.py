from hypothesis import given
from hypothesis import strategies as st

from pagerush.engine.ngram_guard import repeating_tokens


def test_only_ngrams_wholly_inside_the_window_count():
    assert repeating_tokens([1, 2, 3, 9, 1, 2], 3, window=6) == {3}
    assert repeating_tokens([1, 2, 3, 9, 1, 2], 3, window=5) == set()
    assert repeating_tokens([1, 1, 1], 0, window=5) == set()


@given(st.lists(st.integers(0, 2), max_size=20), st.integers(1, 5), st.integers(1, 20))
def test_exactly_the_repeats_are_banned(tokens, size, window):
    recent = tokens[-window:]
    seen = [recent[start : start + size] for start in range(len(recent) - size + 1)]
    assert repeating_tokens(tokens, size, window) == {token for token in range(3) if [*tokens, token][-size:] in seen}
