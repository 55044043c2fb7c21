"""Runs with a style, as a renderer shows them."""

from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pagerush import Document, PageResult
from pagerush.blocks import Block, Cell, Run
from pagerush.document import Usage

PRICE = (Run("text", "Rent is"), Run("text", "850", struck=True), Run("text", "910"))
TAGS = {"s": "struck", "del": "struck", "strong": "bold", "em": "italic"}


def document(*blocks):
    return Document("a", "m", [PageResult(1, 1, 1, "ok", "", list(blocks), Usage())])


def test_struck_words_are_marked_wherever_they_stand():
    cell = Cell("Rent is 850 910", 0, 0, runs=PRICE)
    blocks = Block("text", runs=PRICE), Block("list_item", runs=PRICE[1:]), Block("table", cells=(cell,))
    assert document(*blocks).markdown == "Rent is ~~850~~ 910\n\n- ~~850~~ 910\n\n| Rent is ~~850~~ 910 |\n| --- |"
    assert document(*blocks).to_html().count("<del>850</del> 910") == 3
    spanning = Block("table", cells=(Cell(cell.text, 0, 0, colspan=2, runs=PRICE),))
    assert "Rent is <del>850</del> 910" in document(spanning).markdown


class Shown(HTMLParser):
    """Each character that is no space, with its styles."""

    def __init__(self, markdown):
        super().__init__()
        self.open, self.characters = [], []
        self.feed(MarkdownIt("commonmark").enable("strikethrough").render(markdown))

    def handle_starttag(self, tag, attributes):
        self.open.append(TAGS.get(tag, tag))

    def handle_endtag(self, tag):
        self.open.pop()

    def handle_data(self, data):
        self.characters += [(each, set(self.open) - {"p"}) for each in data if not each.isspace()]


RUNS = st.builds(
    Run,
    st.just("text"),
    st.text("a1 ,.(*~_<!\\&;", min_size=1, max_size=4),
    bold=st.booleans(),
    italic=st.booleans(),
    struck=st.booleans(),
    link=st.none(),
    attached=st.booleans(),
)


@given(st.lists(RUNS, min_size=1, max_size=4))
def test_text_stays_text_in_its_own_style(runs):
    styles = [{name for name in ("bold", "italic", "struck") if getattr(run, name)} for run in runs]
    expected = [(each, own) for run, own in zip(runs, styles, strict=True) for each in run.text if each != " "]
    assert Shown(document(Block("text", runs=tuple(runs))).markdown).characters == expected
