"""Runs a back end's operations within its device's context, which any thread must enter before it calls one."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, TypeVar

from pagerush.backends.base import Backend

_Class = TypeVar("_Class", bound=type[Backend])


def operations_within(context: Callable[[Any], AbstractContextManager[None]]) -> Callable[[_Class], _Class]:
    """A class decorator. `context` is given the back end."""

    def within(operation: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(operation)
        def run(self: Backend, /, *arguments: Any, **keywords: Any) -> Any:
            with context(self):
                return operation(self, *arguments, **keywords)

        return run

    def decorate(backend: _Class) -> _Class:
        for name, member in vars(Backend).items():
            # `cache_bytes` is arithmetic, and must not wait for the device.
            if callable(member) and not name.startswith("_") and name != "cache_bytes":
                setattr(backend, name, within(getattr(backend, name)))
        return backend

    return decorate
