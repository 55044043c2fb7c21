"""The page of tests/store/stored-format-1.json, which has every field of that format."""

from pagerush.document import Comparison, Difference, Usage
from pagerush.document.blocks import Block, Cell, Run
from pagerush.export.results import PageResult

PAGE = PageResult(
    number=7,
    width=1224,
    height=1584,
    status="truncated",
    raw="<doctag>Arılar",
    blocks=[
        Block("section_header", (1, 2, 3, 4), "Arılar uçar", level=2, scores=(0.5, 1.0)),
        Block("list_item", None, "a x", depth=1, number=3, runs=(Run("text", "a"), Run("formula", "x"))),
        Block("table", (5, 6, 7, 8), "b", cells=(Cell("b", 0, 1, 2, 3, "column"),)),
        Block("picture", picture_class="logo"),
        Block("code", None, "c", language="C", parent=3),
        Block("checkbox", checked=True),
    ],
    usage=Usage(877, 24, 9, 3.1),
    error="cut off",
    dpi=144.0,
    figures={3: b"\x89PNG"},
    loops_recovered=1,
    rotation=90,
    comparison=Comparison(0.75, (Difference("uçar", "ucar", 0, 7),), ("left out",)),
)
