"""A document's own words, as the evidence for which hyphens at line ends are real."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from pagerush.document import maths
from pagerush.document.blocks import Block
from pagerush.layout.text.addresses import around_hyphen, is_address
from pagerush.layout.text.hyphens import HYPHENS, SUFFIX, WORD, joint
from pagerush.structure.splicing import placed_runs

# What a model writes for a word that is broken at a line's end: "exam- ple".
_LEFT_OPEN = re.compile(rf"(?<![^\W\d_])([^\W\d_]{{1,64}})[{HYPHENS}¬](?: *\n *| )([^\W\d_]{{1,64}})")
_COMPOUND = re.compile(r"[^\W\d_]+-[^\W\d_]")
# English words that are also the first or the last syllables of many others.
_PREFIX = re.compile(
    r"after|under|inter|super|trans|there|where|other|every|through|counter|micro|hyper|extra|auto|over|with|some|meta"
)
_MOST_WORDS = 200_000  # different ones, about 20 MB. A long book has a tenth of that.
_MOST_BREAKS = 2000  # different ones: enough to tell whether the typesetter hyphenates
_LONGEST = 64  # letters of a word
_LONGEST_ADDRESS = 256  # characters
_STEM = 3  # letters after the break that another form of the word must share
_LEAST_LINES, _HYPHENATED_LINES = 30, 0.05  # with hyphenation, more lines than this share end in a hyphen
_SHORTEST_WORD = 4  # letters: shorter parts are too often syllables
_UNBROKEN = ("code", "formula")


class Vocabulary:
    """`add` every block before asking anything."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()  # words in lower case; of a compound, each part and each two
        self._breaks: Counter[tuple[str, str]] = Counter()
        self._wrapped_lines = 0

    def add(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if block.label != "formula":
                self._add(block)

    def _add(self, block: Block) -> None:
        text = _LEFT_OPEN.sub(" ", block.text) if _is_transcribed(block) else block.text
        words = WORD.findall(text.lower().replace("\u2010", "-"))
        # A block may begin or end in the middle of a word.
        words = words[text[:1].islower() : len(words) - text.endswith(tuple(HYPHENS))]
        counts = Counter(words)
        for parts in [word.split("-") for word in words if "-" in word]:
            counts["-".join(parts)] -= 1
            counts.update([*parts, *map("-".join, pairwise(parts))])
        for head, tail in _hyphens(block):
            # The page's own guess at a broken word is no evidence.
            first, last = head.lower(), tail.lower()
            counts.subtract([first + last] if counts[first + last] > 0 else [f"{first}-{last}", first, last])
            if len(self._breaks) < _MOST_BREAKS:
                self._breaks[first, last] += 1
        self._wrapped_lines += len(block.lines[1:]) if block.label != "code" else 0
        room = len(self._counts) < _MOST_WORDS
        self._counts.update({word: n for word, n in counts.items() if n > 0 and (room or word in self._counts)})

    def __contains__(self, word: object) -> bool:
        return word in self._counts

    def joint(self, before: str, after: str) -> str:
        """What stands for a hyphen at a line's end between two words: nothing, a hyphen, or one with a space."""
        guess = joint(before, after, self)
        head, tail = re.search(r"[^\W\d_]*$", before[-_LONGEST:]), re.match(r"[^\W\d_]*", after)
        first, last = (head[0].lower() if head else ""), (tail[0].lower() if tail else "")
        closed, compound = self._counts[first + last], self._counts[f"{first}-{last}"]
        if not (first and last) or guess == "- " or is_address(around_hyphen(before, after)):
            return guess
        if closed or compound:
            return "-" if compound >= closed else ""
        if guess or self._has_stem(first + last[:_STEM]) or SUFFIX.fullmatch(last):
            return guess
        # A word that has hyphens is mostly broken at one of them.
        if (before[: -len(first)].endswith("-") or _COMPOUND.match(after)) and (first in self or last in self):
            return "-"
        if not self._hyphenates:
            return "-" if first in self or last in self or min(len(first), len(last)) > 2 else ""
        return "-" if self._are_two_words(first, last) else ""

    def _are_two_words(self, first: str, last: str) -> bool:
        if len(first) > _SHORTEST_WORD + 1 and first.endswith("ly") and last.endswith("ed"):  # "statically-typed"
            return True
        if len(first) < _SHORTEST_WORD or first not in self or _PREFIX.fullmatch(first):
            return False
        # The rest of a longer word is short, or begins with a vowel.
        is_word = last in self or (len(last) > 2 and last[0] not in "aeiouy")
        return is_word and (len(first) > _SHORTEST_WORD or len(last) > _SHORTEST_WORD + 2)

    def mended(self, block: Block) -> Block:
        """With the words that its own lines break."""
        if block.label in _UNBROKEN:
            return block
        broken = _hyphens(block)
        edits: dict[int, tuple[int, str]] = {}
        for head, tail in set(broken):
            edits |= self._rejoined(block.text, head, tail, broken.count((head, tail)))
        # Where the text layer has the block's lines, it has named every break.
        if _is_transcribed(block) and block.is_rough:
            for found in _LEFT_OPEN.finditer(block.text):
                between = self.joint(_last_word(block.text, found.end(1)), _first_word(block.text, found.start(2)))
                is_dash = not between and found[1].lower() in self and found[2].lower() in self
                if not is_dash or (found[1] + found[2]).lower() in self:
                    edits[found.end(1)] = found.start(2), between
        literal = _literal_spans(block) if edits else ()
        for start, (end, between) in sorted(edits.items(), reverse=True):
            ends_a_row = block.cells and "\n" in block.text[start:end]
            if block.text[start:end] != between and not ends_a_row and not any(a <= start < b for a, b in literal):
                block = block.edited(start, end, between)
        return block

    def _rejoined(self, text: str, head: str, tail: str, times: int) -> dict[int, tuple[int, str]]:
        """Edits, by their starts. If the block also has the word unbroken, only what is plainly broken is changed."""
        found, start = [], text.find(head)
        while start >= 0:
            end = start + len(head)
            gap = next((gap for gap in ("", "-", "- ", "-\n", "\u2010") if text.startswith(gap + tail, end)), None)
            if gap is not None and not text[start - 1 : start].isalpha():
                after = end + len(gap) + len(tail)
                found += [] if text[after : after + 1].isalpha() else [(end, gap)]
            start = text.find(head, end)
        return {
            end: (end + len(gap), self.joint(_last_word(text, end), _first_word(text, end + len(gap))))
            for end, gap in found
            if len(found) <= times or len(gap) > 1
        }

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._counts)

    def _has_stem(self, stem: str) -> bool:
        index = bisect_left(self._sorted, stem)
        return index < len(self._sorted) and self._sorted[index].startswith(stem)

    @cached_property
    def _hyphenates(self) -> bool:
        """Browsers and word processors usually break a line only at a hyphen that the author typed."""
        often = self._breaks.total() > _HYPHENATED_LINES * self._wrapped_lines
        confirmed = any(first + last in self and f"{first}-{last}" not in self for first, last in self._breaks)
        return self._wrapped_lines < _LEAST_LINES or often or confirmed


def _hyphens(block: Block) -> Sequence[tuple[str, str]]:
    """The two parts of each word that is broken at a line's end."""
    if block.label in _UNBROKEN:
        return ()
    return block.grid.hyphens if block.grid else [line.hyphen for line in block.lines if line.hyphen]


def _is_transcribed(block: Block) -> bool:
    return block.source == "model" and block.label not in _UNBROKEN


def _literal_spans(block: Block) -> list[tuple[int, int]]:
    """Inline code and formulas, where a hyphen is no line's end."""
    spans = [(start, start + len(run.text)) for start, run in placed_runs(block) if run.kind == "code"]
    return spans + maths.spans(block)


def _last_word(text: str, end: int) -> str:
    return text[max(0, end - _LONGEST_ADDRESS) : end].rsplit(None, 1)[-1]


def _first_word(text: str, start: int) -> str:
    return text[start : start + _LONGEST_ADDRESS].split(None, 1)[0]
