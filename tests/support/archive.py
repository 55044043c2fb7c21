"""Runs of the real command over a folder, with the tiny model's own replies, and what they leave behind."""

import json
import re
import signal
import subprocess
import sys

from support.samples import encoded, pdf, text_at
from support.tiny import noise

FORMATS = [f"--format={name}" for name in ("md", "json", "html", "raw", "pdf")]


def write_inputs(folder, pages):
    """A book, a short PDF and an image. Returns how many pages they have."""
    (folder / "in" / "deep").mkdir(parents=True)
    for name, count in {"book.pdf": pages, "deep/note.pdf": 3}.items():
        content = [text_at(10 + n % 40, 20 + n % 50, f"{name} {n}", 20) for n in range(count)]
        (folder / "in" / name).write_bytes(pdf(*content))
    (folder / "in" / "scan.png").write_bytes(encoded(noise(60, 60), "PNG"))
    return pages + 4


def start(checkpoint, folder, out, *flags, prefix=(), stderr=subprocess.PIPE, **options):
    model = [f"--model={checkpoint}", "--devices=cpu", "--threads=1", "--max-tokens=24"]
    return subprocess.Popen(
        [*prefix, sys.executable, "-m", "pagerush", "convert", "in", "-o", out, *model, *FORMATS, *flags],
        cwd=folder,
        stderr=stderr,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
        **options,
    )


def finish(process):
    """The replies are cut off, so a run that ends well has code 3. Returns its standard error."""
    _, errors = process.communicate(timeout=600)
    assert process.returncode == 3 and "Traceback" not in errors, errors
    return errors


def results(out):
    """Every file outside the store, without the two fields that depend on timing."""
    paths = (path for path in out.rglob("*") if path.is_file() and ".pagerush" not in path.relative_to(out).parts)
    return {
        path.relative_to(out).as_posix(): re.sub(rb'"steps": \d+, "seconds": [\d.]+', b"", path.read_bytes())
        for path in paths
    }


def stored(out):
    """Each stored page, with what would change if it were written again."""
    pages = {path: path.stat() for path in out.glob(".pagerush/pages/*/*/*.json")}
    assert all(json.loads(path.read_bytes())["page"] for path in pages)
    return {path.relative_to(out): (status.st_ino, status.st_mtime_ns) for path, status in pages.items()}


def count_stored(out):
    return len(list(out.glob(".pagerush/pages/*/*/*.json")))
