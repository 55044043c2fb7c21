"""The proposal of no table: the other things that have rulings, or columns without a fault."""

import re
from itertools import pairwise

from pagerush.document.page_numbers import NUMERAL
from pagerush.layout.tables.candidate import Candidate
from pagerush.layout.tables.charts import is_chart
from pagerush.layout.tables.formulas import maths_words
from pagerush.layout.tables.thresholds import MOST, NEARLY_ALL, PROSE_LENGTH, PROSE_WORDS, SIDE_BY_SIDE, SOME, WHOLE
from pagerush.layout.text import markers, wording
from pagerush.layout.text.lines import rows_of
from pagerush.layout.text.typography import SMALLER
from pagerush.pages.source import Page

_MARKER = re.compile(r"\W{1,2}|o|[(\[]?(?:\d{1,3}|[a-zA-Z]|[ivxIVX]{1,5})[.)\]]|\d{1,3}(?:\.\d{1,2})*\.?|\[.{1,12}\]")
_PAGE_NUMBER = re.compile(rf"(?:\w{{1,2}}-)?{NUMERAL}")  # bare, since a table's figures also have brackets and slashes
_RELATION = re.compile("[=≤≥≈≡⇒→←∑∫∈]")
_SYNTAX = re.compile(r"[{}\[\]<>=_\\|]|;$|//|0x")
_YEARS = re.compile(r"(?<![\d.,/-])(?:19|20)\d\d(?![\d.,/])")
_INDEXED = re.compile(r"\D, \d{1,4}(?:[-–, ]+\d{1,4})*,?$")
_PAGES = re.compile(r"(?:^|[. ] )\d{1,4}(?:(?:, |–)\d{1,4})*,?$")
_WORD = re.compile(r"\w\w")
_FOLIO = re.compile(r"\d+|\d{4}-\d\d-\d\d")
_CODED = re.compile(r"[\d@]")

CHART, DIAGRAM, CONTENTS, CODE = "a chart", "a diagram of boxes", "a table of contents", "code"
INDEX, LIST, MATHS = "an index", "a list", "aligned equations"
_TOP_MARGIN = 0.08  # of the page's height: a running header begins above it
_BLOCK_LINES = 8  # of an address or an author's details
_LEAST_SORTED = 5  # rows. Fewer may be in order by chance.
_ENTRY_LINES = 1.5  # for each date
_ACROSS = 0.7  # of the width. Some horizontal ruling of a table crosses more; the sides of a diagram's boxes do not.


def rival_of(page: Page, table: Candidate) -> str | None:
    """What else its text is, if anything."""
    if not table.parted_rows or len(table.cells) < 3:
        return None if table.width == 1 and table.grid.framed else "lines of text"
    if is_chart(page, table):
        return CHART
    if table.column_rulings and 0 < table.widest_ruling < _ACROSS and (table.figures[0] or not any(table.figures)):
        return DIAGRAM
    if _is_contents(table) and (not table.is_lattice or _is_titled_contents(page)):
        return CONTENTS
    if table.is_lattice:
        return None
    if len(table.written_rows) < 2:
        return "a line of text"
    if _is_under_a_running_header(page, table):
        return "text under a running header"
    if _is_an_index(table):
        return INDEX
    if _is_a_list(table):
        return LIST
    if table.proposal.source == "tags" and not table.cuts:
        return None
    if _is_code(page, table):
        return CODE
    return next((name for name, test in _UNLESS_TAGGED.items() if test(table)), None)


def _is_titled_contents(page: Page) -> bool:
    """Without that title, a ruled grid of names and rising numbers may as well be a table."""
    return any(wording.is_contents("".join(line.split())) for line in page.text.casefold().splitlines())


def _is_under_a_running_header(page: Page, table: Candidate) -> bool:
    """Whether its first row is the page's number or date and its title, and its only ruling the one under those."""
    first = table.rows[0]
    numbered = 1 < len(first) <= 3 and sum(bool(_FOLIO.fullmatch(cell.text)) for cell in (first[0], first[-1])) == 1
    return numbered and table.row_rulings <= 1 and table.grid.box.top < _TOP_MARGIN * page.image.height


def _are_blocks(table: Candidate) -> bool:
    """Whether no column is all figures, and most mix plain words with numbers or an @, as addresses do."""
    if table.proposal.source != "white space" or table.captioned or table.row_rulings or table.key_columns:
        return False
    kinds = [{bool(_CODED.search(c.text)) for c in own if c.top and not c.phrases[0].is_value} for own in table.columns]
    return (
        table.height <= _BLOCK_LINES
        and all(kinds)
        and len(kinds[0]) > 1
        and sum(len(own) > 1 for own in kinds) > table.width / 2
    )


def _is_contents(table: Candidate) -> bool:
    """Whether its rows end in page numbers that hardly ever fall, after titles or dot leaders."""
    rows = table.parted_rows
    ends = [row[-1].text.rstrip(". ").rpartition(" ")[2].lstrip(".").lower() for row in rows]
    headed = not _PAGE_NUMBER.fullmatch(ends[0]) and ends[0] != "page"
    if headed or sum(bool(_PAGE_NUMBER.fullmatch(end)) for end in ends) < NEARLY_ALL * len(ends):
        return False
    steps = [a <= b for a, b in pairwise(int(end) for end in ends if end.isdecimal() and len(end) < 5)]
    leaders = sum(any(markers.LEADER.search(cell.text) or cell.phrases[-1].leader for cell in row) for row in rows)
    led = leaders > len(rows) / 2
    titled = sum(not row[-2].last.is_value or row[-2].last.leader for row in rows) > MOST * len(rows)
    return titled and (led or table.width <= 4) and sum(steps) >= (MOST if led else WHOLE) * len(steps)


def _is_an_index(table: Candidate) -> bool:
    """Whether its terms end in page numbers: after a comma, or after dots.

    A price list has dots too, so they must be commands, or in order, or make no sound grid.
    """
    if sum(bool(_INDEXED.search(cell.text)) for cell in table.cells) > MOST * len(table.cells):
        return True
    rows = table.parted_rows
    numbers = [cell.text for cell in table.cells if cell.text.rstrip(",")[-1:].isdigit()]
    are_pages = sum(bool(_PAGES.search(text)) for text in numbers) > max(NEARLY_ALL * len(numbers), len(rows) / 2)
    if table.captioned or table.row_rulings or not are_pages:
        return False
    led = sum(any(p.leader or p.text.endswith(".") for cell in row for p in cell.phrases) for row in rows)
    terms = [row[0].text.casefold().lstrip("\\") for row in rows]
    is_sorted = len(rows) > _LEAST_SORTED and sum(a <= b for a, b in pairwise(terms)) > NEARLY_ALL * (len(rows) - 1)
    commands = sum(row[0].first.words[0].monospace and not row[-1].last.words[-1].monospace for row in rows)
    if table.fit.blame and not table.has_bold_header:
        return led > SOME * len(rows)
    return led >= len(rows) / 2 and not table.figures[0] and (is_sorted or commands > len(rows) / 2)


def _is_a_list(table: Candidate) -> bool:
    """Whether it has markers beside their items, or items in several columns."""
    if sum(
        cell.phrases[0].is_bulleted or bool(markers.ENUMERATOR.match(cell.text) and " " in cell.text)
        for cell in table.cells
    ) > NEARLY_ALL * len(table.cells):
        return True
    rows = table.parted_rows
    items = [bool(_MARKER.fullmatch(row[0].text)) and len(row[1].text) > PROSE_LENGTH / 2 for row in rows]
    return table.width == 2 and sum(items) > NEARLY_ALL * len(rows) and (items[0] or not table.has_header_rule)


def _is_code(page: Page, table: Candidate) -> bool:
    """On a typewritten page a fixed pitch says nothing, and a column of figures or cells with capitals show a table."""
    starts = (row[0].first.words[0] for row in table.written_rows)
    numbers = {id(word) for word in starts if word.text.strip().isdecimal() and word.size < SMALLER * table.em}
    words = [word for word in table.words if id(word) not in numbers]  # without those of a listing's lines
    if sum(word.monospace for word in words) <= NEARLY_ALL * len(words):
        return False
    are_names = sum(cell.text[0].isupper() for cell in table.cells) > NEARLY_ALL * len(table.cells)
    if (any(table.figures[1:]) or are_names) and (table.captioned or _is_typewritten(page, table)):
        return False
    return not (table.has_header_rule and len(table.rows[0]) >= table.width - 1)


def _is_typewritten(page: Page, table: Candidate) -> bool:
    fonts = {word.font for word in table.words if word.monospace}
    is_typed = sum(word.monospace or word.font in fonts for word in page.words) > NEARLY_ALL * len(page.words)
    return is_typed and sum(bool(_SYNTAX.search(cell.text)) for cell in table.cells) < SOME * len(table.written_rows)


def _lies_between_listings(table: Candidate) -> bool:
    """Whether its rulings are the frames of listings, and its other rows a sentence that leads into one."""
    rows = table.written_rows
    prose = [row for row in rows if not all(word.monospace for cell in row for word in cell.words)]
    if not 0 < len(prose) < min(3, len(rows)) or table.captioned:
        return False
    texts = [cell.text for row in prose for cell in row]
    return any(text.endswith(":") for text in texts) and any(len(text.split()) > PROSE_WORDS for text in texts)


def _is_maths(table: Candidate) -> bool:
    """Aligned equations, or a matrix."""
    if not (table.has_top_rule and table.has_foot_rule) and maths_words(table.words) and _has_stacked_lines(table):
        return True
    if (
        (table.row_rulings and (table.grid.framed or table.has_foot_rule))
        or table.has_header_rule
        or table.has_bold_header
    ):
        return False
    if table.key_columns:
        return False
    is_headed = table.header_rows and sum(bool(_WORD.search(c.text)) for c in table.rows[0]) > len(table.rows[0]) / 2
    if is_headed and any(table.figures[1:]) and sum(cell.is_value for cell in table.cells) > len(table.cells) / 2:
        return False
    relations = sum(any(_RELATION.search(cell.text) for cell in row) for row in table.parted_rows)
    return relations > SOME * len(table.parted_rows) or maths_words(table.words) > SOME * len(table.words)


def _has_stacked_lines(table: Candidate) -> bool:
    """Whether many lines lie half a line apart, as the parts of fractions and the limits of sums do."""
    steps = [below[0].y - above[0].y for above, below in pairwise(rows_of(table.phrases))]
    return sum(step < SIDE_BY_SIDE * table.em for step in steps) > len(steps) / 2


def _are_labelled_values(table: Candidate) -> bool:
    """Whether it is lines such as "Name: Ann", with nothing drawn around them and no amounts."""
    rows = table.parted_rows
    if table.proposal.source != "white space" or table.captioned or table.row_rulings or table.header_rows:
        return False
    labelled = sum(row[0].text.endswith(":") or row[1].text.startswith(":") for row in rows)
    return labelled >= len(rows) / 2


def _are_definitions(table: Candidate) -> bool:
    """Whether it is terms with sentences or paragraphs beside them, as a manual lists options."""
    if table.width > 2 or table.header_rows or table.row_rulings > 1 or table.captioned:
        return False
    texts = table.columns[-1]
    return sum(
        len(cell.lines) > 1 or markers.ends_sentence(cell.text) for cell in texts if not cell.is_value
    ) > SOME * len(texts)


def _are_dated_entries(table: Candidate) -> bool:
    """Whether it is titles with years at the right, and with text under them, as in a curriculum vitae."""
    dates = table.columns[-1]
    if (
        table.width > 3
        or table.grid.framed
        or sum(bool(_YEARS.search(cell.text)) and len(cell.text) < 2 * PROSE_LENGTH for cell in dates) < len(dates) / 2
    ):
        return False
    if not dates or (table.header_rows and not _YEARS.search(dates[0].text)):
        return False
    lines = [line for cell in table.columns[0] for line in cell.lines]
    has_points = any(line[0].is_bulleted for line in lines)
    return has_points or len(lines) >= _ENTRY_LINES * sum(bool(_YEARS.search(cell.text)) for cell in dates)


_UNLESS_TAGGED = {
    "entries with their dates": _are_dated_entries,
    "terms and their definitions": _are_definitions,
    "blocks of text side by side": _are_blocks,
    "prose between listings": _lies_between_listings,
    MATHS: _is_maths,
    "labels and their values": _are_labelled_values,
}
