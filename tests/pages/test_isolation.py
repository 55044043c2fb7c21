"""A renderer that crashes or hangs fails one page. Signals to our own child stand in for the PDFs that do that."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from pagerush.errors import InputError
from pagerush.pages import isolation, open_source
from pagerush.system.workers import Pool, Watch, pool
from support.samples import endless, first_page, pdf, text_at

BOOK = pdf(*(text_at(20, 50, f"Page {number}") for number in range(1, 6)))


def renderer():
    """The child that the next call will get."""
    with pool(os.getpid()).lease(Watch()) as child:
        return psutil.Process(child.process.pid)


def test_pages_are_the_same_as_in_this_process():
    isolated, direct = first_page(BOOK, watch=Watch()), first_page(BOOK)
    assert isolated.text == direct.text == "Page 1" and isolated.image.tobytes() == direct.image.tobytes()


def test_a_crash_fails_its_page_and_no_other_file():
    with open_source(BOOK, name="a.pdf", watch=Watch()) as source, open_source(BOOK, watch=Watch()) as other:
        (child := renderer()).suspend()
        threading.Timer(0.2, child.kill).start()
        with pytest.raises(InputError, match=r"^a\.pdf: page 2 crashed the renderer; "):
            source.page(2)
        assert (source.page(3).text, other.page(2).text) == ("Page 3", "Page 2")


def test_a_page_that_takes_for_ever_is_given_up():
    first_page(BOOK, watch=Watch())  # the child's start is not under the limit
    with open_source(pdf("/X Do", text_at(20, 50, "Fine"), edit=endless), watch=Watch(1)) as source:
        with pytest.raises(InputError, match="page 1 kept the renderer for over 1 s; raise --render-timeout"):
            source.page(1)
        assert source.page(2).text == "Fine"


def test_a_page_does_not_wait_for_a_busy_renderer_if_another_may_start():
    source = open_source(BOOK, watch=Watch(processes=2))
    with source, ThreadPoolExecutor(1) as thread, pool(os.getpid()).lease(Watch()):
        assert thread.submit(source.page, 2).result(60).text == "Page 2"


def test_a_file_that_keeps_hanging_is_not_tried_to_its_end():
    with open_source(BOOK, watch=Watch(1)) as source:
        for number in (1, 2, 3):
            first_page(BOOK, watch=Watch())
            renderer().suspend()
            with pytest.raises(InputError, match="kept the renderer"):
                source.page(number)
        with pytest.raises(InputError, match="page 4 was not tried"):
            source.page(4)


def test_another_thread_can_end_a_wait():
    watch = Watch(3600)
    with open_source(BOOK, watch=watch) as source:
        renderer().suspend()
        threading.Timer(0.1, watch.abandoned.set).start()
        with pytest.raises(InputError):
            source.page(1)


def test_a_renderer_that_cannot_start_is_named_as_the_cause(monkeypatch, tmp_path):
    monkeypatch.setattr(isolation, "pool", lambda process_id: Pool())
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent-python"))
    with pytest.raises(InputError, match=r"no renderer could be started .*absent-python"):
        open_source(BOOK, watch=Watch())
