"""Which model to run, and how. Every front builds its engine from these."""

import logging
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pagerush.errors import UsageError

if TYPE_CHECKING:
    from pagerush.engine import Engine


_MOST_DRAFT_TOKENS = 16


@dataclass(frozen=True)
class Settings:
    model: str = "granite-docling"  # an alias, a Hugging Face id or a folder
    revision: str | None = None
    devices: str = "auto"
    backend: str | None = None
    weights: str = "auto"
    max_batch_size: int = 4
    ngram_size: int | None = None  # for requests that name none; None is the model's default
    threads: int | None = None
    head: str | None = None  # an MTP head's folder or Hugging Face id; None is the model's own, if it has one
    head_variant: str = "vllm"
    draft_tokens: int = 3  # the most that a head guesses in a step

    def __post_init__(self) -> None:
        if self.max_batch_size < 1:
            raise UsageError(f"max_batch_size must be 1 or more, not {self.max_batch_size}")
        if not 1 <= self.draft_tokens <= _MOST_DRAFT_TOKENS:
            raise UsageError(f"draft_tokens must be from 1 to {_MOST_DRAFT_TOKENS}, not {self.draft_tokens}")
        if self.ngram_size is not None and self.ngram_size < 0:
            raise UsageError(f"ngram_size must be 0 or more, not {self.ngram_size}")

    def load(self) -> "Engine":
        from pagerush.backends import open_backend
        from pagerush.engine import Engine
        from pagerush.models import load_model

        backend = open_backend(self.backend, self.devices, self.threads)
        model = load_model(
            self.model,
            backend,
            weights=self.weights,
            revision=self.revision,
            head=self.head and os.fspath(self.head),
            head_variant=self.head_variant,
        )
        model.draft_tokens = self.draft_tokens
        if self.ngram_size is not None:
            model.ngram_size = self.ngram_size
        logging.getLogger(__name__).info("%s on %s, %s weights", self.model, backend.description, model.weights)
        return Engine(model, self.max_batch_size)
