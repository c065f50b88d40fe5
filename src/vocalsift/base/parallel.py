"""Threads and progress for long loops. The compiled kernels release the interpreter lock."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Workers:
    """How many threads a loop may use, and the name under which it shows progress."""

    threads: int = 1
    title: str | None = None

    def map(self, function: Callable[[Item], Result], items: Iterable[Item], unit: str) -> Iterator[Result]:
        """Yield `function(item)` in order, holding only a few results at a time."""
        threads = min(self.threads, available_cores())
        results = _threaded(function, items, threads) if threads > 1 else map(function, items)
        return self.counting(results, len(items) if isinstance(items, Sized) else None, unit)

    def counting(self, results: Iterator[Result], total: int | None, unit: str) -> Iterator[Result]:
        """Show the progress of `results` on a terminal, once they have taken two seconds."""
        if self.title is None or not sys.stderr.isatty():
            return results
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # its thread would rule out forking
        return iter(tqdm(results, self.title, total, leave=False, unit=f" {unit}", delay=2))


def _threaded(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    with ThreadPoolExecutor(threads) as pool:
        yield from in_order(pool, function, items, threads)


def in_order(pool: Executor, function: Callable[[Item], Result], items: Iterable[Item], size: int) -> Iterator[Result]:
    """Keep the `size` workers of a pool busy, but only a few items ahead of the caller."""
    waiting: deque[Future[Result]] = deque()
    for item in items:
        waiting.append(pool.submit(function, item))
        if len(waiting) > 4 * size:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
