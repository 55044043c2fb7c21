"""Replacement text (/ActualText), which pdfium gives in place of what is drawn.

It is right for a ligature, a cluster of a complex script or a glyph without a mapping. Elsewhere it can say anything.
"""

import ctypes
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from pagerush.document.scripts import FIRST_COMPLEX
from pagerush.pdf.bulk import each, function, members
from pagerush.pdf.objects import Objects
from pagerush.pdf.pdfium import Handle, raw
from pagerush.pdf.text_layer import Characters, load_characters

_KEY = ctypes.create_string_buffer(b"ActualText")
_LONGEST_LIGATURE = 3
_MOST_FOR_A_GLYPH, _MOST_FOR_AN_EMOJI = 3, 8  # characters; a family is seven
_COMPLEX = range(FIRST_COMPLEX, 0x2000)  # scripts whose glyphs are reordered and merged


class _Span(NamedTuple):
    mark: int
    texts: list[int]  # its text objects
    stored: bytes


@contextmanager
def as_drawn(document: Handle, page: Handle, objects: Objects, characters: Characters) -> Iterator[Characters]:
    """The page's characters, with replacement text only where the glyphs need it."""
    if not (spans := _spans(objects)):
        yield characters
        return
    with _lifted(document, spans), load_characters(page) as plain:
        drawn = _by_object(plain)
    needless = [span for span in spans if not _is_needed(span, "".join(drawn[text] for text in span.texts))]
    if not needless:
        yield characters
        return
    with _lifted(document, needless), load_characters(page) as mended:
        yield mended


def _spans(objects: Objects) -> list[_Span]:
    owners, places = members(each("FPDFPageObj_CountMarks", objects.texts))
    texts = objects.texts[owners]
    marks = each("FPDFPageObj_GetMark", texts, places)
    replacing = each("FPDFPageObjMark_GetParamValueType", marks, ctypes.addressof(_KEY)) == raw.FPDF_OBJECT_STRING
    spans = defaultdict(list)
    for mark, text in zip(marks[replacing].tolist(), texts[replacing].tolist(), strict=True):
        spans[mark].append(text)
    return [_Span(mark, own, _stored(mark)) for mark, own in spans.items()]


def _stored(mark: int) -> bytes:
    get, length = function("FPDFPageObjMark_GetParamBlobValue"), ctypes.c_ulong()
    get(mark, _KEY, None, 0, ctypes.byref(length))
    buffer = ctypes.create_string_buffer(length.value)
    get(mark, _KEY, buffer, len(buffer), ctypes.byref(length))
    return buffer.raw


@contextmanager
def _lifted(document: Handle, spans: list[_Span]) -> Iterator[None]:
    """The text is put back, since other pages can share a mark's dictionary."""
    for span in spans:
        function("FPDFPageObjMark_RemoveParam")(span.texts[0], span.mark, _KEY)
    try:
        yield
    finally:
        for mark, texts, stored in spans:
            function("FPDFPageObjMark_SetBlobParam")(document, texts[0], mark, _KEY, stored, len(stored))


def _by_object(characters: Characters) -> defaultdict[int, str]:
    """Without white space, and with U+FFFD for a glyph that has no mapping."""
    places = np.arange(len(characters.codes))
    unmapped = each("FPDFText_HasUnicodeMapError", characters.handle, places) == 1
    codes = np.where(unmapped, 0xFFFD, characters.codes).tolist()
    found = defaultdict(list)
    for owner, code in zip(each("FPDFText_GetTextObject", characters.handle, places).tolist(), codes, strict=True):
        found[owner].append(chr(code).strip())
    return defaultdict(str, {owner: "".join(pieces) for owner, pieces in found.items()})


def _is_needed(span: _Span, drawn: str) -> bool:
    encoding = "utf-16" if span.stored[:2] in (b"\xfe\xff", b"\xff\xfe") else "utf-8-sig"
    stated = "".join(each for each in span.stored.decode(encoding, "replace") if each > " " and not each.isspace())
    if any(map(_is_obscure, drawn)) or not drawn:
        return len(stated) <= _MOST_FOR_AN_EMOJI + _MOST_FOR_A_GLYPH * len(drawn)
    return len(drawn) == 1 and 0 < len(stated) <= _LONGEST_LIGATURE and _may_stand_for(drawn, stated)


def _may_stand_for(drawn: str, stated: str) -> bool:
    """Whether a font can have one glyph for both: a ligature, another form of a character, or a lookalike."""
    plain, other = (unicodedata.normalize("NFKC", text).casefold() for text in (drawn, stated))
    if plain == other or (drawn.isalpha() and stated.isalpha() and len(stated) > 1):
        return True
    if len(stated) > 1 or (drawn + stated).isascii():
        return unicodedata.mirrored(drawn) == unicodedata.mirrored(stated[0]) == len(stated)
    kinds = {unicodedata.category(character) for character in (drawn, stated)}
    return not kinds & {"Nd", "Sc"} and (len({kind[0] == "L" for kind in kinds}) == 1)


def _is_obscure(character: str) -> bool:
    """Whether a glyph's own mapping may fall short of what it shows."""
    return ord(character) in _COMPLEX or unicodedata.category(character).startswith(("C", "M", "So"))
