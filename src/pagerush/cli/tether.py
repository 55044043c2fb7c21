"""Runs the command line for as long as standard input stays open.

The pipe closes however the parent ends, so even a parent that is killed outright leaves no server behind.
"""

import os
import threading
from typing import BinaryIO

from pagerush.cli import main
from pagerush.system.parent_pipe import take_parent_pipe


def _exit_with_parent(pipe: BinaryIO) -> None:
    os.read(pipe.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, args=(take_parent_pipe(),), daemon=True).start()
    main()
