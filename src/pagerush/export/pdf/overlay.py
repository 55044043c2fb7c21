"""Invisible text for one page, in the places that its own text layer does not serve."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pikepdf

from pagerush.blocks import Block, Box
from pagerush.document import PageContent, maths, words
from pagerush.export.pdf.font import DESCENT, WIDTH, InvisibleFont
from pagerush.export.pdf.placement import Placed, place, right_to_left
from pagerush.pages import Page
from pagerush.pages.turning import turn_box, turn_point, turned

_MARGINS = (0.006, 0.002)  # of the page's width and height: about the error of a model's box
_SURE_ENOUGH = 0.85  # a block's confidence, for its words to be set against a layer that has others
_GRAM = 4
_NUMBER = re.compile(r"\d+(?:[.,:/]\d+)*|[A-Za-z]+")  # these keep their direction within right-to-left text


def needs_text(result: PageContent) -> bool:
    """False is known without the page: it has no words, or its layer has nearly all of them."""
    check = result.comparison
    agreed = check and check.agreement > 0.98 and not any(len(each.model) > 20 for each in check.differences)
    return not agreed and any(map(_wording, result.blocks))


def add_text(target: pikepdf.Page, result: PageContent, page: Page, font: InvisibleFont) -> None:
    """`page` is the same page at any resolution."""
    upright = turned(page, result.rotation)
    layer = _grams(page.text)
    trusted = result.comparison is not None and result.comparison.related
    lines = []
    for block in _with_boxes(result, page.image.size):
        assert block.box
        box, text = _padded(turn_box(block.box, page.image.size, result.rotation), upright.image.size), _wording(block)
        if not text or box[0] >= box[2] or box[1] >= box[3]:
            continue
        if upright.text_within(box):
            own = _grams(text)
            if trusted or (block.confidence or 1) < _SURE_ENOUGH or 2 * len(own & layer) >= len(own):
                continue
        for line in place(text, upright.image.crop(box)):
            lines.append("\n".join(_show(line, box, upright.image.height, font)))
    if lines:
        name = _free_name(target)
        target.add_resource(font.object, pikepdf.Name.Font, name)
        matrix = " ".join(f"{value:.6f}" for value in _to_page(target, upright.image.size, result.rotation))
        # It goes first, where no state that the page's own drawing leaves behind can reach it.
        content = "\n".join([f"q {matrix} cm BT 3 Tr {name} 1 Tf", *lines, "ET Q\n"])
        target.contents_add(content.encode(), prepend=True)


def _wording(block: Block) -> str:
    """LaTeX is not what the page says."""
    if block.label in ("formula", "picture"):
        return ""
    text = block.text
    for start, end, latex in reversed(list(maths.find(text)) if block.label != "code" else []):
        text = text[:start] + re.sub(r"\\[A-Za-z]+|[\\{}_^]", "", latex) + text[end:]
    return "".join(character if character.isprintable() else " " for character in text).strip()


def _grams(text: str) -> set[str]:
    letters = "".join(words.folded(word[0]) for word in words.find(text))
    return {letters[start : start + _GRAM] for start in range(len(letters) - _GRAM + 1)}


def _with_boxes(result: PageContent, size: tuple[int, int]) -> Iterator[Block]:
    """The blocks on a page of this size. Those without a box become one, which has the whole page."""
    across, down = size[0] / result.width, size[1] / result.height
    for block in result.blocks:
        if block.box:
            left, top, right, bottom = block.box
            yield replace(block, box=(int(left * across), int(top * down), int(right * across), int(bottom * down)))
    if loose := [block for block in result.blocks if not block.box]:
        scores = tuple(score for block in loose for score in block.scores)
        yield Block("code", (0, 0, *size), " ".join(map(_wording, loose)), scores=scores)


def _padded(box: Box, size: tuple[int, int]) -> Box:
    x, y = (round(share * side) for share, side in zip(_MARGINS, size, strict=True))
    return max(0, box[0] - x), max(0, box[1] - y), min(size[0], box[2] + x), min(size[1], box[3] + y)


def _show(line: Sequence[Placed], box: Box, height: int, font: InvisibleFont) -> Iterator[str]:
    """Operators for a line, in pixels from the upright page's bottom left. PDF holds text in the order it is seen."""
    backwards = right_to_left("".join(word.text for word in line))
    size = line[0].bottom - line[0].top
    baseline = height - box[1] - line[0].bottom + DESCENT * size

    def stretched(text: str, left: float, right: float) -> str:
        scale = max(right - left, 0.1) / (WIDTH * len(text))
        return f"{scale:.3f} 0 0 {size:.3f} {box[0] + left:.3f} {baseline:.3f} Tm {font.encode(text)} Tj"

    for word, following in zip(line, [*line[1:], None], strict=True):
        spaced = following is not None and (following if backwards else word).spaced
        # Readers take a gap for a space, and the lack of one for none.
        right = (
            word.right
            if following is None
            else min(word.right, following.left - 0.15 * size)
            if spaced
            else following.left
        )
        text = _NUMBER.sub(lambda found: found[0][::-1], word.text)[::-1] if right_to_left(word.text) else word.text
        yield stretched(text, word.left, right)
        if following and spaced:
            yield stretched(" ", right, following.left)


def _free_name(page: pikepdf.Page) -> pikepdf.Name:
    taken = page.resources.get("/Font", pikepdf.Dictionary()).keys()
    return pikepdf.Name(next(name for n in range(len(taken) + 1) if (name := f"/Pagerush{n}") not in taken))


def _to_page(page: pikepdf.Page, size: tuple[int, int], rotation: int) -> tuple[float, ...]:
    """The matrix from pixels of the upright image, counted from its bottom left, to the page's own space."""
    media, crop = (pikepdf.Rectangle(pikepdf.Array(box)) for box in (page.mediabox, page.cropbox))
    crop = crop if crop.width > 0 and crop.height > 0 else media
    left, bottom = max(media.llx, crop.llx), max(media.lly, crop.lly)
    right, top = min(media.urx, crop.urx), min(media.ury, crop.ury)
    back = -(rotation + int(int(page.obj.get("/Rotate", 0)) / 90) * 90)

    def point(x: float, y: float) -> tuple[float, float]:
        x, y = turn_point(x / size[0], 1 - y / size[1], (1, 1), back)
        return left + x * (right - left), top - y * (top - bottom)

    (x, y), (ax, ay), (bx, by) = point(0, 0), point(1, 0), point(0, 1)
    return ax - x, ay - y, bx - x, by - y, x, y
