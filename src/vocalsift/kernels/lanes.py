"""Compiled kernels that work on 32 values at once.

The recursions here (Levinson, Cholesky, root finding) are sequential within one frame or individual,
so a compiler cannot vectorise them. They are independent *across* frames, though. `Lanes` is a numba
type that holds the same variable for 32 of them, so a kernel reads like the scalar formula and runs on
the processor's vector unit. LLVM splits it into whatever registers the machine has.

`rows(array)` views an array as a sequence of `Lanes`. It keeps no reference, so a kernel views only its
arguments and arrays that it names again afterwards. They must be padded to whole blocks of lanes. Bounds are
checked only where the environment has NUMBA_BOUNDSCHECK=1, which is how tests look for overruns.

Two things cost more than they seem to. Iterating over a matrix gives rows that numba takes for strided, so loops
over them are not vectorised: index the rows instead. And a kernel that calls one of numpy's reductions, such as
`argmax`, makes numba import scipy.linalg each time it is loaded.
"""

import ctypes
import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.codegen import get_host_cpu_features

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.kernels.cache import KernelCache
from vocalsift.kernels.lane_types import (
    CACHE_LINE,
    FLAGS,
    WIDTH,
    anywhere,
    broadcast,
    exponent,
    four_rows,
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
    "HAS_WIDE_REGISTERS",
    "WIDTH",
    "aligned",
    "anywhere",
    "broadcast",
    "column_kernel",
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

# The registers of AVX-512 hold 16 sets of float32 lanes, and those of other processors only 4.
HAS_WIDE_REGISTERS = "+avx512f" in get_host_cpu_features()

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


def column_kernel(function: Function) -> Function:
    """As `kernel`, for a function from a matrix to a matrix in which each column is a lane.

    It gets a copy of its first argument that it may overwrite, with columns of zeros up to whole blocks of lanes.
    Those columns are cut off its result.
    """
    compiled = kernel(function)

    def call(matrix: FloatArray, *arguments: Any) -> Any:
        height, width = matrix.shape
        padded = aligned((height, padded_length(width)), matrix.dtype.type)
        padded[:, :width] = matrix
        return compiled(padded, *arguments)[:, :width]

    return cast(Function, call)


def padded_length(length: int) -> int:
    """Return `length` rounded up to whole blocks of lanes."""
    return -(-length // WIDTH) * WIDTH


def in_blocks(indices: IntArray) -> IntArray:
    """Return `indices` shaped (blocks, WIDTH), with the last one repeated to fill the last block."""
    return indices.take(np.arange(padded_length(len(indices))), mode="clip").reshape(-1, WIDTH)


def aligned(shape: tuple[int, ...], dtype: type = np.float64) -> FloatArray:
    """Return zeros that start on a cache line, which halves the cost of loading a row."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, dtype=np.uint8)
    return np.ndarray(shape, dtype, raw.data, -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) % CACHE_LINE)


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


@subroutine
def gather(signal: FloatArray, starts: IntArray, out: Any, count: int) -> None:
    """Set `count` rows, at least four, so that out[n] is signal[starts + n]: sample n of every lane.

    `starts` are contiguous int64, as `in_blocks` gives them.
    """
    for step in range(0, count, 4):
        n = min(step, count - 4)
        out[n], out[n + 1], out[n + 2], out[n + 3] = four_rows(rows(signal, n, 1), starts)
