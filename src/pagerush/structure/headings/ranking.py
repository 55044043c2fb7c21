"""The kinds of type that a document's headings are set in, from the most prominent to the least."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pagerush.structure.headings.facts import MANY, Heading

_SAME_SIZE, _SAME_MEASURED = 0.025, 0.05  # on either side; a scan's letters are measured to within a pixel in 20
_CODE_SIZES = (0.77, 0.95)  # against the text around it, where code is set smaller
_ACRONYM = 4  # letters at most


class _Look(NamedTuple):
    centred: bool = False
    capitals: bool = False
    bold: bool = False
    italic: bool = False
    font: str = ""
    colour: int = 0


def rank(headings: Sequence[Heading]) -> None:
    """By size, centring, capitals, weight and slant. Where only the font or colour differs, the first seen is above."""
    kinds: dict[tuple[float, _Look], list[Heading]] = defaultdict(list)
    for size, group in _by_size(headings).items():
        for heading, look in zip(group, _looks(group), strict=True):
            heading.size = size
            kinds[size, look].append(heading)
    ordered = sorted(kinds, key=lambda kind: (kind[0], *kind[1][:3], not kind[1].italic), reverse=True)
    for place, kind in enumerate(ordered):
        for heading in kinds[kind]:
            heading.rank = place


def _by_size(headings: Sequence[Heading]) -> dict[float, list[Heading]]:
    """Each size joins the commonest near it."""
    faces = [(heading, face) for heading in headings if (face := heading.face)]
    counts = Counter(face.size for heading, face in faces if heading.is_heading and not face.monospace)
    spread = _SAME_SIZE if 2 * sum(bool(face.font) for _, face in faces) > len(faces) else _SAME_MEASURED
    sizes = sorted({face.size for _, face in faces})
    near = {size: [other for other in sizes if abs(other - size) <= spread * size] for size in sizes}
    centres: dict[float, float] = {}
    for size in sorted(sizes, key=lambda size: (-sum(counts[other] for other in near[size]), -counts[size])):
        if size not in centres:
            centres = dict.fromkeys(near[size], size) | centres
    usual = sorted({centres[size] for size in counts})
    groups: defaultdict[float, list[Heading]] = defaultdict(list)
    for heading, face in faces:
        size = centres[face.size]
        if face.monospace and size not in usual:
            size = next((other for other in usual if _CODE_SIZES[0] < face.size / other < _CODE_SIZES[1]), size)
        groups[size].append(heading)
    return groups


def _looks(group: Sequence[Heading]) -> Iterator[_Look]:
    """For headings of one size. An acronym, a link, code or another script makes no kind of its own."""
    headings = [heading for heading in group if heading.is_heading] or list(group)
    in_capitals, first = sum(heading.capitals > _ACRONYM for heading in headings), headings[0]
    by_case = first.capitals > _ACRONYM or in_capitals >= (2 if first.capitals else MANY)
    latin = 2 * sum(heading.latin for heading in headings) > len(headings)
    plain = {
        heading: _Look(bold=face.bold, italic=face.italic, font=face.font, colour=face.colour)
        for heading in group
        if (face := heading.face)
        and not (heading.is_heading and (face.monospace or heading.linked or heading.latin != latin))
    }
    counts = Counter(plain[heading] for heading in headings if heading in plain)
    usual = max(counts, key=counts.__getitem__, default=_Look())
    stacked = {plain.get(a) for a, b in pairwise(headings) if (a.sheet, a.index + 1) == (b.sheet, b.index)}
    looks = {}
    for heading in group:
        look = plain.get(heading, usual)
        is_stray = heading.is_heading and look[:4] == usual[:4] and counts[look] < 2 and look not in stacked
        looks[heading] = (usual if is_stray else look)._replace(capitals=by_case and heading.capitals > 0)
    places = Counter((looks[heading], heading.centred) for heading in headings)
    for heading, look in looks.items():
        centred, flush = places[look, True], places[look, False]
        # One with no paragraph under it is set like the others, or is the upper of two headings.
        unknown = centred > flush or (not heading.leads and centred > 1)
        yield look._replace(centred=centred > 1 and (unknown if heading.centred is None else heading.centred))
