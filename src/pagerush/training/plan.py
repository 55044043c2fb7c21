"""What to train, and how."""

import math
from dataclasses import dataclass

from pagerush.errors import UsageError


@dataclass(frozen=True)
class Plan:
    epochs: int = 3
    depth: int = 3  # unrolled steps
    learning_rate: float | None = None  # None suits the start: an existing head, or scratch
    vocabulary: int = 32768  # the most tokens that the head scores
    validation: float = 0.1  # of the documents
    seed: int = 0

    def __post_init__(self) -> None:
        for option, valid, expected in [
            ("epochs", self.epochs >= 0, "0 or more"),
            ("draft-tokens", self.depth >= 1, "1 or more"),
            ("learning-rate", self.learning_rate is None or 0 < self.learning_rate < math.inf, "more than 0"),
            ("vocabulary", self.vocabulary >= 16, "16 or more"),
            ("validation", 0 < self.validation < 1, "between 0 and 1"),
            ("seed", self.seed >= 0, "0 or more"),
        ]:
            if not valid:
                raise UsageError(f"--{option} must be {expected}")
