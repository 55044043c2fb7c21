"""A model's reply, from any server, as a page."""

import os
import re

from PIL import Image

from pagerush.document import Status, Usage
from pagerush.document.review import reviewed
from pagerush.errors import UsageError
from pagerush.export.results import PageResult
from pagerush.models import ALIASES, parse_reply
from pagerush.pages import DEFAULT_DPI, Page
from pagerush.structure.page_labels import page_label
from pagerush.structure.running import Judge

_SIDE = 1000  # without the image's size, boxes come in thousandths of it
_ALIASES_BY_ID = {name.lower(): alias for alias, name in ALIASES.items()}
# What some servers leave around a reply: its EOS token, and reasoning, whose opening tag may be in the prompt.
_EOS = re.compile(r"<[|｜][\w▁]+[|｜]>\s*\Z")
_REASONING = re.compile(r"\A(?:\s*<think>.*?(?:</think>|\Z)|(?:(?!<think>).)*?^</think>\n\n)", re.DOTALL | re.MULTILINE)


def parse(
    raw: str,
    model: str | os.PathLike[str] = "granite-docling",
    *,
    width: int = _SIDE,
    height: int = _SIDE,
    number: int = 1,
    finish_reason: str | None = None,
    revision: str | None = None,
) -> PageResult:
    """Reads what `model` wrote about one page. It loads no weights, and for an alias or its id needs no network.

    Boxes are scaled to `width` and `height`, the pixels of the image that the model was shown. A `finish_reason` of
    "length" marks the page as truncated. Nothing is repaired, as that takes the page itself.
    """
    if not isinstance(raw, str):
        raise UsageError(f"raw must be the text of a reply, not {type(raw).__name__}")
    for name, value in {"width": width, "height": height, "number": number}.items():
        if not (isinstance(value, int) and value >= 1):
            raise UsageError(f"{name} must be a whole number from 1, not {value!r}")
    model = os.fspath(model)
    model = model if os.path.isdir(model) else _ALIASES_BY_ID.get(model.lower(), model)
    blocks = parse_reply(model, _REASONING.sub("", _EOS.sub("", raw)), width, height, revision)
    status: Status = "truncated" if finish_reason == "length" else "ok"
    label = page_label(blocks, Page(number, Image.new("RGB", (1, 1)), "", DEFAULT_DPI))  # it has no words to look at
    return Judge().so_far(reviewed(PageResult(number, width, height, status, raw, blocks, Usage(), label=label)))
