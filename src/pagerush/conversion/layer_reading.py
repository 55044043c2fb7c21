"""A page from its text layer, with the regions that the model read in their places."""

from dataclasses import replace
from typing import cast

from pagerush.blocks import Block
from pagerush.conversion.gaps import fill_gaps
from pagerush.conversion.model_reading import result_of
from pagerush.conversion.queries import Asking, Query, Reply, T
from pagerush.document import Comparison, Review, words
from pagerush.export.markdown import write_markdown
from pagerush.layout import Layout
from pagerush.models import Model
from pagerush.results import PageResult


def read_layer(whole: Query, layout: Layout, family: type[Model], ask: bool) -> Asking[PageResult]:
    """What needed the model and still has the layer's guess is marked for review."""
    page, replies = whole.page, list[Reply]()
    blocks = (yield from _noting(replies, whole.turn, fill_gaps(page, layout.blocks))) if ask else layout.blocks
    result = result_of(whole, replies, blocks)
    if result.status == "failed":  # so that the next run tries again
        return result
    guesses = [Review(b.reason, b.box) for b in blocks if b.reason and b.box and b.source != "model"]
    result = replace(
        result,
        status="ok",
        blocks=[_scored_by_source(block) for block in result.blocks],
        comparison=Comparison(1.0) if any(block.text and block.source != "model" for block in blocks) else None,
        review=(Review(layout.reason, (0, 0, *page.image.size)),) if layout.reason else tuple(guesses),
    )
    raw = family.write(result.blocks, *page.image.size)
    return replace(result, raw=write_markdown([result], headers=True) if raw is None else raw)


def _noting(replies: list[Reply], turn: int, story: Asking[T]) -> Asking[T]:
    """Passes a part of the story on, keeping its replies."""
    try:
        queries = next(story)
        while True:
            answers = (yield [replace(query, turn=turn) for query in queries]) if queries else []
            replies += answers
            queries = story.send(answers)
    except StopIteration as end:
        return cast(T, end.value)


def _scored_by_source(block: Block) -> Block:
    """The file's own words are certain, also where the model arranged them. A hidden OCR layer has no scores."""
    if block.source == "model" and block.reason not in ("table", "inline_formula"):
        return block
    return replace(block, scores=() if block.source == "ocr" else (1.0,) * len(words.find(block.text)))
