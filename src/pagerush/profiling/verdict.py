"""Whether a model reads the bundled pages on this device."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pagerush.profiling.figures import Missing, error_rate
from pagerush.profiling.passes import Measurement
from pagerush.profiling.replies import Reply
from pagerush.profiling.scoring import Score, body_text, score
from pagerush.profiling.workload import InputPage

# Character error rates. granite-docling, the smallest model, has 2.9% over all pages, and other models spell formulas
# in other ways than the known text does.
MOST_ERRORS = 0.10
# It has 30% on a page whose table it leaves out. An empty reply has 100%, and another page's text over 70%.
MOST_PAGE_ERRORS = 0.50


@dataclass(frozen=True)
class Verdict:
    reasons: list[str]  # for failing

    @property
    def passed(self) -> bool:
        return not self.reasons

    @property
    def word(self) -> str:
        return "PASS" if self.passed else "FAIL"


def judge(pages: Sequence[InputPage], run: Measurement, problems: Sequence[str]) -> Verdict:
    """Every pass is held to the known text, since a lone page and a batch go through different kernels."""
    reasons = [*problems, *_misreadings(pages, run.replies)]
    for label, replies in (("sent alone", run.alone), ("with bf16 weights", run.bf16)):
        if not isinstance(replies, Missing):
            reasons += [f"{label}, {reason}" for reason in _misreadings(pages, replies) if reason not in reasons]
    return Verdict(reasons)


def _misreadings(pages: Sequence[InputPage], replies: Sequence[Reply]) -> Iterator[str]:
    """An incomplete page is among the problems already, and is not named again."""
    scores: list[Score] = []
    for page, reply in zip(pages, replies, strict=True):
        if reply.status == "ok" and page.known_text:
            scores.append(score(body_text(reply.blocks), page.known_text))
            if (rate := scores[-1].errors / scores[-1].characters) > MOST_PAGE_ERRORS:
                yield f"{page.name}: its error rate is {rate:.1%}, and a page may have {MOST_PAGE_ERRORS:.0%}"
    if (pooled := error_rate(scores) or 0) > MOST_ERRORS:
        yield f"the error rate over all complete pages is {pooled:.1%}, and may be {MOST_ERRORS:.0%}"
