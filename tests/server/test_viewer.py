"""The viewer, in Chromium."""

import shutil

import pikepdf
import pytest

from support import pdfs
from support.harness import Hold, png
from support.samples import first_page, pdf
from support.scripted import INK, ONE_PAGE, REPLY, page
from support.tiny import noise

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)

HOSTILE = "<script>alert(1)</script> <img src=x onerror=alert(2)> **bold** [a](b)"


def element(name, top, text):
    return f"<{name}><loc_10><loc_{top}><loc_400><loc_{top + 90}>{text}</{name}>"


RICH = page(
    element("text", 0, HOSTILE),
    element("otsl", 100, "<fcel>Hives<fcel>12<nl>"),
    element("formula", 200, r"\frac{a}{b}"),
)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        # No name resolves, so the page is shown to need no network and the browser calls nobody.
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        yield driver.chromium.launch(executable_path=program, args=arguments)


@pytest.fixture
def view(browser, serve):
    """Opens the viewer of a new server and gives it a file. Anything untoward in the browser fails the test."""
    tab, untoward = browser.new_page(), []
    tab.on("pageerror", untoward.append)
    tab.on("dialog", untoward.append)
    tab.on("filechooser", lambda chooser: None)  # listening starts too late if it starts with the key press

    def view(reply, data, name="a.pdf", **config):
        url = serve(reply, **config).url
        tab.on("request", lambda sent: sent.url.startswith((url, "data:", "blob:")) or untoward.append(sent.url))
        tab.goto(url)
        tab.keyboard.press("Tab")
        with tab.expect_file_chooser() as chooser:
            tab.keyboard.press("Enter")
        chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})
        return tab

    yield view
    tab.close()
    assert not untoward


def finished(tab):
    expect(tab.locator("#downloads")).to_be_visible()
    return tab


def test_text_is_text_and_tables_and_formulas_render(view):
    tab = finished(view(RICH, png(), "<b>x.png"))
    expect(tab.locator('.text [data-block="0"]')).to_have_text(HOSTILE)
    expect(tab.locator("#status")).to_have_text("<b>x.png: 1 page done")
    assert tab.locator("main script, .text img, .text a, .text strong, #status b").count() == 0
    assert tab.locator(".text table").inner_text().split() == ["Hives", "12"]
    above, below = (part.bounding_box() for part in tab.locator(".text mfrac > *").all())
    assert above["y"] + above["height"] <= below["y"]


def test_text_streams_in_beside_the_page(view, model):
    reply = page(element("text", 0, "Sphinx of black quartz"), element("text", 100, "judge my vow"))
    hold = Hold(model, reply, at=len(model.tokenizer.encode(reply.partition("judge")[0])))
    tab = view(hold, ONE_PAGE, draft="none")
    expect(tab.locator(".text")).to_contain_text("Sphinx of black quartz")
    expect(tab.locator(".sheet img")).to_be_visible()
    expect(tab.locator("h2.caption")).to_have_text("Page 1: reading…")
    hold.release()
    expect(finished(tab).locator(".text")).to_contain_text("judge my vow")


def test_a_box_and_its_text_are_linked_by_mouse_and_by_keyboard(view):
    tab = finished(view(RICH, png()))

    def linked():
        return [each.get_attribute("data-block") for each in tab.locator(".linked").all()]

    tab.locator('.boxes [data-block="1"]').hover()
    assert linked() == ["1", "1"]
    tab.mouse.move(0, 0)
    tab.locator("#downloads button").last.focus()
    for key, block in [("Tab", "0"), ("ArrowDown", "1"), ("ArrowDown", "2"), ("ArrowUp", "1")]:
        tab.keyboard.press(key)
        assert linked() == [block, block]


def test_words_that_differ_from_the_layer_are_marked(view):
    # A sound layer would correct them.
    scan = pdfs.image(0, 0, 200, 100, noise(400, 200)) + pdfs.text(9, 50, "The sum is 1,850 in all", mode=3)
    tab = finished(view(page(element("text", 0, "The sum is 1,350 in all")), pdfs.pdf(scan, size=(200, 100))))
    mark = tab.locator(".text mark.differs")
    assert (mark.inner_text(), mark.get_attribute("title")) == ("1,350", "The text layer has: 1,850")
    expect(tab.locator("#status")).not_to_contain_text("to look at")


def test_a_dropped_file_and_every_download(view):
    tab = finished(view(REPLY, ONE_PAGE))
    script = (
        "bytes => { const t = new DataTransfer(); t.items.add(new File([new Uint8Array(bytes)], 'b.png')); return t }"
    )
    tab.dispatch_event("body", "drop", {"dataTransfer": tab.evaluate_handle(script, list(png()))})
    expect(tab.locator("#status")).to_have_text("b.png: 1 page done")
    saved = {}
    for button in tab.locator("#downloads button").all():
        with tab.expect_download() as download:
            button.press("Enter")
        saved[download.value.suggested_filename] = download.value.path().read_bytes()
    assert "Hives" in first_page(saved.pop("b.ocr.pdf")).text  # the ink has no room for more
    assert list(saved) == ["b.md", "b.json", "b.html", "b.raw.txt"]
    assert all("Arılar".encode() in content for content in saved.values())


def test_it_asks_for_the_key_and_then_the_password(view):
    locked = pdf(INK, encryption=pikepdf.Encryption(user="open", owner="master"))
    tab = view(REPLY, locked, api_key="secret")
    for problem, answer in [("API key", "secret"), ("its password", "open")]:
        expect(tab.locator("#error")).to_contain_text(problem)
        tab.keyboard.type(answer)
        tab.keyboard.press("Enter")
    expect(finished(tab).locator(".text h1")).to_have_text("Bees")


def test_pages_from_the_text_layer_have_their_picture_boxes_and_text(view):
    lines = [f"The bees of hive {letter} have swarmed twice this summer." for letter in "ABCDEFGHIJKL"]
    tab = finished(
        view(REPLY, pdfs.pdf(*(pdfs.text(20, 50, line, 10) for line in lines), size=(300, 100)), read="text")
    )
    assert tab.locator('.text [data-block="0"]').all_inner_texts() == lines
    assert tab.locator(".sheet img").evaluate_all("all => all.map(each => each.naturalWidth)") == [600] * len(lines)
    assert tab.locator(".boxes div").count() == len(lines)

    tab.get_by_label("Pages").fill("2")
    tab.locator("select[name=read]").select_option("model")
    tab.locator("#again").click()
    expect(tab.locator(".text h1")).to_have_text("Bees")


def test_a_bad_file_says_why(view):
    expect(view(REPLY, b"Dear reader,", "a.txt").locator("#error")).to_contain_text(
        "a.txt: the content is not a supported"
    )
