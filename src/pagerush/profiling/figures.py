"""From replies to figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from pagerush.profiling.replies import Reply
from pagerush.profiling.scoring import Score, body_text, score


@dataclass(frozen=True)
class Missing:
    """Stands for a figure that cannot be had."""

    reason: str


@dataclass(frozen=True)
class Comparison:
    pages: int
    identical: int  # in the model's own text, boxes included
    identical_markdown: int
    differing: list[str]
    character_error_rate: float | None


def speed(replies: Sequence[Reply]) -> dict[str, float | Missing]:
    """Failed pages add their time and nothing else."""
    answered = [reply for reply in replies if reply.answered]
    seconds = max(reply.finished for reply in replies) - min(reply.sent for reply in replies)
    waits = [wait for reply in answered if (wait := reply.first_token_seconds) is not None]
    # The first token comes from the prefill, so decoding is what follows it.
    decoded = [reply for reply in answered if reply.first_token is not None and reply.usage.completion_tokens > 1]
    spans = [(reply.first_token, reply.finished) for reply in decoded if reply.first_token is not None]
    later_tokens = sum(reply.usage.completion_tokens - 1 for reply in decoded)
    tokens = sum(reply.usage.completion_tokens for reply in answered)
    no_page, no_text = Missing("every page failed"), Missing("no page gave any text")
    no_decoding = Missing("no page went beyond its first token")
    return {
        "pages_per_minute": _ratio(60 * len(answered), seconds, no_page),
        "first_token_seconds": median(waits) if waits else no_text,
        "slowest_first_token_seconds": max(waits) if waits else no_text,
        "decode_tokens_per_second": _ratio(later_tokens, _covered(spans), no_decoding),
        "stream_tokens_per_second": _ratio(later_tokens, sum(end - start for start, end in spans), no_decoding),
        "tokens_per_step": _ratio(tokens, sum(reply.usage.steps for reply in answered), no_page),
    }


def error_rate(scores: Iterable[Score]) -> float | None:
    """Pooled, so that a long page counts for more than a short one."""
    scores = list(scores)
    characters = sum(each.characters for each in scores)
    return sum(each.errors for each in scores) / characters if characters else None


def compare(replies: Sequence[Reply], baseline: Sequence[Reply]) -> Comparison | Missing:
    """Pages for which the baseline failed are left out."""
    pairs = [(reply, base) for reply, base in zip(replies, baseline, strict=True) if base.answered]
    if not pairs:
        return Missing("every page failed in the pass to compare with")
    differing = [reply.name for reply, base in pairs if not (reply.answered and reply.raw == base.raw)]
    return Comparison(
        pages=len(pairs),
        identical=len(pairs) - len(differing),
        identical_markdown=sum(reply.markdown() == base.markdown() for reply, base in pairs),
        differing=differing,
        character_error_rate=error_rate(score(body_text(a.blocks), body_text(b.blocks)) for a, b in pairs),
    )


def _ratio(amount: float, per: float, missing: Missing) -> float | Missing:
    return amount / per if amount and per else missing


def _covered(spans: Iterable[tuple[float, float]]) -> float:
    """The time that lies within at least one span."""
    total, reached = 0.0, float("-inf")
    for start, end in sorted(spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total
