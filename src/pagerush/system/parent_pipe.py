"""For our child processes, which keep a thread waiting on the pipe from their parent."""

import os
from typing import BinaryIO


def take_parent_pipe() -> BinaryIO:
    """Moves the pipe off standard input, which becomes the null device. Call it before any thread reads.

    Windows runs one operation on a pipe at a time, and both numpy's libraries and a new Python process inspect
    standard input as they start. With a read waiting on the same pipe, they would hang until the parent wrote to it.
    """
    pipe = os.fdopen(os.dup(0), "rb", closefd=False)  # closing it would wait for that read too
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe
