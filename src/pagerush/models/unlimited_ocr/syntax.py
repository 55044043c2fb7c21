"""The grounding grammar, one token at a time, for drafting and for loop recovery.

<|det|>  text  ␣[  104  , ␣  116  , ␣  851  , ␣  150  ]  <|/det|>  words ...  \\n
"""

from typing import Literal, NamedTuple

from pagerush.checkpoints import Tokenizer
from pagerush.models.base import Guess

_REPETITIVE = (b"table", b"code")
_LONGEST_LABEL = 40


class _Marks:
    """The grammar's tokens in one tokenizer."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.open, self.close, self.cell, self.cell_end, self.newline = map(
            tokenizer.token, ("<|det|>", "<|/det|>", "<td>", "</td>", "\n")
        )
        self.between = tuple(tokenizer.encode(", "))
        self.ending = (*tokenizer.encode("]"), self.close)


class GroundingSyntax(NamedTuple):
    marks: _Marks
    part: Literal["content", "label", "box", "between cells", "cell"] = "content"
    label: bytes = b""
    text: bytes = b""
    due: tuple[int, ...] = ()  # the fixed tokens that come next in a box
    box: tuple[int, ...] = ()  # the tokens of its coordinates so far
    last_box: tuple[int, ...] = ()

    @classmethod
    def start(cls, tokenizer: Tokenizer) -> "GroundingSyntax":
        return cls(_Marks(tokenizer))

    @property
    def in_markup(self) -> bool:
        return self.part not in ("content", "cell")

    @property
    def in_box(self) -> bool:
        return self.part == "box"

    @property
    def at_coordinate(self) -> bool:
        return self.part == "box" and not self.due

    @property
    def repeats_freely(self) -> bool:
        return self.label in _REPETITIVE

    @property
    def closer(self) -> int | None:
        return {"content": self.marks.newline, "cell": self.marks.cell_end}.get(self.part)

    def after(self, token: int) -> "GroundingSyntax":
        marks, data = self.marks, self.marks.tokenizer.bytes_of(token)
        if token == marks.open:
            return GroundingSyntax(marks, "label", last_box=self.box if len(self.box) == 4 else self.last_box)
        state = self._replace(text=b"", due=())
        if token == marks.close:
            return state._replace(part="between cells" if self.label == b"table" else "content")
        if self.part == "label" and len(self.label) < _LONGEST_LABEL:
            return state._replace(part="box") if b"[" in data else state._replace(label=self.label + data.strip())
        if self.part == "box":
            if self.due[:1] == (token,):
                return state._replace(due=self.due[1:])
            if data.isdigit():
                box = (*self.box[:3], token)
                return state._replace(box=box, due=marks.ending if len(box) == 4 else marks.between)
            if not data.strip(b"[], "):
                return state
        if token == marks.cell or (self.part == "between cells" and data.endswith(b'">')):
            return state._replace(part="cell")
        if token == marks.cell_end or self.part == "between cells":
            return state._replace(part="between cells")
        part: Literal["cell", "content"] = "cell" if self.part == "cell" else "content"
        return state._replace(part=part, text=b"" if token in marks.tokenizer.special else data)

    def guess(self) -> Guess | None:
        if self.due:
            return Guess(self.due[0], "box", 0.99)
        if self.part == "box" and self.last_box and len(self.box) in (0, 2):
            # Blocks of a column share their left and right edges.
            return Guess(self.last_box[len(self.box)], ("edge", len(self.box)), 0.3)
        return Guess(self.marks.open, "block", 0.8) if self.text.endswith(b"\n") else None
