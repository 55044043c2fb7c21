"""How the command's time and memory grow from 200 pages to 2,000, with a tiny model, and how soon Ctrl-C stops it."""

import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from report import heading, machine, row
from synthetic.archive_run import start, write_inputs
from synthetic.granite import write_checkpoint


def resident(process: psutil.Process) -> int:
    """With the renderer's process."""
    with suppress(psutil.Error):
        return sum(each.memory_info().rss for each in (process, *process.children()))
    return 0


def run(checkpoint: Path, folder: Path, out: str) -> tuple[float, float]:
    began, peak = time.perf_counter(), 0
    with (folder / "log").open("w") as log, start(checkpoint, folder, out, stderr=log) as process:
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            peak = max(peak, resident(watched))
            time.sleep(0.02)
    assert process.returncode == 3, (folder / "log").read_text()
    return time.perf_counter() - began, peak / 1e6


def seconds_to_stop(checkpoint: Path | str, folder: Path, after: float) -> float:
    with start(checkpoint, folder, f"stopped-{after}", "-q") as process:
        time.sleep(after)
        process.send_signal(signal.SIGINT)
        began = time.perf_counter()
        process.communicate()
    assert process.returncode == 130
    return time.perf_counter() - began


def main() -> None:
    print(machine())
    heading("Pages", "Time, s", "Peak memory, MB", "Running again, s")
    with tempfile.TemporaryDirectory() as scratch:
        checkpoint = write_checkpoint(Path(scratch) / "model")
        for pages in (200, 2000):
            total = write_inputs(folder := Path(scratch) / str(pages), pages - 4)
            row(total, *run(checkpoint, folder, "out"), run(checkpoint, folder, "out")[0])
        slowest = max(seconds_to_stop("granite-docling", folder, after) for after in (0.7, 1.5, 3, 6, 11))
        print(f"\nWith granite-docling on one thread, the slowest of five stops took {slowest:.2f} s")


if __name__ == "__main__":
    main()
