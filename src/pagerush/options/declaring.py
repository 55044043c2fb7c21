"""An option is declared once, as a dataclass field with its default and its help. Every front takes it from there."""

from dataclasses import field
from typing import Any, TypeVar

T = TypeVar("T")


class Unnamed(str):
    """A default, as opposed to the same value named by the caller."""


class UnnamedCount(int):
    """The same for a whole number."""


def option(default: T, metavar: str | None, help: str, *, secret: bool = False, **flag: Any) -> T:
    """`flag` may give the command line's `name` and `type`, where they are not the field's, and an `envvar`."""
    return field(default=default, repr=not secret, metadata={"metavar": metavar, "help": help, **flag})
