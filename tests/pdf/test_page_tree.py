"""A PDF whose /Count is not the number of its pages."""

import pikepdf
import pytest

from pagerush.pages import open_source
from pagerush.system.workers import Watch
from support.samples import pdf, text_at

TEXTS = ["Page 1", "Page 2", "Page 3"]
BOOK = pdf(*(text_at(20, 50, text) for text in TEXTS))


def claiming(count, book=BOOK):
    """The table of offsets is then wrong too, if the number is longer."""
    assert book.count(b"/Count 3") == 1
    return book.replace(b"/Count 3", b"/Count %d" % count)


def texts(file, **options):
    with open_source(file, **options) as source:
        return [source.page(number).text for number in range(1, source.page_count + 1)], source.claimed_pages


@pytest.mark.parametrize("watch", [None, Watch()], ids=["here", "in the renderer"])
@pytest.mark.parametrize("count", [1, 2, 3, 4, 1_000_000])
def test_the_pages_are_counted(count, watch):
    assert texts(claiming(count), watch=watch) == (TEXTS, None if count == 3 else count)


def test_an_encrypted_file_is_counted_too():
    locked = pdf(*(text_at(20, 50, text) for text in TEXTS), encryption=pikepdf.Encryption(user="a", owner="b"))
    assert texts(claiming(1, locked), password="a") == (TEXTS, 1)


def test_a_branch_with_a_wrong_count_hides_no_page():
    def nest(document):
        root = document.Root.Pages
        first, *rest = root.Kids
        branch = document.make_indirect(pikepdf.Dictionary(Type=pikepdf.Name.Pages, Kids=rest, Count=1, Parent=root))
        for page in rest:
            page.Parent = branch
        root.Kids = [first, branch]

    assert texts(claiming(2, pdf(*(text_at(20, 50, text) for text in TEXTS), edit=nest)))[0] == TEXTS


def test_a_tree_that_holds_itself_is_walked_once():
    sound = b"/Count 3 /Kids [ 3 0 R 4 0 R 5 0 R ] /Type /Pages"
    assert texts(BOOK.replace(sound, b"/Count 9/Kids[3 0 R 2 0 R 4 0 R 5 0 R]/Type/Pages")) == (TEXTS, 9)
