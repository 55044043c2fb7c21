"""Which lines are headings, by what the whole document shows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from pagerush.structure.headings.faces import DISPLAY, stands_out
from pagerush.structure.headings.facts import MANY, Heading
from pagerush.structure.headings.wording import DECIMAL, is_contents, is_stock

_NOTICES = frozenset({"note", "tip", "hint", "warning", "caution", "important", "danger", "attention"})
_MOSTLY = 0.6  # of the lines in some type


def sift(lines: Sequence[Heading]) -> None:
    for first, *repeats in _running_titles(_headings(lines)):
        first.label = first.label if first.leads else "text"  # it may be where the section begins
        for repeat in repeats:
            repeat.label = "page_header"
    for find in (_contents_lines, _notices, _tagged_as_text):
        for heading in list(find(_headings(lines))):
            heading.label = "text"
    for line in list(_missed(lines)):
        line.label = "section_header"


def _headings(lines: Sequence[Heading]) -> list[Heading]:
    return [line for line in lines if line.is_heading]


def _running_titles(headings: Sequence[Heading]) -> list[list[Heading]]:
    repeats: defaultdict[object, list[Heading]] = defaultdict(list)
    for heading in headings:
        if heading.at_top and not heading.is_declared and not heading.is_larger(DISPLAY):
            repeats[heading.entry or heading.key, heading.number].append(heading)
    return [same for same in repeats.values() if len({heading.sheet for heading in same}) >= MANY]


def _contents_lines(headings: Sequence[Heading]) -> Iterator[Heading]:
    """They name a later heading, and come under "Contents" or end in a page number."""
    last = {(heading.key, heading.number): heading for heading in headings}
    contents = None
    for heading in headings:
        named = last.get((heading.entry, heading.number)) if heading.entry else None
        if contents and contents.prose_before == heading.prose_before and heading.sheet <= contents.sheet + 1:
            named = named or last[heading.key, heading.number]
        if is_contents(heading.key):
            contents = heading
        elif named and named.sheet > heading.sheet and not heading.is_declared and not heading.leads:
            yield heading
        else:
            contents = None


def _is_modest(heading: Heading) -> bool:
    return not (heading.is_declared or heading.is_numbered or heading.is_larger() or is_stock(heading.key))


def _notices(headings: Sequence[Heading]) -> Iterator[Heading]:
    """Such as "Warning", in a type that sections do not have."""
    totals = Counter(heading.rank for heading in headings)
    notices = [heading for heading in headings if heading.key in _NOTICES and _is_modest(heading)]
    counts = Counter(notice.rank for notice in notices)
    if len(headings) - len(notices) >= MANY:
        yield from (notice for notice in notices if 2 * counts[notice.rank] >= totals[notice.rank])


def _tagged_as_text(headings: Sequence[Heading]) -> Iterator[Heading]:
    """Bold paragraphs, where the author has tagged the headings."""
    if _is_tagged(headings):
        yield from (heading for heading in headings if heading.cues.paragraph and _is_modest(heading))


def _is_tagged(headings: Sequence[Heading]) -> bool:
    return sum(heading.cues.tag is not None for heading in headings) >= MANY


def _missed(lines: Sequence[Heading]) -> Iterator[Heading]:
    """Lines in a type that is mostly the headings', and those that go on with their numbers in their type."""
    headings = _headings(lines)
    counts, totals = Counter(heading.rank for heading in headings), Counter(line.rank for line in lines)
    numbers = {each.number.path: each for each in headings if each.number and each.number.scheme == DECIMAL}
    keys, is_tagged = {heading.key for heading in headings}, _is_tagged(headings)
    for line in lines:
        if line.was_heading or line.sentence or line.key in _NOTICES or (is_tagged and line.cues.paragraph):
            continue
        if not line.leads and (line.entry or line.key in keys):  # a list of contents
            continue
        has_their_type = counts[line.rank] >= max(MANY, _MOSTLY * totals[line.rank])
        is_fit = line.is_larger() or (line.leads and not line.lower_case and stands_out(line.cues.face, line.cues.body))
        if (has_their_type and is_fit) or _fills_gap(line, numbers):
            yield line


def _fills_gap(line: Heading, numbers: dict[tuple[int, ...], Heading]) -> bool:
    if not line.number or line.number.scheme != DECIMAL or line.number.path in numbers:
        return False
    *above, last = line.number.path
    before, after = numbers.get((*above, last - 1)), numbers.get((*above, last + 1))
    place = line.sheet, line.index
    return bool(
        (before and before.rank == line.rank and (before.sheet, before.index) < place)
        or (after and after.rank == line.rank and place < (after.sheet, after.index))
    )
