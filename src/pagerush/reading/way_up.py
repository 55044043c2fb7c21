"""Which way up a page is, and whether its ink only shows through from the back, by reading a few of its lines."""

from dataclasses import replace
from typing import NamedTuple

from pagerush.document import words
from pagerush.document.confidence import scored
from pagerush.document.geometry import Rect, shared_width
from pagerush.ink.lettering import Lettering, find_lettering
from pagerush.options import Options
from pagerush.pages import Page
from pagerush.pages.blank import is_nearly_blank
from pagerush.pages.turning import turned
from pagerush.reading.checks.accounting import LINE_LETTERS, ink_of, letters
from pagerush.reading.queries import Asking, Query, Reply, room_in
from pagerush.reading.zones import Zone, query_for

_LINES = 2  # that are read to try one way up
_FEWEST_LETTERS = 8  # in the longest line, for a try to tell anything
_GHOSTLY = 0.08  # of full contrast. Pencil is darker, so fainter lines that cannot be read are the other side's.
_MOST_TOKENS, _PROBE_TILES = 64, 3  # for one try
# Of `_legibility`. Lines that are the right way up get 0.6 to 0.95, and others 0.3 at most.
_CONVINCING, _LEGIBLE = 0.6, 0.35


class Upright(NamedTuple):
    whole: Query  # for the page, the right way up
    lettering: Lettering
    tiles_spent: int = 0  # on finding that out


class _Try(NamedTuple):
    legibility: float
    mirrored: float  # that of its mirror image
    way: Upright


def find_way_up(page: Page, options: Options, replies: list[Reply]) -> Asking[Upright | None]:
    """Tries the likely turns, and adds the model's answers to `replies`. None for the empty back of a printed sheet."""
    turns = options.turns(page)
    tried: list[_Try] = []
    for turn in turns:
        way = _way(upright := turned(page, turn), turn, find_lettering(upright.image), options)
        mirrored = (yield from _probe(way, replies, mirrored=True)) if _may_show_through(way) else 0
        is_clear = mirrored >= _CONVINCING or (len(turns) == 1 and not _may_show_through(way))
        tried.append(_Try(0 if is_clear else (yield from _probe(way, replies)), mirrored, way))
        if max(tried[-1][:2]) >= _CONVINCING:
            break
    best = max(tried, key=lambda each: max(each[:2]))
    is_legible = max(best[:2]) >= _LEGIBLE
    way = (best if is_legible else tried[0]).way
    is_ghostly = _may_show_through(way) and all(line.contrast < _GHOSTLY for line in way.lettering.lines)
    if best.mirrored > best.legibility if is_legible else is_ghostly:
        if is_nearly_blank(page.image):
            return None
        way = _way(way.whole.page, way.whole.turn, way.lettering.without_lines(), options)  # such as a page's number
    return way._replace(tiles_spent=_PROBE_TILES * len(replies))


def _way(page: Page, turn: int, lettering: Lettering, options: Options) -> Upright:
    if options.prompt is not None:  # which may ask about anything but the text
        return Upright(Query(page, turn), lettering)
    room = room_in(lettering, Rect(0, 0, *page.image.size))
    return Upright(Query(page, turn, whitened=lettering.is_dim, room=room), lettering)


def _may_show_through(way: Upright) -> bool:
    if not (way.whole.room and way.lettering.is_faint and ink_of(way.lettering.lines) >= LINE_LETTERS):
        return False
    return not any(word.visibility == "visible" for word in way.whole.page.words)


def _probe(way: Upright, replies: list[Reply], mirrored: bool = False) -> Asking[float]:
    """The legibility of the longest line and its neighbour."""
    lines = way.lettering.lines
    if not lines or (longest := max(lines, key=lambda line: line.letters)).letters < _FEWEST_LETTERS:
        return 0
    near = (
        line
        for line in lines
        if shared_width(line.box, longest.box) > 0
        and abs(line.box.top - longest.box.top) < 2.5 * _LINES * longest.height
    )
    zone = Zone(sorted(near, key=lambda line: abs(line.box.top - longest.box.top))[:_LINES], "text")
    query = query_for(zone, replace(way.whole, whitened=True), way.lettering, lines)
    [reply] = yield [replace(query, mirrored=mirrored, max_tokens=_MOST_TOKENS)]
    replies.append(reply)
    return _legibility(reply, ink_of(zone.lines))


def _legibility(reply: Reply, ink: float) -> float:
    """The share of the ink that is read with confidence. A loop is sure of itself, so a word counts only once."""
    blocks = scored(reply.blocks, reply.completion.scores)
    said = [(word[0], score) for b in blocks for word, score in zip(words.find(b.text), b.scores, strict=False)]
    written = sum(letters(word) for word, _ in said)
    # Beyond its first words, a reply that is cut off tells nothing of how much it would have read.
    expected = written if reply.status == "truncated" else max(written, 0.8 * ink)
    return sum(letters(word) * score for word, score in dict(said).items()) / max(expected, 1)
