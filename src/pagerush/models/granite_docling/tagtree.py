"""Reads DocTags into a tree of elements, deciding which tags are markup and which are the page's own text.

DocTags has no escaping: a page about XML yields `<code><loc_1>...<title>Hi</title></code>`. Nor is it always
well formed, since the model may be cut off or forget a closing tag. Two clues settle nearly every case. An
opening tag that locations follow is an *anchor*, and is always markup. Any other tag inside text is judged by
which closing tags lie ahead of it, before the next anchor.
"""

import re
from dataclasses import dataclass, field

from pagerush.models.granite_docling import otsl

LISTS = frozenset({"ordered_list", "unordered_list"})
TABLES = frozenset({"otsl", "table", "document_index"})
PICTURES = frozenset({"picture", "chart"})
NOTES = frozenset({"caption", "footnote"})
LOOSE = "loose"  # stands in for the element around text that has none

_GROUPS = frozenset({"group", "form", "key_value_region"})
LEAVES = NOTES | {
    *("text", "paragraph", "handwritten_text", "reference", "references", "title", "list_item"),
    *("page_header", "page_footer", "checkbox_selected", "checkbox_unselected"),
    *("code", "formula", "smiles", "key_", "value_"),
    *(f"section_header_level_{level}" for level in range(1, 7)),
}
_ELEMENTS = LEAVES | _GROUPS | LISTS | TABLES | PICTURES | {"inline"}
_HOLDS_TEXT = LEAVES | (otsl.TAGS - {"nl"}) | {LOOSE}
_PAGE_MARKS = frozenset({"doctag", "page_break"})

# Far beyond any real page. It bounds the work per tag, and the recursion of whatever walks the tree.
_MAX_DEPTH = 40

_TAG = re.compile(
    r"<(?P<slash>/?)(?:(?P<numbered>loc_|key_|value_|link_)(?P<number>[0-9]{1,9})|(?P<name>[a-z][a-z0-9_]*))>"
    r"|<_(?P<language>[^<>\s]+)_>"
    r"|<br ?/>"
)
_CUT_LOCATION = re.compile(r"<(?:l(?:o(?:c(?:_[0-9]*)?)?)?)?")


@dataclass(slots=True)
class Element:
    name: str
    number: int = 0  # of `<key_N>` and `<value_N>`
    locations: list[int] = field(default_factory=list)
    links: list[int] = field(default_factory=list)
    kind: str | None = None  # the language of code, or the class of a picture
    children: list["Element | str"] = field(default_factory=list)
    quoted: set[str] = field(default_factory=set)  # tags that were opened in its text, as text


@dataclass(slots=True)
class _Tag:
    source: str
    name: str
    closing: bool
    number: int
    text: str  # what follows, up to the next tag
    anchor: bool = False
    final: bool = False  # nothing but closing tags and space lie between it and an anchor, or the end
    ahead: frozenset[str] = frozenset()  # elements closed before the next anchor; "nl" if a table goes on


def read(raw: str) -> Element:
    """The tree of any string at all, in linear time."""
    raw = raw.replace("<|end_of_text|>", "")
    matches = list(_TAG.finditer(raw))
    starts = [match.start() for match in matches] + [len(raw)]
    tags = [_tag(match, raw[match.end() : end]) for match, end in zip(matches, starts[1:], strict=True)]
    if tags and _CUT_LOCATION.fullmatch(tags[-1].text) and tags[-1].name in _ELEMENTS | {"loc_"}:
        tags[-1].text = ""
    _look_ahead(tags)

    builder = _Builder()
    builder.add_text(raw[: starts[0]])
    for tag in tags:
        builder.add_text(tag.text if builder.take(tag) else tag.source + tag.text)
    return builder.stack[0]


def _tag(match: re.Match[str], text: str) -> _Tag:
    name = "_language" if match["language"] else match["numbered"] or match["name"] or "br"
    if match["name"] and name.endswith("_"):
        name = "unknown"  # `<loc_>` and the like, without their number
    return _Tag(match[0], name, bool(match["slash"]), int(match["number"] or 0), text)


def _look_ahead(tags: list[_Tag]) -> None:
    ahead: frozenset[str] = frozenset()
    after: _Tag | None = None
    for tag in reversed(tags):
        tag.ahead = ahead
        if not tag.text.strip():
            tag.final = after is None or after.anchor or (after.closing and after.final)
            if after and not after.closing and not tag.closing and tag.name in _ELEMENTS:
                wraps = tag.name in LISTS or tag.name in ("list_item", "group") or after.name == "inline"
                tag.anchor = after.name == "loc_" or (after.anchor and wraps)
        if tag.anchor:
            # Code goes on past its own caption, and a table past the elements inside its cells.
            ahead &= {"code", "nl"} if tag.name in NOTES else set() if tag.name in TABLES else {"nl"}
        elif tag.name in otsl.TAGS and "nl" not in ahead:
            ahead |= {"nl"}
        elif tag.closing and tag.name in _ELEMENTS and tag.name not in ahead:
            ahead |= {tag.name}
        after = tag


class _Builder:
    """The stack of open elements."""

    def __init__(self) -> None:
        self.stack = [Element("doctag")]

    @property
    def top(self) -> Element:
        return self.stack[-1]

    def add_text(self, text: str) -> None:
        if self.top.name not in _HOLDS_TEXT:
            if not text.strip():
                return
            self._push(LOOSE)
        if text.strip() or self.top.children or (text and self.top.kind):
            self.top.children.append(text)

    def take(self, tag: _Tag) -> bool:
        """Apply a tag, or return False if it is text."""
        top = self.top
        if tag.name in _PAGE_MARKS:
            if top.name in tag.ahead:
                return False
            del self.stack[1:]
            return True
        if tag.closing:
            return tag.name in _ELEMENTS and self._close(tag)
        if tag.name in otsl.TAGS:
            return self._start_cell(tag)
        if self._describe(tag):
            return True
        if tag.name not in _ELEMENTS:
            return False
        if not self._opens(tag):
            top.quoted.add(tag.name)
            return False
        while not self._fits(tag):
            self.stack.pop()
        self._push(tag.name).number = tag.number
        return True

    def _push(self, name: str) -> Element:
        del self.stack[_MAX_DEPTH:]
        element = Element(name)
        self.top.children.append(element)
        self.stack.append(element)
        return element

    def _find(self, names: frozenset[str] | set[str]) -> int:
        """The depth of the innermost open element with one of these names, or 0."""
        return next((i for i in range(len(self.stack) - 1, 0, -1) if self.stack[i].name in names), 0)

    def _describe(self, tag: _Tag) -> bool:
        """Apply a tag that says something about the current element."""
        top = self.top
        bare = not top.children and top.kind is None
        if tag.name == "loc_":
            if top.name == "doctag" or (top.children and top.name == LOOSE):
                if top.name == LOOSE:
                    self.stack.pop()
                top = self._push(LOOSE)
            if top.children:
                self.add_text(" " if tag.text else "")
            else:
                top.locations.append(tag.number)
        elif tag.name == "link_" and top.name in ("key_", "value_"):
            top.links.append(tag.number)
        elif tag.name == "br" and top.name != "code":
            self.add_text("\n")
        elif tag.name == "_language" and (top.name == "doctag" or (bare and top.name in ("code", LOOSE))):
            code = self._push("code") if top.name == "doctag" else top
            code.name, code.kind = "code", tag.source[2:-2]
        elif bare and top.name in PICTURES and self._is_picture_class(tag):
            top.kind = tag.name
        else:
            return False
        return True

    @staticmethod
    def _is_picture_class(tag: _Tag) -> bool:
        # The classes are an open set, and two of them are also the names of elements.
        known = tag.name in _ELEMENTS and tag.name not in ("table", "chart")
        return not (known or tag.anchor or tag.name == "_language")

    def _opens(self, tag: _Tag) -> bool:
        top = self.top
        if tag.anchor or top.name not in _HOLDS_TEXT:
            return True
        if top.name == "code":
            return False
        if top.name == LOOSE:
            return tag.name in tag.ahead or not top.children
        if tag.name in LISTS or tag.name == "inline":
            return not tag.text.strip() and bool(tag.ahead & {"list_item", "inline", tag.name})
        if top.locations or top.name in otsl.TAGS:
            return False
        return tag.name == top.name or top.name not in tag.ahead

    def _fits(self, tag: _Tag) -> bool:
        """Whether the tag belongs inside the current element. If not, that one was left unclosed."""
        top, name = self.top, tag.name
        if top.name == "doctag" or top.name in _GROUPS:
            return True
        if top.name in LISTS:
            last = top.children[-1] if top.children else None
            follows_prose = isinstance(last, Element) and last.name not in LISTS | {"list_item"}
            return not (name in LISTS and follows_prose)
        if top.name in PICTURES:
            return name in NOTES or name == "smiles" or (name == "otsl" and not tag.anchor)
        if top.name in TABLES or top.name == "code":
            return name in NOTES
        if top.name in otsl.TAGS:
            return "nl" in tag.ahead and name not in NOTES | TABLES | PICTURES
        if top.name == "inline":
            return name in LEAVES and (not tag.anchor or name in ("text", "code", "formula"))
        if top.name == "list_item" and name != "list_item":
            return name in LISTS or name == "inline" or not top.children
        return name == "inline" and top.name != LOOSE and not top.children

    def _start_cell(self, tag: _Tag) -> bool:
        top = self.top
        depth = self._find(TABLES | PICTURES)
        if top.name in LEAVES and (top.name in tag.ahead or not depth):
            return False
        if depth:
            del self.stack[depth + 1 :]
        else:
            if top.name == LOOSE and top.children:
                self.stack.pop()
            table = self.top if self.top.name == LOOSE else self._push("otsl")
            table.name = "otsl"
        self._push(tag.name)
        if tag.name == "nl":
            self.stack.pop()
        return True

    def _close(self, tag: _Tag) -> bool:
        top = self.top
        depth = self._find({tag.name})
        quoted = tag.name in top.quoted
        if top.name in LEAVES and top.name in tag.ahead:
            # The element has a later closing tag to end on, so this one may be text.
            if tag.name != top.name or quoted or (top.locations and tag.text.strip()):
                top.quoted.discard(tag.name)
                return False
        elif not depth and top.name in _HOLDS_TEXT:
            if quoted or top.name == "code" or (top.name != LOOSE and not tag.final):
                return False
            # Replies to the short prompts, such as `<formula>`, close an element that they never opened.
            if top.name == LOOSE and tag.name in ("code", "formula"):
                top.name = tag.name
            depth = len(self.stack) - 1
        if depth:
            del self.stack[depth:]
        return True
