"""The one aligner of two readings, and the word counts that the ledger compares."""

import random

from pagerush.document import words
from pagerush.document.alignment import Matching, differences


def test_differences_are_the_stretches_between_equal_words():
    said, known = ["the", "rian", "fell", "on", "roof"], ["the", "rain", "fell", "on", "the", "roof"]
    assert differences(said, known) == [(range(1, 2), range(1, 2)), (range(4, 4), range(4, 5))]


def test_passages_are_matched_in_any_order():
    generator = random.Random(0)
    passages = [[f"w{generator.randrange(10**6)}" for _ in range(generator.randrange(3, 20))] for _ in range(12)]
    known = [word for passage in passages for word in passage]
    generator.shuffle(passages)
    said = [word for passage in passages for word in passage]
    assert Matching(said, known).partners == [known.index(word) for word in said]


def test_characters_are_matched_once_each_and_only_to_their_equals():
    generator = random.Random(1)
    for _ in range(100):
        said, known = ("".join(generator.choices("ab.", k=generator.randrange(120))) for _ in range(2))
        match = Matching(said, known)
        match.match_the_ends()
        pairs = [(here, there) for here, there in enumerate(match.partners) if there is not None]
        assert all(said[here] == known[there] for here, there in pairs)
        assert sorted(there for _, there in pairs) == sorted(match.taken)


def test_of_two_copies_the_one_in_the_same_place_is_taken():
    line = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    for copy in (0, 1):
        match = Matching(line, line + line, lambda here, there, copy=copy: there // len(line) != copy)
        assert match.partners == [copy * len(line) + n for n in range(len(line))]


def test_unshared_words_differ_as_the_whole_counts_do():
    generator, chunks = random.Random(2), ["Total", "total:", "4,800", "4", "800", "co-op", "ﬁn", "fin", "雨水", "-"]
    for _ in range(100):
        one, other = (" ".join(generator.choices(chunks, k=generator.randrange(12))) for _ in range(2))
        (mine, theirs), first, second = words.unshared(one, other), words.counted(one), words.counted(other)
        assert (mine - theirs, theirs - mine) == (first - second, second - first)
