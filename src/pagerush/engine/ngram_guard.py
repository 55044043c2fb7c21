"""The no-repeat n-gram guard."""

from collections.abc import Sequence


def repeating_tokens(tokens: Sequence[int], size: int, window: int) -> set[int]:
    """The next tokens that would repeat an n-gram lying wholly within the last `window` of `tokens`."""
    recent = list(tokens[-window:])
    if not 0 < size <= len(recent):
        return set()
    if size == 1:
        return set(recent)
    ending = recent[1 - size :]
    return {
        recent[end]
        for end in range(size - 1, len(recent))
        if recent[end - 1] == ending[-1] and recent[end + 1 - size : end] == ending
    }
