"""Surveying a PDF's pages. pdfium takes the word of the tree's /Count, and so loses pages or invents them."""

import io
import warnings
from bisect import bisect
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import IO, Any, BinaryIO, cast

import pikepdf

from pagerush.document.geometry import Rect
from pagerush.pdf.optional_content import Layers, entry, listed
from pagerush.pdf.survey import PLAIN, Sheet, Survey

UNREADABLE = (pikepdf.PdfError, pikepdf.PasswordError, AttributeError, ValueError, TypeError, RuntimeError)

# Widgets that no form lists are the file's own affair, and no cause for a warning when it is saved.
warnings.filterwarnings("ignore", category=pikepdf.PageCopyWarning, module="pagerush")

_INHERITED = ("/MediaBox", "/CropBox", "/Rotate")
_UNITS = (0.001, 75_000)  # the range of /UserUnit that viewers take


def open_pdf(stream: IO[bytes], password: str | None, *, inherit: bool = False) -> pikepdf.Pdf:
    """The password is used only if it is needed. To `inherit` pages' attributes, the tree must be sound."""
    stream.seek(0)
    try:
        return pikepdf.open(cast(BinaryIO, stream), inherit_page_attributes=inherit)
    except pikepdf.PasswordError:
        return pikepdf.open(cast(BinaryIO, stream), password=password or "", inherit_page_attributes=inherit)


def survey_pages(pdf: pikepdf.Pdf | None, claimed: int, has_page: Callable[[int], bool]) -> Survey:
    """`pdf` is None if only pdfium opens the file. `has_page` says whether that finds one at an index."""
    sheets: dict[int, Sheet] = {}
    pages = None
    if pdf is not None and claimed:
        with suppress(*UNREADABLE):
            found, pruned = walk(pdf, sheets)
            if found > claimed or pruned:
                pdf.Root.Pages.Count = found
                return Survey(found, sheets, saved(pdf), claimed)
            # The two libraries may rebuild a damaged file differently, and pdfium's pages are the ones that are read.
            pages = found if found == claimed or not has_page(found) else None
    if pages is None:
        # The first page that is missing counts, so that reading it reports the loss.
        pages = claimed
        if claimed and not has_page(claimed - 1):
            pages = 1 + bisect(range(claimed), False, key=lambda index: not has_page(index))
    return Survey(pages, sheets, claimed=None if pages == claimed else claimed)


def redacted_lines(stream: IO[bytes], password: str | None) -> dict[tuple[int, int], list[float]]:
    """The quad points of each redaction mark, by the index of its page and its own."""
    with suppress(*UNREADABLE), open_pdf(stream, password) as pdf:
        return {
            (index, place): list(map(_number, listed(entry(mark, "/QuadPoints"))))
            for index, page in enumerate(pdf.pages)
            for place, mark in enumerate(listed(page.obj.get("/Annots")))
            if entry(mark, "/Subtype") == pikepdf.Name.Redact
        }
    return {}


def saved(pdf: pikepdf.Pdf, password: str | None = None) -> bytes:
    lock = pikepdf.Encryption(user=password, owner=password) if password else None
    pdf.save(copy := io.BytesIO(), compress_streams=False, fix_metadata_version=False, encryption=lock, static_id=True)
    return copy.getvalue()


def walk(pdf: pikepdf.Pdf, sheets: dict[int, Sheet]) -> tuple[int, bool]:
    """Fills `sheets`. Gives the leaves, damaged ones included, and whether a branch that came twice was cut off."""
    layers, root = Layers(pdf), pdf.Root.Pages
    leaves, pruned, seen = 0, False, {root.objgen}
    pending: list[tuple[Any, dict[str, Any]]] = [(root, {})]
    while pending:
        node, inherited = pending.pop()
        own = inherited | {key: value for key in _INHERITED if (value := entry(node, key)) is not None}
        if not _is_branch(node):
            if (sheet := _sheet(node, own, layers)) != PLAIN:
                sheets[leaves] = sheet
            leaves += 1
            continue
        kept = []
        for kid in node.Kids:
            if _is_branch(kid) and kid.is_indirect:
                if kid.objgen in seen:
                    continue
                seen.add(kid.objgen)
            kept.append(kid)
        if len(kept) < len(node.Kids):
            node.Kids, pruned = pikepdf.Array(kept), True
        pending += [(kid, own) for kid in reversed(kept)]
    return leaves, pruned


def _is_branch(node: object) -> bool:
    return isinstance(entry(node, "/Kids"), pikepdf.Array)


def _sheet(page: object, attributes: dict[str, Any], layers: Layers) -> Sheet:
    rotation = int(_number(attributes.get("/Rotate")) / 90) % 4 * 90
    unit, box = _number(entry(page, "/UserUnit")), None
    if boxes := [found for key in ("/MediaBox", "/CropBox") if (found := _box(attributes.get(key)))]:
        lefts, bottoms, rights, tops = zip(*boxes, strict=True)
        if rotation or max(lefts) or max(bottoms):
            box = Rect(max(lefts), max(bottoms), min(rights), min(tops))
    return Sheet(box, rotation, unit if _UNITS[0] <= unit <= _UNITS[1] else 1, layers.switched_off(page))


def _box(value: object) -> list[float] | None:
    if len(sides := list(map(_number, listed(value)))) != 4:
        return None
    (left, right), (bottom, top) = sorted(sides[::2]), sorted(sides[1::2])
    return [left, bottom, right, top] if left < right and bottom < top else None


def _number(value: object) -> float:
    return float(value) if isinstance(value, int | Decimal) else 0
