"""Runs the command line for as long as standard input stays open.

The pipe closes however the parent ends, so even a parent that is killed outright leaves no server behind.
"""

import os
import threading

from pagerush.cli import main


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    main()
