"""How files share the renderers and the cores."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from pagerush.errors import InputError
from pagerush.pages import isolation, open_source
from pagerush.system import workers
from pagerush.system.demotion import Demotion
from pagerush.system.workers import Pool, Watch
from support.harness import PATIENCE, until
from support.samples import endless, pdf
from support.scripted import ONE_PAGE


@pytest.fixture
def pool(monkeypatch):
    pool = Pool()
    monkeypatch.setattr(isolation, "pool", lambda process_id: pool)
    yield pool
    pool._stop()


def test_a_short_file_goes_before_a_long_one_and_keeps_its_place(pool, monkeypatch):
    monkeypatch.setattr(workers, "_MOST_DEFERRAL_SECONDS", PATIENCE)
    watches, served = {name: Watch() for name in ("book", "newcomer", "letter")}, []

    def ask(name):
        with pool.lease(watches[name]):
            served.append(name)

    ask("book"), ask("letter")
    pool._shares[watches["book"]].seconds, pool._shares[watches["letter"]].seconds = PATIENCE, 0
    with ThreadPoolExecutor(3) as threads, pool.lease(Watch()):
        for count, name in enumerate(watches, 1):
            threads.submit(ask, name)
            until(lambda count=count: len(pool._waiting) == count)
    assert served[2:] == ["letter", "newcomer", "book"]


def test_a_slow_page_gives_way_to_other_files_and_still_times_out(pool):
    with ThreadPoolExecutor(1) as thread, open_source(pdf("/X Do", edit=endless), watch=Watch(3)) as slow:
        [child] = pool._idle
        renderer, usual = psutil.Process(child.process.pid), psutil.Process().nice()
        rendering = thread.submit(slow.page, 1)

        def gave_way():
            with open_source(ONE_PAGE, watch=Watch()) as other:
                return other.page(1) and renderer.nice() != usual

        until(gave_way)
        with pytest.raises(InputError, match="kept the renderer for over 3 s"):
            rendering.result()
    assert {psutil.Process(each.process.pid).nice() for each in pool._idle} == {usual}


def test_time_without_a_core_is_mostly_not_counted():
    with subprocess.Popen([sys.executable, "-c", "print(flush=True); input()"], stdin=-1, stdout=-1) as sleeper:
        sleeper.stdout.readline()
        start, demotion = time.monotonic(), Demotion(sleeper.pid)
        time.sleep(0.3)
        assert 0.2 < demotion.seconds_lost() <= 0.9 * (time.monotonic() - start)
        sleeper.kill()
    assert demotion.seconds_lost() == 0
