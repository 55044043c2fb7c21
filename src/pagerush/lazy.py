"""Names that lead elsewhere: to a module that is imported on first use, or from a released name to today's."""

from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from typing import Any, TypeVar

C = TypeVar("C", bound=type)


def forwarder(package: str, names_by_module: Mapping[str, Collection[str]]) -> Callable[[str], Any]:
    """A `__getattr__` for the package. Modules are named from within pagerush."""

    def find(name: str) -> Any:
        for module, names in names_by_module.items():
            if name in names:
                return getattr(import_module(f"pagerush.{module}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find


def released_as(**names: str) -> Callable[[C], C]:
    """Keeps each of a class's released names, for the member that it is given."""

    def alias(name: str) -> property:
        return property(lambda self: getattr(self, name), lambda self, value: setattr(self, name, value))

    def decorate(kind: C) -> C:
        for old, new in names.items():
            setattr(kind, old, alias(new))
        return kind

    return decorate
