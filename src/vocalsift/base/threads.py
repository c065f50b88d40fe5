"""Limits on BLAS and the allocator. Our own threads share out the work, so that their number changes no result."""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

_lock = threading.Lock()
_n_callers = 0
_earlier: dict[Any, int] = {}  # the threads that each library had before the first caller came


def use_one_blas_thread() -> None:
    """Limit one of our own processes permanently, along with its children."""
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    if "numpy" in sys.modules:  # it has read those variables already
        _set_for_the_process(dict.fromkeys(_blas().lib_controllers, 1))


def keep_freed_memory() -> None:
    """glibc would hand each freed array back to the system, and page faults would take a fifth of the time."""
    trim_threshold, mmap_threshold = -1, -3
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(trim_threshold, 128 << 20)
        mallopt(mmap_threshold, 32 << 20)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit a user's process for a while. Any number of threads may do so at once.

    OpenBLAS has one limit for the whole process, which the last caller lifts. MKL has one for each thread.
    """
    global _n_callers, _earlier
    with _lock:
        if not _n_callers:
            _earlier = {library: library.num_threads for library in _blas().lib_controllers if library.num_threads > 1}
            _set_for_the_process(dict.fromkeys(_earlier, 1))
        _n_callers += 1
    try:
        with _blas().limit(limits=1) if _earlier else nullcontext():
            yield
    finally:
        with _lock:
            _n_callers -= 1
            if not _n_callers:
                _set_for_the_process(_earlier)


def _set_for_the_process(limits: dict[Any, int]) -> None:
    if not limits:
        return
    for library, n_threads in limits.items():
        library.set_num_threads(n_threads)
    # threadpoolctl now lets no other thread change them, until this one has left a block with a limit.
    with _blas().limit(limits=1):
        pass


def _blas() -> Any:
    return _libraries("scipy.linalg" in sys.modules)


@cache
def _libraries(with_scipy: bool) -> Any:
    """Finding the libraries takes longer than labelling a sentence, so it is repeated only once scipy loads its own."""
    import numpy  # noqa: F401 (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
