"""Every error that pagerush raises on purpose. A message is one line: what, why, and what to do next."""

from typing import Any


class PagerushError(Exception):
    """Base of the errors below. `exit_code` is what the command line returns for it."""

    exit_code = 1


class UsageError(PagerushError, ValueError):
    """An option or a request has a value that cannot be used."""

    exit_code = 2


class InputError(PagerushError):
    """A document or one of its pages cannot be read."""


class ReviewError(InputError):
    """With `strict`, some page is marked for review. `document` has all that was read."""

    exit_code = 3

    def __init__(self, message: str, document: Any = None) -> None:
        super().__init__(message)
        self.document = document


class OutputError(PagerushError):
    """A result cannot be written."""


class ModelError(PagerushError):
    """A model cannot be found, loaded or run."""
