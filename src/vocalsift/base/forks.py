"""Forks of this process that share one function, for work that would make threads wait for each other."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

_work: Callable[[Any], Any]  # set in each fork


def are_safe() -> bool:
    """A lock that another thread of Python holds would stay locked in the fork.

    The idle threads of OpenBLAS and pyarrow do not count, since on Linux those libraries are made to be forked.
    """
    is_alone = len(sys._current_frames()) == 1  # unlike `threading`, this also knows a web server's own threads
    return sys.platform == "linux" and is_alone and not multiprocessing.current_process().daemon


def pool_for(function: Callable[[Any], Any], size: int) -> ProcessPoolExecutor:
    """Return a pool in which `work_on` calls `function`."""
    return ProcessPoolExecutor(size, multiprocessing.get_context("fork"), _begin, (function,))


def work_on(item: Any) -> Any:
    return _work(item)


def _begin(function: Callable[[Any], Any]) -> None:
    global _work
    _work = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports an interruption, and ends its forks
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
