"""A checkpoint's chat template, rendered in Jinja's sandbox."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pagerush.checkpoints.files import read_json
from pagerush.errors import ModelError, UsageError


class ChatTemplate:
    def __init__(self, folder: Path, **variables: object) -> None:
        from jinja2 import TemplateError, sandbox  # it would slow a run that needs no model

        self._error = TemplateError
        environment = sandbox.ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.globals |= {"raise_exception": self._refuse, **variables}
        try:
            self._template = environment.from_string(_source(folder))
        except (TemplateError, OSError, ValueError) as error:
            raise ModelError(f"{folder}: bad chat template ({error}); download the model again") from None

    def render(self, messages: Sequence[Mapping[str, Any]]) -> str:
        try:
            return self._template.render(messages=messages, add_generation_prompt=True)
        except self._error as error:
            raise UsageError(f"the model's chat template refuses these messages: {error}") from None

    def _refuse(self, reason: str) -> None:
        raise self._error(reason)


def _source(folder: Path) -> str:
    if (path := folder / "chat_template.jinja").exists():
        return path.read_text(encoding="utf-8-sig")
    for path in (folder / "chat_template.json", folder / "tokenizer_config.json"):
        if path.exists() and isinstance(source := read_json(path).get("chat_template"), str):
            return source
    raise ValueError("chat_template.jinja is missing")
