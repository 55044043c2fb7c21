"""From glyphs to words."""

from collections.abc import Mapping, Sequence
from itertools import starmap

import numpy as np

from pagerush.document.arrays import Mask
from pagerush.document.geometry import Rect
from pagerush.document.layer import Tags, Visibility, Word, is_level
from pagerush.pdf.bulk import Indices
from pagerush.pdf.canvas import joined_boxes, moved_points
from pagerush.pdf.directions import in_logical_order
from pagerush.pdf.fonts import Font
from pagerush.pdf.glyphs import Glyphs, rotations, turned_boxes
from pagerush.pdf.links import Area, covering, links_within
from pagerush.pdf.spacing import JOINED, LINE, SEPARATORS
from pagerush.pdf.text_layer import SOFT_HYPHEN

_SAME_SIZE = 0.04  # as a share of the size


def join(
    glyphs: Glyphs,
    fonts: Sequence[Font],
    visibility: Visibility,
    struck: Mask,
    garbled: Mask,
    tags: Mapping[int, Tags],
    areas: Sequence[Area] = (),
) -> list[tuple[int, Word]]:
    """The words that these glyphs make, each with the index of its first character. `tags` are by text object."""
    if not len(glyphs):
        return []
    order, after = in_logical_order(glyphs)
    index, glyphs, struck, garbled = glyphs.index, glyphs.take(order), struck[order], garbled[order]
    # A face can be split over several fonts of one name.
    faces = np.unique([font.name for font in fonts], return_inverse=True)[1][glyphs.font]
    changed = abs(np.diff(glyphs.size)) > _SAME_SIZE * glyphs.size[1:]
    for values in (faces, glyphs.bold, glyphs.italic, struck):
        changed |= values[1:] != values[:-1]
    firsts = np.flatnonzero(np.concatenate([[True], changed | (after[:-1] != JOINED)]))
    ends = np.append(firsts[1:], len(glyphs))

    reach = np.array([(font.ascent, font.descent) for font in fonts])[glyphs.font] * glyphs.size[:, None]
    cells = np.stack([glyphs.start, glyphs.level - reach[:, 0], glyphs.end, glyphs.level + reach[:, 1]], axis=1)
    origins, angles = np.stack([glyphs.start, glyphs.level], axis=1)[firsts], glyphs.angle[firsts]
    if glyphs.angle.any():
        cells, origins = turned_boxes(cells, glyphs.angle), moved_points(origins, rotations(angles))
    # Large brackets and operators hang from their baseline, far outside the font's usual band.
    beyond = np.maximum(cells[:, :2] - glyphs.ink[:, :2], glyphs.ink[:, 2:] - cells[:, 2:]).max(axis=1)
    outsize = (beyond > glyphs.size / 3) & glyphs.painted
    cells[outsize] = glyphs.ink[outsize]
    columns = zip(
        _texts(glyphs, firsts, ends, after[ends - 1]),
        ((glyphs.ink[firsts, :2] + glyphs.ink[firsts, 2:]) / 2).round(2).tolist(),
        starmap(Rect, joined_boxes(cells, firsts).round(2).tolist()),
        [fonts[number] for number in glyphs.font[firsts].tolist()],
        glyphs.size[firsts].round(2).tolist(),
        np.where(is_level(angles), origins[:, 1], origins[:, 0]).round(2).tolist(),
        *(values[firsts].tolist() for values in (glyphs.angle, glyphs.bold, glyphs.italic, glyphs.colour, struck)),
        np.logical_or.reduceat(garbled, firsts).tolist(),
        [tags.get(owner, ()) for owner in glyphs.owner[firsts].tolist()],
        strict=True,
    )
    words = [
        Word(text, x, y, box, font.name, size, visibility, baseline, angle, bold, italic, font.monospace, *rest)
        for text, (x, y), box, font, size, baseline, angle, bold, italic, *rest in columns
    ]
    if areas:
        covered = covering(glyphs, areas)
        for number in np.flatnonzero(np.maximum.reduceat(covered, firsts) >= 0).tolist():
            own = slice(firsts[number], ends[number])
            links = links_within(glyphs.text[own].tolist(), covered[own].tolist(), areas)
            words[number] = words[number]._replace(links=tuple(links))
    return list(zip(index[firsts].tolist(), words, strict=True))


def _texts(glyphs: Glyphs, firsts: Indices, ends: Indices, after: Indices) -> list[str]:
    pieces, texts = glyphs.text.tolist(), []
    for first, end, separator in zip(firsts.tolist(), ends.tolist(), after.tolist(), strict=True):
        text = "".join(pieces[first:end])
        if SOFT_HYPHEN in text:
            # Many fonts map their hyphen to the soft one, which stands for a line break here.
            broken = text.endswith(SOFT_HYPHEN) and separator == LINE
            text = text.replace(SOFT_HYPHEN, "-")
            if broken:
                text, separator = text[:-1] + SOFT_HYPHEN, JOINED
        texts.append(text + SEPARATORS[separator])
    return texts
