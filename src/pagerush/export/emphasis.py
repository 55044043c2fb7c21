"""Links and emphasis in Markdown. Where CommonMark's flanking rules would not honour a mark, its HTML tag stands."""

import html
import re
import string
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from pagerush.document import maths
from pagerush.document.blocks import Run
from pagerush.export.nesting import TAGS, Group, Leaf

_MARKS = {"struck": "~~", "bold": "**", "italic": "*"}
_EMAIL = re.compile(r"[\w.+-]+@[A-Za-z0-9]+(?:[.-][A-Za-z0-9]+)*", re.ASCII)
_ENTITY = re.compile(r"&(?=#?[0-9A-Za-z]+;)")
_PAIRED_BRACKETS = re.compile(r"[^()]*(?:\([^()]*\)[^()]*)*")


def marked_up(
    nodes: Sequence[Leaf | Group], content: Callable[[Run], str], before: str = " ", after: str = " ", depth: int = 0
) -> str:
    """`content` escapes a run. `before` and `after` are the characters on either side, within `depth` other styles."""
    text, closed = "", False
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        text += node.space
        if isinstance(node, Leaf):
            text, closed = text + content(node.run), False
        elif node.style == "link":
            # After an exclamation mark it would be an image.
            text, closed = re.sub(r"!\Z", r"\\!", text) + _link(node, content, depth), False
        else:
            ends = text[-1:] or before, _first(following, content) if following else after
            marked = None if closed and not node.space else _marked(node, content, *ends, depth)
            text, closed = text + (marked or _tagged(node, content, depth)), bool(marked)
    return text


def _first(node: Leaf | Group, content: Callable[[Run], str]) -> str:
    return node.space or (content(node.run)[0] if isinstance(node, Leaf) else "<")


def _marked(group: Group, content: Callable[[Run], str], before: str, after: str, depth: int) -> str | None:
    mark = _MARKS[group.style]
    # Asterisks that touch are one delimiter, whose neighbours are those of the outer ones.
    ends = ("~", "~") if mark == "~~" else (before, after)
    inside = marked_up(group.children, content, *ends, depth + 1)
    words = inside.strip(mark[0])
    # Around signs alone, marks could make a rule.
    if not (any(map(str.isalnum, words)) and _flanks(before, words[0]) and _flanks(after, words[-1])):
        return None
    # Within another style, an opening mark that could also close would end that one.
    only_opens = before in " \n" or (_is_sign(before) and words[0].isalnum())
    return mark + inside + mark if only_opens or not depth else None


def _flanks(outer: str, inner: str) -> bool:
    return inner.isalnum() or outer in " \n" or _is_sign(outer)


def _is_sign(character: str) -> bool:
    """Punctuation, to every version of CommonMark."""
    return character in string.punctuation or unicodedata.category(character).startswith("P")


def _tagged(group: Group, content: Callable[[Run], str], depth: int) -> str:
    tag = TAGS[group.style]
    target = f' href="{html.escape(group.link)}"' if group.style == "link" else ""
    words = marked_up(group.children, content, ">", "<", depth + 1)
    if target:  # within a tag, GitHub would link an address again, with its backslashes
        words = re.sub(r"(?<=\w)(?=://)|(?<=\bwww)(?=\.)", r"\\", words) if "`" not in words else words
    return f"<{tag}{target}>{words}</{tag}>"


def _link(group: Group, content: Callable[[Run], str], depth: int) -> str:
    runs = list(_runs(group))
    # An address that is broken over lines may have gained a space.
    if all(isinstance(each, Leaf) and each.run.kind == "text" for each in group.children):
        address = "".join("".join(run.text for run in runs).split())
        if group.link == address and address[0] != "#" and not _ENTITY.search(address):
            return f"<{address}>"
        if group.link == f"mailto:{address}" and _EMAIL.fullmatch(address):
            return f"<{address}>"
    # Brackets in code and in maths cannot be escaped.
    if any(re.search(r"[\[\]]", run.text) and (run.kind != "text" or maths.in_run(run)) for run in runs):
        return _tagged(group, content, depth)
    words = marked_up(group.children, content, "[", "]", depth + 1)
    target = _ENTITY.sub("&amp;", group.link).replace("$", "%24")  # two dollar signs would be maths
    if not _PAIRED_BRACKETS.fullmatch(target):
        target = target.replace("(", "%28").replace(")", "%29")
    return "[" + "\\" * words.startswith("^") + f"{words}]({target})"  # a caret would make it a footnote's mark


def _runs(group: Group) -> Iterator[Run]:
    for child in group.children:
        yield from [child.run] if isinstance(child, Leaf) else _runs(child)
