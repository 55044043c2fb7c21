"""A cell's phrases to its text."""

from collections.abc import Iterable

from pagerush.document.geometry import Rect
from pagerush.document.layer import Word
from pagerush.layout.tables.phrases import Phrase, is_sideways
from pagerush.layout.text.hyphens import Vocabulary
from pagerush.layout.text.spelling import Spelling, spell_words


def spell_cell(phrases: Iterable[Phrase], known: Vocabulary) -> Spelling:
    words = [word for phrase in phrases for word in phrase.words]
    if words and all(map(is_sideways, words)):
        words = list(map(upright, words))
    return spell_words(words, known)


def upright(word: Word) -> Word:
    """A sideways word as it would lie if the page were turned for it."""
    left, top, right, bottom = word.box
    box = Rect(-bottom, left, -top, right) if word.angle > 180 else Rect(top, -right, bottom, -left)
    return word._replace(box=box, baseline=box.bottom - 0.2 * word.size, angle=0)
