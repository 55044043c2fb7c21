"""Counting words on a page, to tell whether one reader's words are already written in their place."""

import re
from collections import Counter
from collections.abc import Sequence

from pagerush.document import words
from pagerush.document.blocks import Block
from pagerush.document.geometry import grown, shared_area
from pagerush.document.layer import Word
from pagerush.document.words import CURRENCY_SIGNS, Token, key_of

_SLIP = 1  # ems by which a model's box may miss a word
_SIGNS = "%‰" + CURRENCY_SIGNS
_MINUS = re.compile(rf"(?<![\w-])[-−–][{CURRENCY_SIGNS}]?$")


def tokens_of(text: str) -> list[Token]:
    """The text's words. A number's key has its minus, and a currency or per cent sign that touches it."""
    tokens = []
    for word in words.find(text):
        (start, end), key = word.span(), key_of(word[0])
        if key[:1].isdigit():
            signs = [sign for sign in text[max(start - 1, 0) : start] + text[end : end + 1] if sign in _SIGNS]
            key = "-" * bool(_MINUS.search(text, max(start - 2, 0), start)) + key + "".join(signs)
        tokens.append(Token(key, start, end))
    return tokens


def numbers_in(text: str) -> set[str]:
    """The text's numbers, with their signs."""
    return {token.key for token in tokens_of(text) if token.key.lstrip("-")[:1].isdigit()}


def with_punctuation(text: str, start: int, end: int) -> tuple[int, int]:
    """A stretch of words, with the signs that touch its ends."""
    while start and not (text[start - 1].isspace() or text[start - 1].isalnum()):
        start -= 1
    while end < len(text) and not (text[end].isspace() or text[end].isalnum()):
        end += 1
    return start, end


def _counted(text: str) -> Counter[str]:
    return Counter(key_of(word[0]) for word in words.find(text))


def is_beside(word: Word, block: Block) -> bool:
    """Whether a word lies in a block's rough box. A block without a box may hold any word."""
    return block.box is None or shared_area(grown(block.box, _SLIP * word.size), word.box) > 0


class Tally:
    """The words that blocks hold, against those that an OCR reader has seen, each with its box."""

    def __init__(self, blocks: Sequence[Block], seen: Sequence[Word]) -> None:
        self._blocks = [(block, _counted(block.text)) for block in blocks]
        self._seen: dict[str, list[Word]] = {}
        for word in seen:
            for key in _counted(word.text).elements():
                self._seen.setdefault(key, []).append(word)

    def add(self, block: Block) -> None:
        self._blocks.append((block, _counted(block.text)))

    def is_written(self, text: str, place: Word) -> bool:
        """Whether the blocks at a word's place have this text as often as it is printed in their boxes."""
        key = key_of(text)
        holders = [(block, own[key]) for block, own in self._blocks if own[key] and is_beside(place, block)]
        printed = sum(any(is_beside(word, block) for block, _ in holders) for word in self._seen.get(key, ()))
        return bool(holders) and sum(count for _, count in holders) >= printed

    def unwritten(self, text: str) -> list[Word]:
        """The places of a word that the page prints more often than the blocks have it."""
        key = key_of(text)
        seen = self._seen.get(key, [])
        if len(seen) <= sum(own[key] for _, own in self._blocks):
            return []
        return [word for word in seen if not self.is_written(text, word)]
