"""Turns the declared options of a dataclass into a command's flags."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any

import typer

from pagerush.options.declaring import Unnamed, UnnamedCount
from pagerush.options.settings import Settings

Layout = Annotated[
    str | None, typer.Option("--layout", metavar="NAME", help="PP-DocLayoutV3's file or Hugging Face id, for regions.")
]
_IGNORED = Annotated[bool, typer.Option("--trust-remote-code", help="Ignored: a model's own code is never run.")]
_Command = Callable[..., None]


def flag(group: Any, name: str) -> Any:
    """The annotation that makes a field of this dataclass a flag."""
    [field] = (each for each in fields(group) if each.name == name)
    facts = dict(field.metadata)
    kind, spelling = facts.pop("type", field.type), facts.pop("name", "--" + name.replace("_", "-"))
    if isinstance(field.default, Unnamed):
        facts["parser"] = lambda text: text  # typer would make a plain string of it
    if isinstance(field.default, UnnamedCount):

        def keep_default(context: typer.Context, value: int) -> int:
            source = context.get_parameter_source(name)
            return default if source is not None and source.name == "DEFAULT" else value

        default, facts["callback"] = field.default, keep_default
    return Annotated[kind, typer.Option(spelling, **facts)]


def with_flags(parameter: str, group: Any, *only: str) -> Callable[[_Command], _Command]:
    """Replaces a command's parameter with a flag for each option of its dataclass, or for `only` these."""
    names = only or [field.name for field in fields(group) if field.metadata]
    flags = [(name, getattr(group, name), flag(group, name)) for name in names]
    flags += [("trust_remote_code", False, _IGNORED)] * (group is Settings)

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def run(**arguments: object) -> None:
            arguments.pop("trust_remote_code", None)
            arguments[parameter] = group(**{name: arguments.pop(name) for name in names})
            command(**arguments)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != parameter]
        own += [inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY, default=d, annotation=a) for n, d, a in flags]
        run.__dict__["__signature__"] = inspect.Signature(own)
        run.__annotations__ = {each.name: each.annotation for each in own}
        return run

    return decorate
