import os
import subprocess
from contextlib import suppress

from support.systems import need_posix


def run_in_terminal(command, **options):
    """Standard error is a terminal, since bars are drawn on nothing else."""
    need_posix()
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, text=True, **options) as process:
        os.close(terminal)
        with open(screen, "rb", buffering=0) as stream, suppress(OSError):  # how Linux ends a terminal
            while chunk := stream.read(4096):
                shown += chunk
        return subprocess.CompletedProcess(command, process.wait(), process.stdout.read(), shown.decode())
