"""A folder of inputs, and a run of the real command over it."""

import signal
import subprocess
import sys

from synthetic.documents import encoded, noise, pdf, text_at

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
