"""Compiled kernels that work on 32 values at once.

The recursions here (Levinson, Cholesky, root finding) are sequential within one frame or individual,
so a compiler cannot vectorise them. They are independent *across* frames, though. `Lanes` is a numba
type that holds the same variable for 32 of them, so a kernel reads like the scalar formula and runs on
the processor's vector unit. LLVM splits it into whatever registers the machine has.

`rows(array)` views an array as a sequence of `Lanes`. It keeps no reference, so a kernel views only its
own arguments, and its Python caller pads them with `padded_length`. Bounds are checked only where the
environment has NUMBA_BOUNDSCHECK=1, which is how tests look for overruns.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.kernels.cache import KernelCache
from vocalsift.kernels.lane_types import (
    CACHE_LINE,
    FLAGS,
    WIDTH,
    anywhere,
    broadcast,
    exponent,
    polynomial,
    power_of_two,
    prefetch,
    rows,
    stack,
    total,
    where,
)

__all__ = [
    "CACHE_LINE",
    "WIDTH",
    "aligned",
    "anywhere",
    "broadcast",
    "exp",
    "gather",
    "in_blocks",
    "inlined",
    "kernel",
    "log",
    "padded_length",
    "prefetch",
    "rows",
    "stack",
    "subroutine",
    "total",
    "where",
]

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"fastmath": {*FLAGS, "reassoc"}, "error_model": "numpy", "no_cfunc_wrapper": True}
_PART_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, for each set of argument types, and keep the result on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(dispatcher)
    return cast(Function, dispatcher)


def subroutine(function: Function) -> Function:
    """Compile a part of a kernel. Python must not call it."""
    return cast(Function, numba.njit(**_PART_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """As `subroutine`, for a part that costs no call, and so can take and return lanes in registers."""
    return cast(Function, numba.njit(forceinline=True, **_PART_OPTIONS)(function))


def padded_length(length: int) -> int:
    """Return `length` rounded up to whole blocks of lanes."""
    return -(-length // WIDTH) * WIDTH


def in_blocks(indices: IntArray) -> IntArray:
    """Return `indices` shaped (blocks, WIDTH), with the last one repeated to fill the last block."""
    filled = np.full(padded_length(len(indices)), indices[-1], dtype=np.int64)
    filled[: len(indices)] = indices
    return filled.reshape(-1, WIDTH)


def aligned(shape: tuple[int, ...], dtype: type = np.float64) -> FloatArray:
    """Return zeros that start on a cache line, which halves the cost of loading a row."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, dtype=np.uint8)
    return np.ndarray(shape, dtype, raw.data, -raw.ctypes.data % CACHE_LINE)


_LOG_2 = math.log(2)
_exp_series = polynomial([1 / math.factorial(n) for n in range(13)], 7)
_atanh_series = polynomial([2 / n for n in range(1, 20, 2)], 4)


@inlined
def exp(x: Any) -> Any:
    """Return e**x for lanes with x ≤ 80. Below -60 it is 0, so that even in float32 nothing becomes subnormal."""
    n = math.floor(np.maximum(x, -60.0) * (1 / _LOG_2) + 0.5)
    return where(x > -60.0, _exp_series(x - n * _LOG_2) * power_of_two(n), 0.0)


@inlined
def log(x: Any) -> Any:
    """Return the natural logarithm of positive lanes."""
    n = exponent(x * math.sqrt(2.0))
    mantissa = x * power_of_two(-n)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    return _atanh_series(z * z) * z + n * _LOG_2


@inlined
def gather(signal: FloatArray, starts: IntArray, stride: int, out: FloatArray) -> None:
    """Set out[n, lane] to signal[starts[lane] + n * stride], so that row n is sample n of every lane."""
    for lane in range(WIDTH):
        start = starts[lane]
        for n in range(len(out)):
            out[n, lane] = signal[np.uint64(start + n * stride)]
