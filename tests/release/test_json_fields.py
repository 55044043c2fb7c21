"""The JSON of the release."""

import json

from pagerush import Block, Converter, Document, PageResult
from pagerush.document import Usage
from support.released import PDF, REPLY, fields
from support.tiny import script


def facts(checkpoint):
    converter = Converter(checkpoint, devices="cpu", threads=1)
    script(converter.load().model, REPLY)
    read = converter.convert(PDF, rotate=0)
    assert json.loads(read.to_json()) == read.to_dict()
    assert read.to_dict()["format"] == 1

    # What a scripted model cannot give: a doubt, a form's field and a failure.
    blocks = [Block("text", None, "unsure", scores=(0.1,)), Block("key_value", None, "Name: Ada")]
    pages = [PageResult(1, 9, 9, "ok", "", blocks, Usage()), PageResult(2, 0, 0, "failed", "", [], Usage(), "damaged")]
    for document in (read, Document("a.pdf", "a model", pages)):
        yield from fields(json.loads(document.to_json(figure_folder="a_figures")), "document")


def test_every_field_keeps_its_name_and_type(tiny_checkpoint, lost):
    assert lost("json.txt", facts(tiny_checkpoint)) == []
