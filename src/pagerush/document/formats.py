"""The output formats."""

from pagerush.document.result import Document, encodable
from pagerush.errors import UsageError

SUFFIXES = {"md": ".md", "json": ".json", "raw": ".raw.txt"}
FORMATS = tuple(SUFFIXES)


def check_format(format: str) -> None:
    if format not in FORMATS:
        raise UsageError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")


def render(document: Document, format: str, *, headers: bool = False, figure_folder: str | None = None) -> str:
    """The whole content of a file in this format. Unless it is empty, it ends with a newline."""
    check_format(format)
    if format == "md":
        text = document.to_markdown(headers, figure_folder=figure_folder)
    elif format == "json":
        text = document.to_json(headers, figure_folder=figure_folder)
    else:
        text = document.raw
    return encodable(text if not text or text.endswith("\n") else text + "\n")
