"""The command line's start-up time and peak memory, with the model already downloaded."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import corpus
from report import heading, machine, row

COMMAND = str(Path(sys.executable).with_name("pagerush"))
# The real command, made to exit as the first page's first tile enters the encoder.
UNTIL_FIRST_PAGE = """
import os
from pagerush.cli import main
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
from pagerush.engine.runner import ModelRunner
ModelRunner.encode = lambda *_: os._exit(42)
main()
"""


def median_seconds(command: list[object], exit_code: int = 0) -> float:
    times = []
    for _ in range(9):
        start = time.perf_counter()
        done = subprocess.run(list(map(str, command)), capture_output=True)
        times.append(time.perf_counter() - start)
        assert done.returncode == exit_code, done.stderr
    return statistics.median(times)


def peak_megabytes(command: list[object]) -> int:
    """Resident memory, mapped files included, without the renderer's process."""
    process = subprocess.Popen(list(map(str, command)))
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, "the conversion failed"
    return round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser, corpus.TIMING_PAGES)
    paths = [reference.path for reference in corpus.references(parser.parse_args())]
    convert = ["convert", "--quiet", "--devices", "cpu", "--read", "model"]
    print(machine())
    heading("Measure", "Value")
    row("--help, s", median_seconds([COMMAND, "--help"]))
    row(
        "From the command to the first tile, s",
        median_seconds([sys.executable, "-c", UNTIL_FIRST_PAGE, *convert, paths[0]], 42),
    )
    with tempfile.TemporaryDirectory() as out:
        row(f"Peak memory over {len(paths)} pages, MB", peak_megabytes([COMMAND, *convert, *paths, "-o", out]))


if __name__ == "__main__":
    main()
