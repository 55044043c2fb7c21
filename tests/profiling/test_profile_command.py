"""`pagerush profile` as a user runs it, with the tiny checkpoint."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import replace

import pikepdf
import psutil
import pytest
from PIL import Image

from pagerush import Converter
from pagerush.errors import InputError, UsageError
from pagerush.models.granite_docling import GraniteDocling
from pagerush.options import Options
from pagerush.options.settings import Settings
from pagerush.profiling.folder import ResultFolder
from pagerush.profiling.plan import Plan
from pagerush.profiling.scoring import body_text, normalise
from pagerush.profiling.workload import prepare
from pagerush.samples import SAMPLES
from support.systems import posix


def restore_sigint():
    """A background shell ignores it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def start(tiny_checkpoint, tmp_path):
    """Starts the command in a folder of its own, with results in `out`."""
    processes = []
    (tmp_path / "tmp").mkdir()

    def launch(*arguments, model=tiny_checkpoint, **environment):
        command = [sys.executable, "-m", "pagerush", "profile", "--model", model, "--backend", "cpu", "--threads", "1"]
        process = subprocess.Popen(
            [*map(str, command), "--out", "out", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path / "tmp")} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=restore_sigint if os.name == "posix" else None,
        )
        processes.append(process)
        return process

    yield launch
    for process in processes:
        with process:
            process.kill()


def finish(process):
    out, err = process.communicate(timeout=120)
    assert "Traceback" not in err
    return process.returncode, out, err


def row_of(out):
    header, _, row = ([cell.strip() for cell in line.split("|")[1:-1]] for line in out.splitlines())
    return dict(zip(header, row, strict=True))


def server_once_timing(process):
    assert any(line.startswith("timing") for line in process.stderr)
    [server] = psutil.Process(process.pid).children()
    return server


def join(path, *names):
    with pikepdf.new() as document:
        sources = [pikepdf.open(SAMPLES[name].path) for name in names]
        for source in sources:
            document.pages.extend(source.pages)
        document.save(path)
    return path


def test_bundled_pages(start, tiny_checkpoint, tmp_path):
    with socket.socket() as proxy:  # bound but not listening, so it refuses whoever obeys the variables
        proxy.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        environment = {"http_proxy": url, "ALL_PROXY": url, "no_proxy": "", "NO_PROXY": "", "PAGERUSH_API_KEY": ""}
        code, out, err = finish(start("--max-tokens", 12, "--weights", "int8", "--against", "bf16", **environment))
    report = json.loads((tmp_path / "out/profile.json").read_text(encoding="utf-8"))
    pages, figures = report["pages"], report["figures"]
    assert (report["format"], report["unavailable"], report["settings"]["concurrency"]) == (1, {}, 4)
    assert [page["name"] for page in pages] == list(SAMPLES)
    assert [page["name"] for page in pages if not page["text_layer"]] == ["scan"]

    cut = [page["name"] for page in pages if page["status"] == "truncated"]
    assert code == 3 and cut and all(f"pagerush: {name}: cut off" in err for name in cut)
    assert err.splitlines()[-1].startswith("FAIL: ") and set(report["problems"]) <= set(report["verdict"]["reasons"])

    expected = {}
    for weights in ("int8", "bf16"):
        converter = Converter(str(tiny_checkpoint), backend="cpu", weights=weights, threads=1)
        expected[weights] = [converter.convert(sample.path, max_tokens=12).pages[0] for sample in SAMPLES.values()]
    for page, int8, bf16 in zip(pages, *expected.values(), strict=True):
        assert (page["raw"], page["alone"]["raw"], page["bf16"]["raw"]) == (int8.raw, int8.raw, bf16.raw)
        # The converter's usage also counts what it asks about regions, which the chat route does not.
        tokens = 12 if int8.status == "truncated" else int8.usage.completion_tokens
        assert (page["status"], page["completion_tokens"]) == (int8.status, tokens)
        unrepaired = replace(int8, blocks=GraniteDocling.parse(int8.raw, int8.width, int8.height), review=())
        assert (tmp_path / f"out/pages/{page['name']}.md").read_bytes().decode() == unrepaired.markdown + "\n"
        assert page["characters"] == len(normalise(SAMPLES[page["name"]].text))
        assert page["characters"] - len(normalise(body_text(int8.blocks))) <= page["character_errors"]
    same = sum(a.raw == b.raw for a, b in zip(*expected.values(), strict=True))
    assert figures["against_bf16"]["identical"] == same

    spans = [(page["sent_at"], page["sent_at"] + page["seconds"]) for page in pages]
    assert 1 < max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) <= 4
    assert figures["pages_per_minute"] == pytest.approx(12 * 60 / (max(end for _, end in spans) - min(spans)[0]))
    assert 30 < figures["peak_memory_bytes"] / 2**20 < 2000
    row = row_of(out)
    assert (row["weights"], row["same as batch 1"], row["pages ok"]) == ("int8", "12/12", f"{12 - len(cut)}/12")
    assert row["CER"] == f"{sum(p['character_errors'] for p in pages) / sum(p['characters'] for p in pages):.2%}"
    assert "bf16 weights" in (tmp_path / "out/serve-bf16.log").read_text()
    assert not any((tmp_path / "tmp").iterdir())


def test_own_files_one_at_a_time(start, tmp_path):
    join(tmp_path / "book.pdf", "prose", "table", "code")
    (tmp_path / "bad.pdf").write_text("not a document")
    code, out, err = finish(start("bad.pdf", "book.pdf", "--pages", "2-", "--max-batch-size", 1, "--max-tokens", 4))
    report = json.loads((tmp_path / "out/profile.json").read_text(encoding="utf-8"))
    assert code == 3 and err.count("bad.pdf") == 1
    assert sorted(os.listdir(tmp_path / "out")) == ["pages", "profile.json", "serve.log"]
    assert sorted(os.listdir(tmp_path / "out/pages")) == ["book-p2.md", "book-p3.md"]
    assert report["unavailable"].keys() == {"character_error_rate", "against_batch_size_1", "against_bf16"}
    assert all(report["figures"][name] is None for name in report["unavailable"])
    assert row_of(out)["CER"] == row_of(out)["same as batch 1"] == "n/a"
    assert "nothing to compare" in err and report["verdict"] is None and "FAIL" not in err


def test_the_text_layer_is_drafted_from_and_a_right_answer_scores_zero(start, tiny_checkpoint, tmp_path):
    """The server's model is made to read the page perfectly."""
    page = SAMPLES["prose"]
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "if 'serve' in sys.orig_argv:\n"
        "    from support import tiny\n"
        "    from pagerush import models\n"
        "    load = models.load_model\n"
        f"    reply = {'<doctag><text>' + page.text + '</text></doctag>'!r}\n"
        "    models.load_model = lambda *a, **k: tiny.script(load(*a, **k), reply)\n"
    )
    path = os.pathsep.join([str(tmp_path), *sys.path])
    code, out, _ = finish(start(page.path, "--draft", "text", PYTHONPATH=path))
    row = row_of(out)
    assert (code, row["pages ok"], row["CER"]) == (0, "1/1", "0.00%")
    assert float(row["tok/step"]) > 4


def test_a_server_that_cannot_load_the_model(start, tiny_checkpoint, tmp_path):
    broken = shutil.copytree(tiny_checkpoint, tmp_path / "broken")
    (broken / "model.safetensors").unlink()
    code, out, err = finish(start(SAMPLES["code"].path, model=broken))
    assert (code, out) == (1, "")
    assert err.splitlines()[-1].startswith("pagerush: the server did not start: ")
    assert "model.safetensors" in err.splitlines()[-1]
    assert "model.safetensors" in (tmp_path / "out/serve.log").read_text()


def reading_as(tmp_path, reading):
    """Variables under which the client gives `reading`, an expression of `text`, `name` and `alone`, as each reply."""
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "if 'profile' in sys.orig_argv:\n"
        "    from dataclasses import replace\n"
        "    from pagerush.profiling.client import Client\n"
        "    def read_all(self, pages, concurrency, max_tokens):\n"
        "        real = self.read(pages[0], 2)\n"
        f"        read = lambda text, name, alone: '<doctag><text>%s</text></doctag>' % ({reading})\n"
        "        raws = [read(page.known_text, page.name, concurrency == 1) for page in pages]\n"
        "        return [replace(real, name=page.name, status='ok', raw=raw) for page, raw in zip(pages, raws)]\n"
        "    Client.read_all = read_all\n"
    )
    return {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}


@pytest.mark.parametrize(
    ("reading", "code", "word", "ending"),
    [
        ("text", 0, "PASS", "% CER"),
        ("'' if alone and name == 'scan' else text", 4, "FAIL", ": sent alone, scan: its error rate is 100.0%"),
    ],
)
def test_the_bundled_pages_end_with_a_verdict_and_a_report(
    start, tiny_checkpoint, tmp_path, reading, code, word, ending
):
    home = tmp_path / "ada.lovelace"
    model = shutil.copytree(tiny_checkpoint, home / "models/tiny")
    owner = {"HOME": str(home), "USERPROFILE": str(home), "LOGNAME": home.name}
    found, out, err = finish(start("--password", "open-sesame", model=model, **owner, **reading_as(tmp_path, reading)))
    last, shared = err.splitlines()[-1], (tmp_path / "out/report.md").read_text(encoding="utf-8")
    assert found == code and last.startswith(f"{word}: ~{os.sep}models{os.sep}tiny on cpu (") and ending in last
    assert json.loads((tmp_path / "out/profile.json").read_bytes())["verdict"]["passed"] == (word == "PASS")
    assert row_of(out)["pages ok"] == "12/12"  # and standard output holds nothing else
    assert shared in err and shared.startswith(f"### pagerush profile: {word}\n")
    for fact in ("tiny --backend cpu --threads 1\n", "- Versions: pagerush ", "| scan | ok |", "    listening on"):
        assert fact in shared
    assert not any(private in shared for private in (home.name, str(tmp_path), "open-sesame"))


def test_a_server_that_does_not_start_is_a_fail_with_its_log(start, tiny_checkpoint, tmp_path):
    broken = shutil.copytree(tiny_checkpoint, tmp_path / "broken")
    (broken / "model.safetensors").unlink()
    code, out, err = finish(start(model=broken, HOME=str(tmp_path), USERPROFILE=str(tmp_path)))
    shared = (tmp_path / "out/report.md").read_text(encoding="utf-8")
    assert (code, out) == (1, "") and err.splitlines()[-1].startswith("FAIL: ")
    assert "model.safetensors" in shared.partition("The server's log ends:")[2] and str(tmp_path) not in shared


def test_a_crash_of_the_server_is_reported_with_its_place(start, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import faulthandler, sys\n"
        "if 'serve' in sys.orig_argv:\n"
        "    from pagerush.options.settings import Settings\n"
        "    def faulty_driver(settings):\n"
        "        faulthandler._sigsegv() if sys.platform != 'win32' else faulthandler._raise_exception(0xC0000005)\n"
        "    Settings.load = faulty_driver\n"
    )
    code, _, err = finish(start(PYTHONPATH=os.pathsep.join([str(tmp_path), *sys.path])))
    cause = "it was ended by signal 11" if os.name == "posix" else "it crashed with status 0xC0000005"
    assert code == 1 and cause in err.splitlines()[-1]
    assert "in faulty_driver" in (tmp_path / "out/report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "code", "last"), [(["--model", "no such"], 1, "FAIL: "), (["--mode", "no such"], 2, "pagerush: ")]
)
def test_a_refused_model_fails_and_wrong_usage_has_no_verdict(start, tmp_path, flags, code, last):
    found, _, err = finish(start(*flags))
    assert found == code and err.splitlines()[-1].startswith(last) and not (tmp_path / "out").exists()
    assert ("### pagerush profile: FAIL" in err) == (code == 1)


def test_a_port_in_use(start):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, err = finish(start(SAMPLES["code"].path, "--port", taken.getsockname()[1]))
    assert code == 2 and "is in use" in err.splitlines()[-1]


@posix
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_the_server_never_outlives_the_command(start, tmp_path, name, code):
    process = start(SAMPLES["code"].path)
    server = server_once_timing(process)
    process.send_signal(signal.Signals[name])
    assert finish(process)[0] == code
    if name == "SIGKILL":
        _, alive = psutil.wait_procs([server], timeout=1)
        assert not alive or server.status() == psutil.STATUS_ZOMBIE
    else:
        assert not server.is_running() and not any((tmp_path / "tmp").iterdir())


@posix
def test_a_server_that_dies_leaves_a_report(start, tmp_path):
    process = start(SAMPLES["code"].path, SAMPLES["prose"].path, SAMPLES["table"].path, "--concurrency", 2)
    server_once_timing(process).kill()
    code = finish(process)[0]
    report = json.loads((tmp_path / "out/profile.json").read_text(encoding="utf-8"))
    assert code == (3 if any(page["status"] != "failed" for page in report["pages"]) else 1)
    assert "table: the server stopped: it was ended by signal 9, perhaps for lack of memory" in report["problems"]
    assert "the server stopped" in report["unavailable"]["against_batch_size_1"]


def test_workload(tmp_path):
    inputs = tmp_path / "in"
    (inputs / "sub").mkdir(parents=True)
    for place in ("a.pdf", "sub/A.pdf", "latin.pdf"):
        shutil.copy(SAMPLES["code"].path, inputs / place)
    join(inputs / "two.pdf", "prose", "table")
    Image.new("RGB", (300, 400), "white").save(inputs / "empty.png")
    (inputs / "a.txt").write_text("known")
    (inputs / "two.txt").write_text("which page?")
    (inputs / "latin.txt").write_bytes(b"caf\xe9")
    workload = prepare([inputs, tmp_path / "absent.pdf"], Options(), tmp_path)
    known = {page.name: page.known_text for page in workload.pages}
    assert known == {"a": "known", "latin": None, "A-2": None, "two-p1": None, "two-p2": None}
    assert "Germination" in workload.pages[-1].text_layer
    assert workload.blank == ["empty"]
    assert ["UTF-8" in workload.unreadable[0], "no such file" in workload.unreadable[1]] == [True, True]
    with pytest.raises(InputError, match="no page to profile"):
        prepare([inputs / "empty.png", inputs / "a.pdf"], Options(pages="2"), tmp_path)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"concurrency": 5}, "exceeds the batch size, 4"),
        ({"concurrency": 0}, "1 or more"),
        ({"against": "int8"}, "must be bf16"),
        ({"against": "bf16", "settings": Settings(weights="bf16")}, "with itself"),
        ({"port": 70000}, "--port"),
    ],
)
def test_wrong_usage(wrong, message):
    with pytest.raises(UsageError, match=message):
        Plan(**{"inputs": [], "settings": Settings(), "options": Options(), "concurrency": 4} | wrong)


def test_nothing_is_written_over(tmp_path):
    ResultFolder(tmp_path).write("profile.json", "first")
    for path in (tmp_path, tmp_path / "profile.json"):
        with pytest.raises(UsageError, match="not an empty folder"):
            ResultFolder(path)
    assert (tmp_path / "profile.json").read_text() == "first\n"
