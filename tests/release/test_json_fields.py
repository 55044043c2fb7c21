"""The JSON of the release."""

import json

from pagerush import Block, Converter, Document, PageResult
from pagerush.document import Review, Usage
from pagerush.document.blocks import Cell, Run
from pagerush.document.geometry import Rect
from pagerush.export.formats import render
from support.released import BOOK, PDF, REPLY, fields
from support.tiny import script


def facts(checkpoint):
    converter = Converter(checkpoint, devices="cpu", threads=1)
    script(converter.load().model, REPLY)
    read = converter.convert(PDF, rotate=0)
    assert json.loads(read.to_json()) == read.to_dict()
    assert read.to_dict()["format"] == 1

    # What a scripted model cannot give: a doubt, a form's field, styles, a repair, a review and a failure.
    blocks = [Block("text", None, "unsure", scores=(0.1,)), Block("key_value", None, "Name: Ada")]
    runs = (Run("text", "850", struck=True), Run("code", "x", attached=True))
    blocks.append(Block("text", (0, 0, 9, 9), runs=runs, reason="inline_formula", before="350x"))
    blocks.append(Block("table", (0, 0, 9, 9), cells=(Cell("850x", 0, 0, runs=runs),)))
    review, removed = (Review("doubtful_text", Rect(0, 0, 9, 9)),), (Block("text", (0, 0, 9, 9), "invented"),)
    pages = [
        PageResult(1, 9, 9, "ok", "", blocks, Usage(), review=review, removed=removed, label="iv"),
        PageResult(2, 0, 0, "failed", "", [], Usage(), "damaged"),
    ]
    for document in (read, converter.convert(BOOK, read="text"), Document("a.pdf", "a model", pages)):
        yield from fields(json.loads(document.to_json(figure_folder="a_figures")), "document")
    for line in render(read, "chunks").splitlines():
        yield from fields(json.loads(line), "chunk")


def test_every_field_keeps_its_name_and_type(tiny_checkpoint, lost):
    assert lost("json.txt", facts(tiny_checkpoint)) == []
