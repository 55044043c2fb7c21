"""A portfolio, or package, as one PDF that holds the pages of its members."""

import io
import re
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pikepdf
from pikepdf import Name

from pagerush.errors import InputError
from pagerush.pages.limits import MAX_PORTFOLIO_BYTES, MAX_PORTFOLIO_DEPTH, MAX_PORTFOLIO_MEMBERS
from pagerush.pages.source import input_error
from pagerush.pdf.optional_content import entry, listed
from pagerush.pdf.page_tree import UNREADABLE, open_pdf, saved, walk
from pagerush.pdf.survey import Sheet, Survey

_FOLDER = re.compile(r"^<\d+>")  # before the name of a member that lies in a folder
_SORTED_BY = {
    "/F": ("/F",),
    "/Desc": ("/Desc",),
    "/ModDate": ("/EF", "/F", "/Params", "/ModDate"),
    "/CreationDate": ("/EF", "/F", "/Params", "/CreationDate"),
    "/Size": ("/EF", "/F", "/Params", "/Size"),
}


@dataclass
class Allowance:
    """What is left for a portfolio and those within it."""

    size: int = MAX_PORTFOLIO_BYTES
    members: int = MAX_PORTFOLIO_MEMBERS
    depth: int = MAX_PORTFOLIO_DEPTH


def members(pdf: pikepdf.Pdf) -> list[tuple[str, Any]]:
    """Names and file specifications, in the collection's order. An ordinary PDF's attachments are no members."""
    collection, tree = entry(pdf.Root, "/Collection"), entry(pdf.Root, "/Names", "/EmbeddedFiles")
    if collection is None or not isinstance(tree, pikepdf.Dictionary):
        return []
    found = [
        (str(entry(file, "/UF") or entry(file, "/F") or _FOLDER.sub("", key)), file)
        for key, file in pikepdf.NameTree(pdf.make_indirect(tree)).items()
    ]
    ascending = listed(entry(collection, "/Sort", "/A"))
    for place, key in reversed(list(enumerate(map(str, listed(entry(collection, "/Sort", "/S")))))):
        path = _SORTED_BY.get(str(entry(collection, "/Schema", key, "/Subtype")), ("/CI", key))
        found.sort(key=lambda member: _rank(entry(member[1], *path)), reverse=ascending[place : place + 1] == [False])
    return found


def _rank(value: Any) -> tuple[float, str]:
    value = entry(value, "/D") if isinstance(value, pikepdf.Dictionary) else value
    return (float(value), "") if isinstance(value, int | Decimal) else (float("inf"), str(value or "").casefold())


def merged(
    pdf: pikepdf.Pdf,
    with_cover: bool,
    password: str | None,
    allowance: Allowance,
    survey_of: Callable[[str, bytes], Survey],
) -> Survey:
    """A member that cannot be read becomes one page with a fault. `survey_of` raises an InputError for such a one."""
    faults: dict[int, str] = {}
    is_locked = _is_locked(pdf)  # the copy then is too, as a searchable PDF is made of it
    with pikepdf.new() as whole, ExitStack() as opened:
        if with_cover:
            whole.add_pages_from(pdf)
        allowance.depth -= 1
        for name, file in members(pdf):
            first, allowance.members = len(whole.pages), allowance.members - 1
            try:
                content = _content(name, entry(file, "/EF", "/UF") or entry(file, "/EF", "/F"), allowance)
                survey = survey_of(name, content)
                member = opened.enter_context(open_pdf(io.BytesIO(survey.copy or content), password))
                whole.add_pages_from(member)
                is_locked |= _is_locked(member)
                faults |= {first + index: f"{name}: {fault}" for index, fault in survey.faults.items()}
            except (InputError, zlib.error, *UNREADABLE) as error:
                del whole.pages[first:]
                whole.add_blank_page()
                damaged = f"{name}: the PDF is damaged; save it from a viewer and convert it by itself"
                faults[first] = str(error) if isinstance(error, InputError) else damaged
        allowance.depth += 1
        sheets: dict[int, Sheet] = {}
        pages = walk(whole, sheets)[0]
        return Survey(pages, sheets, saved(whole, password if is_locked else None), is_portfolio=True, faults=faults)


def _is_locked(pdf: pikepdf.Pdf) -> bool:
    return pdf.is_encrypted and bool(pdf.encryption.user_password or not pdf.user_password_matched)


def _content(name: str, stream: Any, allowance: Allowance) -> bytes:
    remedy = "save it from a viewer and convert it by itself"
    if not isinstance(stream, pikepdf.Stream):
        raise input_error(name, "the portfolio names this file and does not hold it; get a new copy")
    if allowance.depth < 0:
        raise input_error(name, f"it lies within more than {MAX_PORTFOLIO_DEPTH} portfolios; {remedy}")
    if allowance.members < 0:
        raise input_error(name, f"the portfolio has more than {MAX_PORTFOLIO_MEMBERS:,} files; {remedy}")
    # pikepdf inflates without a bound, so the size is found first.
    content = stream.read_raw_bytes()
    for codec in listed(stream.get("/Filter")):
        if codec != Name.FlateDecode:
            break
        content = zlib.decompressobj().decompress(content, allowance.size + 1)
    if len(content) > allowance.size or len(content := stream.read_bytes()) > allowance.size:
        raise input_error(name, f"the portfolio's files pass {MAX_PORTFOLIO_BYTES // 2**20} MiB; {remedy}")
    allowance.size -= len(content)
    return content
