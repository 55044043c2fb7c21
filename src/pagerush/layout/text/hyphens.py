"""Whether a hyphen at a line's end belongs to its word. There is no dictionary, so the text itself is the evidence.

The layout asks with its page's words, and `structure.vocabulary` has the last word with the whole document's.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from pagerush.document.layer import Word
from pagerush.document.scripts import HANGUL
from pagerush.layout.text.addresses import LONGEST, around_hyphen, is_address, is_online

HYPHENS = "-\u00ad\u2010"
LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"})

_MOST_WORDS = 200_000  # different ones, about 20 MB. A long book has a tenth of that.
_STEM = 3  # letters after the break that another form of the word must share
_LEAST_LINES, _HYPHENATED_LINES = 30, 0.05  # with hyphenation, more lines than this share end in a hyphen
_SHORTEST_WORD = 4  # letters: shorter parts are too often syllables
_LONGEST_ACRONYM = 6  # letters. A longer part in capitals is one of a word, as in a licence's disclaimer.

_LETTERS = re.compile(r"[^\W\d_]*")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LINE_END = re.compile(rf"[{HYPHENS}](?:\s*\n|(?<=\u00ad))")
# English words that begin or end many compounds, and are seldom a syllable of a longer word.
_FIRST_PARTS = re.compile(
    r"well|self|non|cross|half|high|low|long|short|large|small|full|ill|quasi|two|three|five|third|real"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_LAST_PARTS = re.compile(
    r"based|related|specific|oriented|driven|free|known|scale|term|level|dependent|dimensional|friendly|aware|owned"
    r"|making|quality|income|year|old|only|up|of|the|to"
)
# English words that are also the first or the last syllables of many others.
_PREFIX = re.compile(
    r"after|under|inter|super|trans|there|where|other|every|through|counter|micro|hyper|extra|auto|over|with|some|meta"
)
_SUFFIX = re.compile(
    r"(?:ing|ed|er|ly|[ts]ion|ment|ness|less|ful|ship|hood|ward|wise|[ai]ble|ity|ance|ence|selve)(?:e?s|ly|al)?"
)
_LINKING_WORDS = ("-of", "-the", "-and", "-to", "-by")  # "state-of-the-art"
_CONJUNCTIONS = ("and", "or", "nor", "versus", "und", "oder", "bzw", "sowie")  # "pre- and post-war"
_CODE = re.compile(r".*[0-9/].*|[ivxl]+-[ivxl]+")  # or a range of Roman numerals
_AMOUNT = re.compile(r"[0-9][.,][0-9][0-9]")
_HANGUL = re.compile(f"[{HANGUL}]+")
# Particles and endings, which are never words by themselves.
_KOREAN_ENDING = re.compile(
    r"[은는을를의에와과로며면고서게다어]|에[서게는도]|에서[는도의]|으로[는서써]?|으[며면나]|로[서써]|부터|까지|[습합입됩]?니다"
    r"|[하되][였었]?(?:다|으며|습니다)"
)


class Vocabulary:
    """The words of a page or of a document. Add them all before asking anything. Only a question has them counted."""

    def __init__(self) -> None:
        self._uncounted: list[str] = []
        self._length = 0  # of those
        self._counts: Counter[str] = Counter()  # in lower case; of a compound, each part and each two
        self._in_addresses: set[str] = set()  # those of them that stand in a path, or in a name from a program
        self._targets: set[str] = set()  # of links, without their schemes
        self._breaks: Counter[tuple[str, str]] = Counter()
        self.wrapped_lines = 0  # that another line of their paragraph follows

    def add(self, text: str, cut_at_start: bool = False, cut_at_end: bool = False) -> None:
        """A word that is cut at either end does not count."""
        text = "".join(text.split(None, 1)[1:]) if cut_at_start else text
        self._uncounted.append(" ".join(text.rsplit(None, 1)[:-1]) if cut_at_end else text)
        self._length += len(text)
        if self._length > _MOST_WORDS:
            self._count()

    def add_break(self, head: str, tail: str, is_closed: bool) -> None:
        """A word of the text that was broken at a line's end. The way it is written there is a guess, not evidence."""
        first, last = head.lower(), tail.lower()
        if len(self._counts) + len(self._breaks) < _MOST_WORDS:
            self._counts.subtract([first + last] if is_closed else [f"{first}-{last}", first, last])
            self._breaks[first, last] += 1

    def add_target(self, link: str) -> None:
        """A link's target shows how the address that is printed under it is spelt."""
        if len(self._targets) < _MOST_WORDS:
            self._targets.add(_bare(link))

    def count(self, word: str) -> int:
        if self._uncounted:
            self._count()
        return max(0, self._counts.get(word, 0))

    def _count(self) -> None:
        counts, room = self._counts, len(self._counts) < _MOST_WORDS
        for token, times in Counter(" ".join(self._uncounted).lower().replace("\u2010", "-").split()).items():
            words = (token,) if token.isalpha() else _words_in(token)
            if room and len(words) > 1 and is_address(token):
                self._in_addresses.update(words)
            for word in words:
                if room or word in counts:
                    counts[word] = counts.get(word, 0) + times
        self._uncounted, self._length = [], 0

    def joint(self, before: str, after: str) -> str:
        """What stands for a hyphen at a line's end between two words: nothing, a hyphen, or one with a space."""
        head, tail, whole = _last_letters(before), _first_letters(after), around_hyphen(before, after)
        if is_address(whole):
            closed_address = _bare(whole.replace(f"{head}-{tail}", head + tail, 1))
            if closed_address in self._targets and _bare(whole) not in self._targets:
                return ""
            return "" if not is_online(whole) and self._is_closed_in_addresses(head.lower(), tail.lower()) else "-"
        if not head or not tail:
            is_minus = _AMOUNT.fullmatch(before[-4:]) and after[0].isupper()  # "950.00-"
            return "- " if tail and (is_minus or (tail in _CONJUNCTIONS and before[-1].isdigit())) else "-"
        first, last = head.lower(), tail.lower()
        closed, compound, goes_on = self.count(first + last), self.count(f"{first}-{last}"), after[len(tail) :][:2]
        is_compound = goes_on[:1] == "-" and goes_on[1:].isalpha()
        if tail in _CONJUNCTIONS and not (closed or is_compound):
            return "- "
        if closed or compound:
            return "-" if compound >= closed else ""
        changes_case = head.isupper() != tail.isupper() or tail.istitle()
        are_acronyms = head.isupper() and max(len(head), len(tail)) <= _LONGEST_ACRONYM
        is_code = _CODE.fullmatch(whole) or (are_acronyms and not _SUFFIX.fullmatch(last))
        if changes_case or is_code or min(len(first), len(last)) == 1 or before.endswith(_LINKING_WORDS):
            return "-"
        return "-" * self._is_compound(first, last, is_compound or before[: -len(head)].endswith("-"))

    def _is_closed_in_addresses(self, first: str, last: str) -> bool:
        """TeX also hyphenates paths and names from programs. Only another of those can show that it has."""
        is_closed = first and last and self.count(first + last) and not self.count(f"{first}-{last}")
        return bool(is_closed) and first + last in self._in_addresses

    def _is_compound(self, first: str, last: str, has_hyphen: bool) -> bool:
        """Whether two parts that come together nowhere keep their hyphen. `has_hyphen`: the word has another."""
        known, shortest = (self.count(first) > 0, self.count(last) > 0), min(len(first), len(last))
        if (
            (_FIRST_PARTS.fullmatch(first) and len(last) > _SHORTEST_WORD)
            or (_LAST_PARTS.fullmatch(last) and len(first) >= _SHORTEST_WORD)
            or (all(known) and shortest >= _SHORTEST_WORD)
        ):
            return True
        if _SUFFIX.fullmatch(last) or self._has_stem(first + last[:_STEM]):
            return False
        if (has_hyphen and any(known)) or not self._hyphenates:
            return any(known) or shortest > 2
        if len(first) < _SHORTEST_WORD or not known[0] or _PREFIX.fullmatch(first):
            return False
        # The rest of a longer word is short, or begins with a vowel.
        is_word = known[1] or (len(last) > 2 and last[0] not in "aeiouy")
        return is_word and (len(first) > _SHORTEST_WORD or len(last) > _SHORTEST_WORD + 2)

    def is_broken_korean(self, before: str, after: str) -> bool:
        """Korean has spaces between words, but a line may end at any syllable, and without a hyphen."""
        tail = _HANGUL.match(before[-1]) and _HANGUL.match(after)
        return bool(tail and (self.count(_last_letters(before) + tail[0]) or _KOREAN_ENDING.fullmatch(tail[0])))

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted([word for word, times in self._counts.items() if times > 0])

    def _has_stem(self, stem: str) -> bool:
        index = bisect_left(self._sorted, stem)
        return index < len(self._sorted) and self._sorted[index].startswith(stem)

    @cached_property
    def _hyphenates(self) -> bool:
        """Browsers and word processors usually break a line only at a hyphen that the author typed."""
        often = self._breaks.total() > _HYPHENATED_LINES * self.wrapped_lines
        confirmed = any(self.count(first + last) and not self.count(f"{first}-{last}") for first, last in self._breaks)
        return self.wrapped_lines < _LEAST_LINES or often or confirmed


def vocabulary(words: Iterable[Word]) -> Vocabulary:
    """The whole words of a page."""
    known, stretches = Vocabulary(), _LINE_END.split("".join([word.text for word in words]))
    for index, text in enumerate(stretches):
        known.add(text, index > 0, index + 1 < len(stretches))
    return known


def broken_word(last: Word, first: Word) -> tuple[str, str] | None:
    """The letters on either side of the hyphen, if a line's last word ends with one."""
    if not (text := last.text.rstrip()) or text[-1] not in HYPHENS:
        return None
    head, tail = _last_letters(text[:-1].translate(LIGATURES)), _first_letters(first.text.lstrip().translate(LIGATURES))
    return (head, tail) if head and tail else None


def _bare(address: str) -> str:
    return address.removeprefix("mailto:").rpartition("://")[2].rstrip("/")


def _words_in(token: str) -> list[str]:
    words = _WORD.findall(token)
    if "-" not in token:
        return words
    return [each for word in words for parts in [word.split("-")] for each in (*parts, *map("-".join, pairwise(parts)))]


def _first_letters(text: str) -> str:
    return letters[0] if (letters := _LETTERS.match(text)) else ""


def _last_letters(text: str) -> str:
    return _first_letters(text[: -LONGEST - 1 : -1])[::-1]
