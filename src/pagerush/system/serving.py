"""The life of a worker process. It takes calls on standard input, and ends when that closes.

A call names a document by its key, and a job: a generator function that takes the document and yields the replies.
One of our errors is the last reply. A call without a job closes the document.
With PYTHONDEVMODE=1, tracebacks and crashes are shown on standard error.
"""

import gc
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, BinaryIO, NoReturn

from pagerush.errors import PagerushError
from pagerush.system.heap import keep_free_memory
from pagerush.system.parent_pipe import take_parent_pipe


def serve() -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        # Up to here standard error shows why a worker cannot start. From here it would hold libraries' complaints.
        nothing = os.open(os.devnull, os.O_WRONLY)
        if not sys.flags.dev_mode:
            os.dup2(nothing, 2)
        replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # nothing that a library prints may come between the replies
        calls: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
        threading.Thread(target=_listen, args=(take_parent_pipe(), calls), daemon=True).start()
        gc.freeze()  # what has been imported lasts, so the collector need not go over it
        keep_free_memory()
        for reply in _replies(calls):
            pickle.dump(reply, replies)
            replies.flush()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)  # an ordinary exit would wait for the lock of the pipe that `_listen` reads


def _replies(calls: SimpleQueue[tuple[Any, ...]]) -> Iterator[object]:
    openers: dict[int, Callable[[], Any]] = {}
    documents: dict[int, Any] = {}
    yield "ready"
    while True:
        match calls.get():
            case key, opener, job, *arguments:
                openers.setdefault(key, opener)
                try:
                    documents[key] = documents.get(key) or openers[key]()
                    yield from job(documents[key], *arguments)
                except PagerushError as error:
                    if error.__cause__:
                        traceback.print_exception(error.__cause__)
                    yield error
            case (key,):
                del openers[key]
                if key in documents:
                    documents.pop(key).close()


def _listen(pipe: BinaryIO, calls: SimpleQueue[tuple[Any, ...]]) -> None:
    """This has a thread, so that a parent which is killed leaves no hung worker behind."""
    with suppress(Exception):
        while True:
            calls.put(pickle.load(pipe))
    os._exit(0)
