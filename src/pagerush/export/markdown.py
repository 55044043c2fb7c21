"""Pages as Markdown."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping

from pagerush.blocks import PIXELS_ONLY, Block, Run
from pagerush.document import PageContent, maths
from pagerush.export import escaping
from pagerush.export.figures import figure_links
from pagerush.export.lists import ListWriter
from pagerush.export.tables import write_table

# Renderers run or draw what a fence with one of these names holds, and would not show it as code.
_ACTIVE_LANGUAGES = frozenset({"math", "mermaid", "geojson", "topojson", "stl"})


def write_markdown(
    pages: Iterable[PageContent],
    headers: bool = False,
    figure_folder: str | None = None,
    replaced: Mapping[int, str] = {},
) -> str:
    """The pages in order, without a final newline. `replaced` has other Markdown for some blocks of a single page."""
    return "".join(markdown_pieces(pages, headers, figure_folder, replaced))


def markdown_pieces(
    pages: Iterable[PageContent], headers: bool, figure_folder: str | None, replaced: Mapping[int, str] = {}
) -> Iterator[str]:
    """Each page's Markdown, led by the line breaks that part it from the page before."""
    begun = False
    lists = ListWriter()  # shared, since Markdown would join a list to one that ended the page before
    for page in pages:
        parts, links = [], figure_links(page, figure_folder)
        for index, block in enumerate(page.blocks):
            if block.label in ("page_header", "page_footer") and not headers:
                continue
            if block.label in ("list_item", "checkbox"):
                parts.append(lists.item(block, block.pieces))
            elif text := replaced[index] if index in replaced else _block(block, links.get(index)):
                lists.end()
                parts.append("\n\n" + text)
        if unread := sorted({each.reason.replace("_", " ") for each in page.review if each.reason in PIXELS_ONLY}):
            lists.end()
            parts.append("\n\n" + _comment(f"page {page.number} needs the model ({', '.join(unread)})"))
        if not page.complete:
            lists.end()
            reason = f": {page.error}" if page.error else ""
            parts.append("\n\n" + _comment(f"page {page.number} is incomplete ({page.status}){reason}"))
        if text := "".join(parts) if begun else "".join(parts).lstrip("\n"):
            begun = True
            yield text


def _block(block: Block, link: str | None) -> str:
    match block.label:
        case "title":
            return _heading(block, 1)
        case "section_header":
            return _heading(block, min((block.level or 1) + 1, 6))
        case "code":
            return _code(block)
        case "formula":
            return _formula(block.text)
        case "table" if block.cells:
            return write_table(block.cells)
        case "picture":
            return f"{_figure(block, link)}\n\n{_paragraphs(block)}".rstrip("\n")
        case _:
            return _paragraphs(block)


def _paragraphs(block: Block) -> str:
    groups = [block.runs] if block.runs else [[Run("text", text)] for text in block.text.split("\n\n")]
    return "\n\n".join(filter(None, ("  \n".join(escaping.paragraph(runs)) for runs in groups)))


def _heading(block: Block, level: int) -> str:
    text = " ".join(escaping.inline(block.pieces))
    # Hashes at the end of a heading would be dropped as decoration.
    text = re.sub(r"(?<![^ \t])#+$", r"\\\g<0>", text)
    return text and f"{'#' * level} {text}"


def _code(block: Block) -> str:
    if not block.text.strip():
        return ""
    language = re.sub(r"[^a-z0-9+#._-]", "", (block.language or "").lower())
    fence = escaping.backticks(block.text, 3)
    return f"{fence}{'' if language in _ACTIVE_LANGUAGES else language}\n{block.text}\n{fence}"


def _formula(latex: str) -> str:
    # A leading sign would start a list. `{}` is nothing to LaTeX, and disarms every other start of a block.
    latex = re.sub(r"^([-+]) ", r"\1", maths.defuse(maths.unwrapped(latex)))
    if escaping.starts_block(latex) or latex.startswith("<"):
        latex = "{}" + latex
    return latex and f"$$\n{latex}\n$$"


def _figure(block: Block, link: str | None) -> str:
    kind = " ".join(re.findall(r"[^\W_]+", block.picture_class or ""))
    if link:
        return f"![{kind or 'figure'}]({link})"
    return _comment(f"figure: {kind}" if kind else "figure")


def _comment(text: str) -> str:
    # Without angle brackets, nothing in the text can end the comment.
    return f"<!-- {html.escape(' '.join(text.split()), quote=False)} -->"
