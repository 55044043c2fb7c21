"""What to train, and how."""

import math
from dataclasses import dataclass

from pagerush.errors import UsageError
from pagerush.options.declaring import option


@dataclass(frozen=True)
class Plan:
    epochs: int = option(3, "N", "0 only reduces the vocabulary.")
    depth: int = 3  # unrolled steps
    learning_rate: float | None = option(None, "R", "Its peak. [default: 5e-5 from a head, 1e-3 from scratch]")
    vocabulary: int = option(32768, "N", "The most tokens that the head scores.")
    validation: float = option(0.1, "SHARE", "Of the documents, held out.")
    seed: int = option(0, "N", "For the split, the order and a new head.")

    def __post_init__(self) -> None:
        for flag, valid, expected in [
            ("epochs", self.epochs >= 0, "0 or more"),
            ("draft-tokens", self.depth >= 1, "1 or more"),
            ("learning-rate", self.learning_rate is None or 0 < self.learning_rate < math.inf, "more than 0"),
            ("vocabulary", self.vocabulary >= 16, "16 or more"),
            ("validation", 0 < self.validation < 1, "between 0 and 1"),
            ("seed", self.seed >= 0, "0 or more"),
        ]:
            if not valid:
                raise UsageError(f"--{flag} must be {expected}")
