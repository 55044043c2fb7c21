"""What came back for a page, and when."""

from dataclasses import dataclass, field

from pagerush.document import Status, Usage
from pagerush.document.blocks import Block
from pagerush.export.results import PageResult


@dataclass(frozen=True)
class Reply:
    """Times are seconds since the start of the pass."""

    name: str
    status: Status
    sent: float
    first_token: float | None
    finished: float
    raw: str = ""
    usage: Usage = field(default_factory=Usage)
    error: str | None = None
    blocks: list[Block] = field(default_factory=list)

    @property
    def answered(self) -> bool:
        return self.status != "failed"

    @property
    def first_token_seconds(self) -> float | None:
        return None if self.first_token is None else self.first_token - self.sent

    def markdown(self, number: int = 1) -> str:
        return PageResult(number, 0, 0, self.status, self.raw, self.blocks, self.usage, self.error).markdown
