"""The number that is printed on a page."""

import pytest
from pikepdf import Dictionary, Name

from pagerush import Converter
from pagerush.document.blocks import Block
from pagerush.structure.page_labels import page_label
from support.pdfs import lines, pdf, read, text

BODY = lines(72, 300, ["The ferry leaves the north pier on the hour and calls at both islands."] * 3, 10)


@pytest.fixture(scope="module")
def unlabelled():
    return read(pdf(BODY))


@pytest.mark.parametrize(
    ("margins", "label"),
    [
        (["12"], "12"),
        (["- xiv -"], "xiv"),
        (["Annual report 2024", "Page 3 of 9"], "3"),
        (["Chapter 2: Routes 41"], "41"),
        (["42 | Routes"], "42"),
        (["3 Routes", "A-7"], "A-7"),
        (["第 5 页 共 9 页"], "5"),
        (["Annual report 2024"], None),
        (["Chapter 3"], None),
        (["Release 4.6.2"], None),
    ],
)
def test_from_the_margins(unlabelled, margins, label):
    assert page_label([Block("page_footer", None, each) for each in margins], unlabelled) == label


def test_a_number_that_the_model_passed_over():
    assert page_label([], read(pdf(BODY + text(300, 750, "17", 10)))) == "17"
    assert page_label([], read(pdf(BODY + text(72, 750, "Deck 17", 10)))) is None


@pytest.mark.parametrize(
    ("style", "printed", "label"),
    [
        ({"S": Name.r, "St": 4}, "", "iv"),
        ({"S": Name.D, "P": "B-", "St": 4}, "4", "B-4"),
        ({"S": Name.D}, "245", "245"),
        ({"P": "scan0001.tif"}, "", None),
    ],
)
def test_the_files_label_counts_where_it_is_sound(tmp_path, style, printed, label):
    def edit(document):
        document.Root.PageLabels = Dictionary(Nums=[0, Dictionary(**style)])

    (tmp_path / "a.pdf").write_bytes(pdf(BODY + text(300, 750, printed, 10), edit=edit))
    [page] = Converter().convert(tmp_path / "a.pdf", read="text").to_dict()["pages"]
    assert page["label"] == label
    assert not any("lines" in block for block in page["blocks"])
