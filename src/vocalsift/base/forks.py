"""Processes for long loops whose work holds the interpreter lock, so that threads would wait for each other."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from vocalsift.base.parallel import Item, Result, Workers, available_cores, in_order

# Starting a process pays only if it gets this many items.
ITEMS_PER_PROCESS = 2

_work: Callable[[Any], Any]  # set in each forked process


def forked_map(function: Callable[[Item], Result], items: Sequence[Item], workers: int) -> Iterator[Result]:
    """Yield `function(item)` in order, from forks of this process or, where forking is not safe, from threads.

    Forks share the memory of `function`, so only items and results are copied. The first item is done
    before they start, so that they also share all that it loads and compiles.
    """
    yield from map(function, items[:1])
    rest = items[1:]
    processes = min(workers, available_cores(), len(rest) // ITEMS_PER_PROCESS)
    if processes < 2 or not _can_fork():
        yield from Workers(workers).map(function, rest, "items")
        return
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _begin, (function,)) as pool:
        yield from in_order(pool, _do, rest, processes)


def _can_fork() -> bool:
    """A lock that another thread holds would stay locked in the fork. Only Linux tells of every thread."""
    threads = Path("/proc/self/task")
    return threads.is_dir() and len(list(threads.iterdir())) == 1 and not multiprocessing.current_process().daemon


def _begin(function: Callable[[Any], Any]) -> None:
    global _work
    _work = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports an interruption, and ends its forks
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(item: Any) -> Any:
    return _work(item)
