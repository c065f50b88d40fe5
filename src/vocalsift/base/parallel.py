"""Batches, workers and progress for long loops. The compiled kernels release the interpreter lock."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each worker may be this many items ahead of the caller.
AHEAD = 4
# Forking pays only if at least this many items are left.
WORTH_FORKING = 4


def available_cores() -> int:
    """Return how many cores this process may use. A container's CPU quota counts, rounded up."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *cpu_quotas(Path("/"))])


@cache
def cpu_quotas(root: Path) -> list[int]:
    """Return the quotas, in cores, of this process's control group and of those around it."""
    quotas = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            # Version 1 names the controllers of each hierarchy. Version 2 has one hierarchy, and names none.
            _, controllers, group = line.split(":", 2)
            names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            for folder in (Path(group), *Path(group).parents):
                with suppress(OSError, ValueError):  # without a quota there is no file, or it says "max" or -1
                    files = [root / f"sys/fs/cgroup/{controllers}{folder}" / name for name in names]
                    quota, period = map(int, " ".join(map(Path.read_text, files)).split())
                    quotas += [math.ceil(quota / period)] if quota > 0 else []
    return quotas


def batched(
    items: Iterable[Item], size: Callable[[Item], float], enough: float, most: int | None = None
) -> Iterator[list[Item]]:
    """Yield the items in order, in lists that end once their sizes add up to `enough`, or they hold `most` items."""
    batch: list[Item] = []
    total = 0.0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= enough or len(batch) == most:
            yield batch
            batch = []
            total = 0.0
    if batch:
        yield batch


@dataclass(frozen=True)
class Workers:
    """How many threads a loop may use, and the name under which it shows progress."""

    threads: int = 1
    title: str | None = None

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], unit: str = "items", *, may_fork: bool = False
    ) -> Iterator[Result]:
        """Yield `function(item)` in order, holding only a few items and results at a time.

        Work that holds the interpreter lock `may_fork`. Its items and results are then pickled, but not `function`.
        """
        total = len(items) if isinstance(items, Sized) else None
        size = min(self.threads, available_cores())
        if size <= 1 or total == 1:
            results: Iterator[Result] = map(function, items)
        elif may_fork:
            results = _in_forks(function, iter(items), size)
        else:
            results = _in_order(ThreadPoolExecutor(size), function, items, size)
        return self.counting(results, total, unit)

    def counting(self, results: Iterator[Result], total: int | None, unit: str) -> Iterator[Result]:
        """Show the progress of `results` on a terminal, once they have taken two seconds."""
        if self.title is None or not sys.stderr.isatty():
            return results
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # its thread would rule out forking
        return iter(tqdm(results, self.title, total, leave=False, unit=f" {unit}", delay=2))


def _in_forks(function: Callable[[Item], Result], items: Iterator[Item], size: int) -> Iterator[Result]:
    """The first item is done before the forks start, so that they share all that it loads and compiles."""
    from vocalsift.base import forks

    yield from map(function, islice(items, 1))
    following = list(islice(items, WORTH_FORKING))
    items = chain(following, items)
    if len(following) == WORTH_FORKING and forks.are_safe():
        yield from _in_order(forks.pool_for(function, size), forks.work_on, items, size)
    else:
        yield from _in_order(ThreadPoolExecutor(size), function, items, size)


def _in_order(pool: Executor, function: Callable[[Item], Result], items: Iterable[Item], size: int) -> Iterator[Result]:
    waiting: deque[Future[Result]] = deque()
    with pool:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > AHEAD * size:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
