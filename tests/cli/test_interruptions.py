"""A run that is killed, stopped or out of space loses no stored page, and the next one gives the same files."""

import random
import shutil
import signal
import subprocess
import time

import psutil
import pytest

from support.archive import count_stored, finish, results, stored
from support.harness import until
from support.systems import posix
from synthetic.archive_run import start, write_inputs

pytestmark = posix
PAGES = 90


@pytest.fixture(scope="module")
def archive(tmp_path_factory, tiny_checkpoint):
    """The folder that holds the inputs, and the results of a run that nothing disturbed."""
    folder = tmp_path_factory.mktemp("archive")
    total = write_inputs(folder, PAGES)
    finish(start(tiny_checkpoint, folder, "whole"))
    expected = results(folder / "whole")
    assert len(expected) == 15 and count_stored(folder / "whole") == total
    return folder, expected


def assert_resumes(checkpoint, archive, out, *flags):
    folder, expected = archive
    before = stored(out)
    summary = finish(start(checkpoint, folder, out, *flags))
    assert f"; {len(before)} from an earlier run" in summary
    assert before.items() <= stored(out).items()
    assert results(out) == expected


def test_kill_at_random_moments(tiny_checkpoint, archive, tmp_path):
    chance, before = random.Random(0), {}
    for pages in [*sorted(chance.sample(range(1, PAGES), 3)), PAGES]:  # the last falls among the writers
        with start(tiny_checkpoint, archive[0], tmp_path, "-q") as process:
            until(lambda pages=pages: count_stored(tmp_path) >= pages)
            time.sleep(chance.uniform(0, 0.05))
            children = psutil.Process(process.pid).children()
            process.kill()
        until(lambda left=children: not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in left))
        assert before.items() <= stored(tmp_path).items()
        before = stored(tmp_path)
        for name, content in results(tmp_path).items():
            assert name.endswith(".tmp") or content == archive[1][name]
    assert_resumes(tiny_checkpoint, archive, tmp_path)


def test_ctrl_c_keeps_every_page_that_was_reported(tiny_checkpoint, archive, tmp_path):
    with start(tiny_checkpoint, archive[0], tmp_path) as process:
        assert any("page 5:" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert process.returncode == 130 and "the same command goes on from here" in rest
    assert 5 + rest.count("pagerush: in/book.pdf: page") <= count_stored(tmp_path) < PAGES
    assert_resumes(tiny_checkpoint, archive, tmp_path)


@pytest.mark.parametrize("kilobytes", [120, 440])  # it fills among the pages, and among the results
def test_a_disk_that_really_fills(tiny_checkpoint, archive, tmp_path, kilobytes):
    small, out = tmp_path / "small", tmp_path / "out"
    small.mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f'mount -t tmpfs -o size={kilobytes}k none "$0"'
    if not shutil.which("unshare") or subprocess.run([*private, mount, small], capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted here")
    script = f'{mount}; out=$1; shift; "$@"; cp -a "$0" "$out"'
    _, errors = start(tiny_checkpoint, archive[0], small, prefix=[*private, script, small, out]).communicate()
    assert "the disk is full" in errors and "Traceback" not in errors
    assert_resumes(tiny_checkpoint, archive, out)


@pytest.mark.slow
def test_a_ray_worker_that_is_killed(tiny_checkpoint, archive, tmp_path):
    pytest.importorskip("ray.data")

    def workers():
        found = psutil.Process(process.pid).children(recursive=True)
        return [each for each in found if each.is_running() and "_Worker" in " ".join(each.cmdline())]

    with start(tiny_checkpoint, archive[0], tmp_path, "--ray=local", "-q") as process:
        until(lambda: count_stored(tmp_path) >= 5 or process.poll() is not None)
        victims = workers()
        assert victims, process.stderr.read()
        for victim in victims:
            victim.kill()
        before = stored(tmp_path)
        assert len(before) < PAGES
        finish(process)
    assert before.items() <= stored(tmp_path).items()
    assert results(tmp_path) == archive[1]
    assert_resumes(tiny_checkpoint, archive, tmp_path)
