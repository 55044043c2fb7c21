"""The kinds of type that a document's headings are set in, from the most prominent to the least."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pagerush.structure.headings.facts import Heading

_SAME_SIZE, _SAME_MEASURED = 0.025, 0.05  # on either side; a scan's letters are measured to within a pixel in 20
_CODE_SIZES = (0.77, 0.95)  # against the text around it, where code is set smaller
_ACRONYM = 5  # letters at most
_MANY = 3

_Look = tuple[bool, bool, bool, str, int]  # capitals, bold, italic, font and colour


def rank(headings: Sequence[Heading]) -> None:
    """By size, then by capitals, weight and slant. Where only the face or colour differs, the first seen is above."""
    kinds: dict[tuple[float, _Look], list[Heading]] = defaultdict(list)
    for size, group in _by_size(headings).items():
        for heading, look in zip(group, _looks(group), strict=True):
            heading.size = size
            kinds[size, look].append(heading)
    ordered = sorted(kinds, key=lambda kind: (-kind[0], not kind[1][0], not kind[1][1], kind[1][2]))
    for place, kind in enumerate(ordered):
        for heading in kinds[kind]:
            heading.rank = place


def _by_size(headings: Sequence[Heading]) -> dict[float, list[Heading]]:
    """Each size joins the commonest near it."""
    faces = [(heading, face) for heading in headings if (face := heading.cues.face)]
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
    in_capitals = sum(heading.capitals > _ACRONYM for heading in headings)
    by_case = headings[0].capitals > _ACRONYM or (
        in_capitals > 1 and (headings[0].capitals > 0 or in_capitals >= _MANY)
    )
    latin = 2 * sum(heading.latin for heading in headings) > len(headings)
    own = {heading: look for heading in group if (look := _look(heading, by_case, latin))}
    counts = Counter(own[heading] for heading in headings if heading in own)
    usual = max(counts, key=counts.__getitem__, default=(False, False, False, "", 0))
    stacked = {own.get(a) for a, b in pairwise(headings) if (a.sheet, a.index + 1) == (b.sheet, b.index)}
    for heading in group:
        look = own.get(heading) or (by_case and heading.capitals > 0, *usual[1:])
        is_stray = heading.is_heading and look[1:3] == usual[1:3] and counts[look] < 2 and look not in stacked
        yield (look[0], *usual[1:]) if is_stray else look


def _look(heading: Heading, by_case: bool, latin: bool) -> _Look | None:
    face = heading.cues.face
    if not face or (heading.is_heading and (face.monospace or heading.linked or heading.latin != latin)):
        return None
    return by_case and heading.capitals > 0, face.bold, face.italic, face.font, face.colour
