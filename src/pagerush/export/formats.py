"""The output formats."""

from collections.abc import Iterable
from typing import IO

from pagerush.document import DocumentContent
from pagerush.errors import UsageError
from pagerush.export.html import html_pieces
from pagerush.export.json import encodable, json_pieces
from pagerush.export.markdown import markdown_pieces

SUFFIXES = {"md": ".md", "json": ".json", "raw": ".raw.txt", "html": ".html", "pdf": ".pdf"}
FORMATS = tuple(format for format in SUFFIXES if format != "pdf")  # those that `render` gives as text


def check_format(format: str) -> None:
    if format not in SUFFIXES:
        raise UsageError(f"There is no format {format!r}. Choose from {', '.join(SUFFIXES)}.")


def render(document: DocumentContent, format: str, *, headers: bool = False, figure_folder: str | None = None) -> str:
    """The whole content of a file in a text format. Unless it is empty, it ends with a newline."""
    return "".join(_pieces(document, format, headers, figure_folder))


def write(
    document: DocumentContent, format: str, file: IO[bytes], *, headers: bool = False, figure_folder: str | None = None
) -> None:
    """Takes one page at a time, so a book's figures need not fit in memory."""
    if format == "pdf":
        from pagerush.export.pdf import write_pdf  # its libraries would slow every start-up

        write_pdf(document, file)
    else:
        file.writelines(piece.encode() for piece in _pieces(document, format, headers, figure_folder))


def _pieces(document: DocumentContent, format: str, headers: bool, figure_folder: str | None) -> Iterable[str]:
    check_format(format)
    if format == "pdf":
        raise UsageError("a PDF is not text; use Document.to_pdf")
    if format == "html":
        yield from map(encodable, html_pieces(document, headers))
    elif format == "json":
        yield from json_pieces(document, headers, figure_folder)
        yield "\n"
    else:
        raw = ("\n\n" * (index > 0) + page.raw for index, page in enumerate(document.pages))
        last = "\n"
        for piece in markdown_pieces(document.pages, headers, figure_folder) if format == "md" else raw:
            last = piece or last
            yield encodable(piece)
        yield "\n" * (not last.endswith("\n"))
