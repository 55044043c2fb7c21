"""A document as one HTML file, which loads and runs nothing."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from pathlib import PurePath

from pagerush.document import DocumentContent
from pagerush.export.page_html import page_html
from pagerush.verify.review import problem

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_LAYOUT = (
    "section { max-width: 50em; margin: auto; padding: 1em; } section + section { border-top: 1px solid var(--rule); }"
)


def text_style() -> str:
    return (files("pagerush.export") / "text.css").read_text(encoding="utf-8")


def html_pieces(document: DocumentContent, headers: bool = False) -> Iterator[str]:
    yield (
        '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{escape(PurePath(document.source).name)}</title>\n"
        f'<style>\n{text_style()}{_LAYOUT}\n</style>\n</head>\n<body class="text">\n'
    )
    for page in document.pages:
        cause = problem(page)
        note = f'\n<p class="problem">Page {page.number} is incomplete: {escape(cause)}</p>' if cause else ""
        yield f'<section id="page-{page.number}">\n{page_html(page, headers)}{note}\n</section>\n'
    yield "</body>\n</html>\n"
