"""Text that is printed over other text."""

from collections import defaultdict

import numpy as np

from pagerush.document.arrays import Indices, Mask
from pagerush.pdf.canvas import joined_boxes, shared_boxes
from pagerush.pdf.glyphs import Glyphs
from pagerush.pdf.objects import Objects

_LEAST_OVERLAP = 0.25  # of the lesser height; a descender that touches the next line has less
_FARTHEST_NEIGHBOUR = 256  # pieces, in order from the top; this bounds the work on a page of very many
_MOST_GROUPS = 4
_TWIN_OFFSET = 0.14  # ems between a letter and its shadow; the narrowest letters are 0.2 wide
_BOLD_OFFSET = 0.06
_FARTHEST_COPY = 5  # text objects, among which pdfium looks for the same text


def overlap_groups(glyphs: Glyphs) -> Indices:
    """A number for each glyph: 0 if it stands clear, and otherwise one that differs from those of what it overlaps."""
    if not len(glyphs):
        return np.zeros(0, np.intp)
    step, size = np.diff(glyphs.start), glyphs.size[1:]
    widths = glyphs.end - glyphs.start
    # A piece is a stretch of glyphs that follow each other on one baseline, leftward or rightward.
    beside = np.where(step > 0, step > widths[:-1] / 2, -step > widths[1:] / 2) & (abs(step) < 2 * size)
    follows = beside & (abs(np.diff(glyphs.level)) < size / 10) & (glyphs.angle[1:] % 90 == 0)
    first = np.concatenate([[True], ~follows])
    boxes = joined_boxes(glyphs.ink, np.flatnonzero(first))
    order = boxes[:, 1].argsort()
    boxes = boxes[order]
    sides = (boxes[:, 2:] - boxes[:, :2]).min(axis=1)
    rivals: defaultdict[int, list[int]] = defaultdict(list)
    for distance in range(1, min(len(boxes), _FARTHEST_NEIGHBOUR)):
        if not (boxes[distance:, 1] < boxes[:-distance, 3]).any():
            break
        shared = shared_boxes(boxes[distance:], boxes[:-distance])
        deep = (shared[:, 2:] - shared[:, :2]).min(axis=1)
        for place in np.flatnonzero(deep > _LEAST_OVERLAP * np.minimum(sides[distance:], sides[:-distance])).tolist():
            for one, other in ((place, place + distance), (place + distance, place)):
                rivals[one].append(other)
        if len(rivals) * distance > _FARTHEST_NEIGHBOUR**2 * _MOST_GROUPS:
            break
    numbers = [0] * len(boxes)
    for piece in sorted(rivals, key=order.__getitem__):
        taken = {numbers[other] for other in rivals[piece]}
        numbers[piece] = next((number for number in range(1, _MOST_GROUPS) if number not in taken), _MOST_GROUPS)
    return np.repeat(np.array(numbers, np.intp)[order.argsort()], np.diff(np.flatnonzero(first), append=len(first)))


def unlisted_copies(objects: Objects, glyphs: Glyphs) -> dict[int, int]:
    """Of text that is drawn twice, pdfium lists only the first. This maps each later text object to that one."""
    texts = objects.texts
    listed = np.isin(texts, glyphs.owner[np.append(True, np.diff(glyphs.owner) != 0)])
    if listed.all():
        return {}
    bounds = objects.bounds(texts)
    sizes, unlisted = bounds[:, 2:] - bounds[:, :2], np.flatnonzero(~listed)
    later, step = np.tile(unlisted, _FARTHEST_COPY), np.arange(_FARTHEST_COPY, 0, -1).repeat(len(unlisted))
    earlier, side = np.maximum(later - step, 0), sizes[later].min(axis=1)
    near = abs(bounds[later] - bounds[earlier]).max(axis=1) < side
    copies = listed[earlier] & near & (abs(sizes[later] - sizes[earlier]).max(axis=1) < side / 2)
    return dict(zip(texts[later[copies]].tolist(), texts[earlier[copies]].tolist(), strict=True))


def repeats(glyphs: Glyphs, suspects: Mask) -> Mask:
    """The copies of glyphs that are drawn twice, as a shadow or to fake bold. The upper left one stands."""
    repeated = np.zeros(len(glyphs), bool)
    if not suspects.any():
        return repeated
    kept: dict[tuple[str, int, int], int] = {}
    starts, levels, sizes = glyphs.start.tolist(), glyphs.level.tolist(), glyphs.size.tolist()
    places = np.flatnonzero(suspects)
    for place in places[(glyphs.start + glyphs.level)[places].argsort(kind="stable")].tolist():
        text, size = glyphs.text[place], sizes[place]
        cell = 2 * _TWIN_OFFSET * size or 1
        x, y = starts[place] / cell, levels[place] / cell
        cells = {(text, round(x + dx), round(y + dy)) for dx in (-0.5, 0.5) for dy in (-0.5, 0.5)}
        for twin in (kept[key] for key in cells if key in kept):
            offset = max(abs(starts[twin] - starts[place]), abs(levels[twin] - levels[place]))
            alike = abs(sizes[twin] - size) < _TWIN_OFFSET * size and glyphs.angle[twin] == glyphs.angle[place]
            if alike and offset < _TWIN_OFFSET * size and glyphs.owner[twin] != glyphs.owner[place]:
                repeated[place] = True
                glyphs.bold[twin] |= offset < _BOLD_OFFSET * size and glyphs.colour[twin] == glyphs.colour[place]
                break
        else:
            kept[text, round(x), round(y)] = place
    return repeated
