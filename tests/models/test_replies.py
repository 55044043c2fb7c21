"""What each family writes, through `pagerush.parse`. The replies are made up, in the forms of public transcripts."""

import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pagerush
from pagerush import Document, ModelError, UsageError
from pagerush.document.blocks import spelt
from pagerush.regions import Region, assemble

MARKDOWN_MODELS = ("glm-ocr", "mogan-ocr")


def markdown(raw, model="glm-ocr"):
    return pagerush.parse(raw, model).markdown


def contents(raw, model="mogan-ocr"):
    return [(block.read_as, block.text) for block in pagerush.parse(raw, model).blocks]


def grounded(label, text="", box=(100, 200, 900, 300)):
    return f"<|det|>{label} {list(box)}<|/det|>{text}\n"


def test_a_reply_becomes_a_page():
    raw = grounded("title", "Tides", (0, 0, 999, 333)) + grounded("page_number", "12", (480, 950, 520, 970))
    page = pagerush.parse(raw, model="unlimited-ocr", width=600, height=900, number=3)
    assert isinstance(page, pagerush.PageResult)
    assert (page.number, page.label, page.status, page.raw, page.review) == (3, "12", "ok", raw, ())
    assert (page.markdown, page.blocks[0].box) == ("## Tides\n\n12", (0, 0, 600, 300))


def test_the_default_is_doctags_with_boxes_in_thousandths():
    page = pagerush.parse("<doctag><text><loc_0><loc_50><loc_250><loc_500>Neap</text></doctag><|end_of_text|>")
    assert [(block.text, block.box) for block in page.blocks] == [("Neap", (0, 100, 500, 1000))]


def test_an_alias_or_its_id_needs_neither_the_hub_nor_the_converter():
    code = (
        "import sys, pagerush\n"
        "from pagerush.models import ALIASES\n"
        "print({pagerush.parse('Neap', name).markdown for name in (*ALIASES, *ALIASES.values())})\n"
        "print({'huggingface_hub', 'torch', 'pagerush.conversion'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["{'Neap'}", "set()"]


def test_a_folder_needs_only_its_config(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "qwen3_5"}')
    assert markdown("# Tides", tmp_path) == "# Tides"


def test_a_reply_that_was_cut_off_or_is_empty_is_marked():
    cut, empty = pagerush.parse("The tide", "glm-ocr", finish_reason="length"), pagerush.parse("", "glm-ocr")
    assert not cut.complete and cut.markdown == "The tide\n\n<!-- page 1 is incomplete (truncated) -->"
    assert [each.reason for each in (*cut.review, *empty.review)] == ["incomplete", "no_text"]


def test_wrong_arguments_are_named():
    with pytest.raises(UsageError, match="raw must be the text of a reply, not NoneType"):
        pagerush.parse(None)
    with pytest.raises(UsageError, match="width must be"):
        pagerush.parse("a", width=0)
    with pytest.raises(ModelError, match="no such model"):
        pagerush.parse("a", "tesseract")


@pytest.mark.parametrize(
    ("model", "raw"),
    [
        ("mogan-ocr", "Neap<|im_end|>\n"),
        ("mogan-ocr", "<think>\nA chart.\n</think>\n\nNeap"),
        ("mogan-ocr", "A chart.\n</think>\n\nNeap"),
        ("glm-ocr", "Neap<|user|>"),
        ("glm-ocr", "```markdown\r\nNeap\r\n```"),
        ("unlimited-ocr", grounded("text", "Neap") + "<｜end▁of▁sentence｜>"),
    ],
)
def test_what_a_server_leaves_around_a_reply_is_dropped(model, raw):
    assert markdown(raw, model) == "Neap"


def test_a_page_about_reasoning_tags_keeps_them():
    raw = "The format:\n\n```\n<think>\n</think>\n\nanswer\n```"
    assert markdown(raw, "mogan-ocr") == raw


def test_parsed_pages_make_a_document():
    replies = ["Sular sabaha karşı çekildi, kıyı yavaş yavaş açıldı ve bütün", "kayıklar karada kaldı."]
    pages = [pagerush.parse(raw, "mogan-ocr", number=number) for number, raw in enumerate(replies, 1)]
    assert Document("a.pdf", "mogan-ocr", pages).markdown == " ".join(replies)


def test_headers_and_footers_are_proposed_and_a_figure_is_a_picture():
    page = pagerush.parse(
        "<header>Kıyı Dergisi</header>\n\nDeniz.\n\n<figure/>\n\n<footer>41</footer>", "mogan-ocr", number=41
    )
    assert [block.read_as for block in page.blocks] == ["page_header", "text", "picture", "page_footer"]
    assert (page.markdown, page.label) == ("Kıyı Dergisi\n\nDeniz.\n\n<!-- figure -->", "41")


PICTURE = ("picture", "")


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("<header>\nA\n\nB\n</header>\nC", [("page_header", "A"), ("page_header", "B"), ("text", "C")]),
        ("<header>A</header><footer>- 4 -</footer>", [("page_header", "A"), ("page_footer", "- 4 -")]),
        ("A <footer>4</footer>", [("text", "A"), ("page_footer", "4")]),
        ("<header>A\n\nB\n\n<footer>4", [("page_header", "A"), ("text", "B"), ("page_footer", "4")]),
        ("<header></header>\nA", [("text", "A")]),
        ("<header><figure/> A</header>", [PICTURE, ("page_header", "A")]),
        ("<header>\n# A\n<table><tr><td>7</td></tr></table>\n</header>", [("title", "A"), ("table", "7")]),
        ("A <figure /> B", [("text", "A"), PICTURE, ("text", "B")]),
        ("<figure>\n<figcaption>\nŞekil 1\n</figcaption>\n</figure>", [PICTURE, ("caption", "Şekil 1")]),
        ('<figure><img src="a.png"></figure>\n<img src="b.png">', [PICTURE, PICTURE]),
        ("<figure>\nA</figure>", [PICTURE, ("text", "A")]),
        ("<table><tr><td><figure/></td><td>A</td></tr></table>", [("table", "\tA")]),
    ],
)
def test_the_forms_of_those_tags(raw, expected):
    assert contents(raw) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Put it between <header> and </header> as usual.",
        "<header> starts the page.",
        "<figure> holds a picture, and </figure> ends it.",
        "A <table> has rows, and <sup> raises text.",
        "The <br> tag and the <b> tag.",
    ],
)
def test_a_page_that_speaks_of_tags_keeps_them(text):
    assert contents(f"{text}\n\nMore.") == [("text", text), ("text", "More.")]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("H<sub>2</sub>O ve 4 m<sup>2</sup>", "H$_{2}$O ve 4 m$^{2}$"),
        ("SO<sub>4</sub><sup>2-</sup>", "SO$_{4}{}^{2-}$"),
        ("ölçüldü.<sup>3,4</sup>Sonra Kaya<sup>5</sup>ise", "ölçüldü.$^{3,4}$ Sonra Kaya$^{5}$ ise"),
        ("bir <sup>14</sup>C örneği, W/m<sup>2</sup>K", "bir $^{14}$C örneği, W/m$^{2}$K"),
        ("a<sup>#</sup> b<sub>x_1</sub> c<sup>5%</sup>", r"a$^{\#}$ b$_{x\_1}$ c$^{5\%}$"),
        ("a<sup>*</sup> b<sup>*</sup>", "a$^{*}$ b$^{*}$"),
        ("V<sub>en çok</sub>", r"V$_{\text{en çok}}$"),
        (r"e<sup>$\pi$</sup> $x$<sup>2</sup>", r"e$^{\pi}$ $x$ $^{2}$"),
        ("# Alan<sup>1</sup>", "# Alan$^{1}$"),
        ("| m<sup>2</sup> |\n|---|\n| 1<br>2 |", "| m$^{2}$ |\n| --- |\n| 1<br>2 |"),
        ("<table><tr><td>m<sup>2</sup></td><td>a<sub>open</td></tr></table>", "| m$^{2}$ | aopen |\n| --- | --- |"),
        ("<b>Ad</b>: <i>Ece</i><br><u>Kaya</u>", "**Ad**: *Ece*  \nKaya"),
        ("- [x] Evet\n- [ ] Hayır", "- [x] Evet\n- [ ] Hayır"),
        ("•Bir\n· İki", "- Bir\n- İki"),
    ],
)
def test_scripts_and_other_marks(raw, expected):
    assert markdown(raw, "mogan-ocr") == expected


@pytest.mark.parametrize("model", MARKDOWN_MODELS)
@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("of depth $ d $ , where $ p > 0 $ holds", "of depth $d$, where $p > 0$ holds"),
        (r"10$\mu$m and 5$ \times $10", r"10$\mu$m and 5$\times$10"),
        ("the $n$th and the $ k $ -th", "the $n$th and the $k$-th"),
        ("$ 2 m + 1 $ or $ 7 $ or $ ax + by $ or $ABC$", "$2 m + 1$ or $7$ or $ax + by$ or $ABC$"),
        ("$ y= $ $ (a,b) $ and $ f(x)=sin x, $ so", "$y=$ $(a,b)$ and $f(x)=sin x,$ so"),
        (r"$ \alpha$ and $\beta $", r"$\alpha$ and $\beta$"),
        ("H$_2$O, as shown. $ ^{4} $", "H$_{2}$O, as shown. $^{4}$"),
        ("厚度$ t $为", "厚度$t$为"),
        ("$ a*b $ and $ c*d $ in **bold $ e $**", "$a*b$ and $c*d$ in **bold $e$**"),
        ("It costs $5 when $ n > 2 $ and $6 otherwise", r"It costs \$5 when $n > 2$ and \$6 otherwise"),
        ("by Lemma 3 $ p > 0 $", "by Lemma 3 $p > 0$"),
        ("so $$x^2$$ grows", "so $x^2$ grows"),
        ("## On $ L $ spaces", "## On $L$ spaces"),
        ("| $|x|$ | $ y $ |\n|---|---|", "| $\\|x\\|$ | $y$ |\n| --- | --- |"),
        ("<table><tr><td>$ a &lt; b $</td></tr></table>", "| $a < b$ |\n| --- |"),
        (r"\$5 and \$6, name: \_\_\_", r"\$5 and \$6, name: ___"),
    ],
)
def test_inline_maths(model, raw, expected):
    assert markdown(raw, model) == expected


@pytest.mark.parametrize("model", [*MARKDOWN_MODELS, "unlimited-ocr"])
@pytest.mark.parametrize(
    "text",
    [
        "$5 and $6",
        "$ 5 and $ 6",
        "$ 5 + $ 6 = $ 11",
        "$5-$10, or $5/$6",
        "5 $ + 6 $",
        "de 5 $ a 10 $ par jour",
        "Total $ 1,200 $ (300) $ - $ 45",
        "US$ 5 or A$ 7",
        "in $ or in $ per unit",
        "Price ($) and tax ($)",
        "价格$5，运费$6",
        "$HOME/$USER and $A$1",
        r"Pay $5, see C:\Users, or $6",
        "in $ or $ per unit",
        "Rated $$ or $$$ by guests",
        "$$ Moderate",
    ],
)
def test_prices_stay_text(model, text):
    page = pagerush.parse(grounded("text", text) if model == "unlimited-ocr" else text, model)
    assert [(block.label, block.text, block.runs) for block in page.blocks] == [("text", text, ())]
    assert page.markdown.replace("\\$", "$") == text and "$" not in page.markdown.replace("\\$", "")


def test_prices_in_a_table_keep_their_cells():
    [table] = pagerush.parse("| A $ | B $ |\n|---|---|\n| $ 5 | $ 6 |", "glm-ocr").blocks
    assert [cell.text for cell in table.cells] == ["A $", "B $", "$ 5", "$ 6"]


@pytest.mark.parametrize(
    "raw",
    [
        "Set `<port>` in `a_b.xml`.",
        "Both `<table><tr>` and `<figure/>` and `<sup>2</sup>` are tags.\n\nMore.",
        "Print `$a` and `$b`, or `$ x $`, or `$$`.",
        "运行`make`命令",
        "Two `Node`s and `` a`b ``.",
    ],
)
def test_inline_code(raw):
    assert markdown(raw) == raw


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (r"$$a = b \quad (2)$$", [("formula", r"a = b \quad (2)")]),
        ("$$\na = b\n$$ (2)\n\nNext", [("formula", "a = b"), ("text", "(2)"), ("text", "Next")]),
        ("\\[ a \\] (2.1)", [("formula", "a"), ("text", "(2.1)")]),
        (
            "Thus $$\na = b\n$$\nholds.\n\n# Next",
            [("text", "Thus"), ("formula", "a = b"), ("text", "holds."), ("title", "Next")],
        ),
        ("$$\na \\\\[2pt]\n- b\n$$\n$$c$$", [("formula", "a \\\\[2pt]\n- b"), ("formula", "c")]),
        ("A\n\n$$\n\\frac {a", [("text", "A"), ("formula", "\\frac {a")]),
        ("Price: $$\n\nGood food.\n\n$$\nx\n$$", [("text", "Price: $$"), ("text", "Good food."), ("formula", "x")]),
    ],
)
def test_display_maths(raw, expected):
    assert contents(raw, "glm-ocr") == expected


def test_a_table_with_merged_cells_and_bare_signs():
    raw = (
        '<table class="wide">\n<thead>\n<tr><th rowspan="2"></th><th colspan="2">Kış</th></tr>\n'
        "<tr><th>$ \\bar{x} $</th><th>p</th></tr>\n</thead>\n<tbody>\n"
        "<tr><td><ul><li>a</li><li>b</li></ul></td><td>>0.9</td><td><0.01</td></tr>\n</tbody>\n</table>"
    )
    assert markdown(raw, "mogan-ocr").splitlines()[1:-1] == [
        '<tr><th rowspan="2"></th><th colspan="2">Kış</th></tr>',
        "<tr><th>$\\bar{x}$</th><th>p</th></tr>",
        "<tr><td>a<br>b</td><td>&gt;0.9</td><td>&lt;0.01</td></tr>",
    ]


@pytest.mark.parametrize(
    ("label", "raw", "expected"),
    [
        ("paragraph_title", "- Results", "## Results"),
        ("paragraph_title", "* 2.1 Results", "### 2.1 Results"),
        ("paragraph_title", "- $ L $ spaces", "## $L$ spaces"),
        ("doc_title", "- Tides", "# Tides"),
        ("paragraph_title", "- 4 -", "## - 4 -"),
        ("footnote", "* p < 0.05", r"\* p < 0.05"),
        ("display_formula", r"\( a + b \)", "$$\na + b\n$$"),
    ],
)
def test_a_region_takes_the_detectors_label(label, raw, expected):
    page = pagerush.parse(raw, "glm-ocr")
    page.blocks[:] = assemble([(Region(label, (0, 400, 500, 450)), page.blocks)], 1000)
    assert page.markdown == expected


def test_the_placeholder_for_no_text_is_dropped():
    table = "<table><tr><td>[Non-Text]</td><td>7</td></tr></table>"
    raw = "".join(grounded(label, "[Non-Text]") for label in ("text", "header", "title", "code", "equation", "image"))
    raw += grounded("text", "[non-text]") + grounded("text", "Ebb [Non-Text]") + grounded("table", table)
    raw += grounded("text", "a [non-text] node")
    assert contents(raw, "unlimited-ocr") == [PICTURE, ("text", "Ebb"), ("table", "\t7"), ("text", "a [non-text] node")]


@pytest.mark.parametrize(
    ("label", "text", "expected"),
    [
        ("text", r"the \( i \)-th row", "the $i$-th row"),
        ("text", r"the  \( i \) -th of  \( n \)  - or so", "the $i$-th of $n$ - or so"),
        ("text", r"10\( \mu \)m, \( f \)'s and \( a \)\( b \)", r"10$\mu$m, $f$'s and $a$ $b$"),
        ("title", r"\( k \)-means", "## $k$-means"),
        ("image_caption", r"CO\( _{2} \) per m<sup>3</sup>", "CO$_{2}$ per m$^{3}$"),
        ("table", r"<table><tr><td>5\( \times \)10</td></tr></table>", "| 5$\\times$10 |\n| --- |"),
        ("text", "a `b` and $ c $", r"a \`b\` and \$ c \$"),
    ],
)
def test_maths_keeps_its_place_among_the_words(label, text, expected):
    assert markdown(grounded(label, text), "unlimited-ocr") == expected


def test_a_reply_without_its_special_tokens_keeps_its_boxes_and_marks_its_tables():
    raw = "title [0, 0, 999, 100]Tides\ntable [0, 100, 999, 999]<table>HighLow</table>"
    page = pagerush.parse(raw, "unlimited-ocr", width=999, height=999)
    assert (page.blocks[0].label, page.blocks[0].box) == ("section_header", (0, 0, 999, 100))
    assert [(each.reason, each.box) for each in page.review] == [("lost_table", (0, 100, 999, 999))]
    assert "HighLow" in page.markdown


MARKS = (
    "<header> </header> <figure/> <figure> </figure> <sup> </sup> <b> </b> <br> <table> <td> </table> &lt; "
    "$ $$ \\( \\) \\[ \\] \\$ ^ { } ` `` * ** [ ](https://a.org) | - 5 q q \ufde0 \ufde1"
)


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*MARKS.split(), " ", " ", "\n", "\n\n"]), max_size=16))
def test_any_reply_keeps_its_letters(pieces):
    raw = "".join(pieces)
    for page in (pagerush.parse(raw, "glm-ocr"), pagerush.parse(grounded("text", raw), "unlimited-ocr")):
        assert Document("a.png", "", [page]).to_markdown(headers=True).count("q") == raw.count("q")
        assert all(spelt(block.runs).split() == block.text.split() for block in page.blocks if block.runs)


@pytest.mark.parametrize(
    "unit", ["<header>", "```md\n", "<figure>\n", "<sup>", "<b>", "$ ", "$$ a ", "\\[ ", "\\( ", "`a ", "$x$ "]
)
def test_a_loop_is_read_in_time(unit):
    start = time.process_time()
    pagerush.parse(unit * 8000, "glm-ocr")
    assert time.process_time() - start < 5  # seconds; a pattern that backtracks takes minutes
