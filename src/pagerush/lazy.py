"""Names that a package imports on first use, so that start-up stays quick."""

from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from typing import Any


def forwarder(package: str, names_by_module: Mapping[str, Collection[str]]) -> Callable[[str], Any]:
    """A `__getattr__` for the package. Modules are named from within pagerush."""

    def find(name: str) -> Any:
        for module, names in names_by_module.items():
            if name in names:
                return getattr(import_module(f"pagerush.{module}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
