"""How many pages a PDF holds. pdfium takes the word of the tree's /Count, and so loses pages or invents them."""

import io
from bisect import bisect
from collections.abc import Callable
from contextlib import suppress
from typing import IO, BinaryIO, NamedTuple, cast

import pikepdf


class PageTree(NamedTuple):
    pages: int
    mended: bytes | None = None  # a copy of the file, if pdfium cannot reach those pages in the file itself


def count_pages(stream: IO[bytes], password: str | None, claimed: int, has_page: Callable[[int], bool]) -> PageTree:
    """`has_page` says whether pdfium finds one at an index below `claimed`."""
    stream.seek(0)
    with (
        suppress(pikepdf.PdfError, pikepdf.PasswordError, AttributeError, ValueError),
        pikepdf.open(cast(BinaryIO, stream), password=password or "", inherit_page_attributes=False) as pdf,
    ):
        found, pruned = _walk(pdf.Root.Pages)
        if found > claimed or pruned:
            pdf.Root.Pages.Count = found
            pdf.save(copy := io.BytesIO(), compress_streams=False, fix_metadata_version=False)
            return PageTree(found, copy.getvalue())
        # The two libraries may rebuild a damaged file differently, and pdfium's pages are the ones that are read.
        if found == claimed or not has_page(found):
            return PageTree(found)
    if has_page(claimed - 1):
        return PageTree(claimed)
    # The first page that is missing counts, so that reading it reports the loss.
    return PageTree(1 + bisect(range(claimed), False, key=lambda index: not has_page(index)))


def _walk(root: pikepdf.Object) -> tuple[int, bool]:
    """The leaves, damaged ones included, and whether a branch that comes a second time has been cut off."""
    if not _is_branch(root):
        return 1, False
    leaves, pruned, seen, pending = 0, False, {root.objgen}, [root]
    while pending:
        node, kept = pending.pop(), []
        for kid in node.Kids:
            if not _is_branch(kid):
                leaves += 1
            elif kid.is_indirect and kid.objgen in seen:
                continue
            else:
                seen.add(kid.objgen)
                pending.append(kid)
            kept.append(kid)
        if len(kept) < len(node.Kids):
            node.Kids, pruned = pikepdf.Array(kept), True
    return leaves, pruned


def _is_branch(node: object) -> bool:
    return isinstance(node, pikepdf.Dictionary) and isinstance(node.get("/Kids"), pikepdf.Array)
