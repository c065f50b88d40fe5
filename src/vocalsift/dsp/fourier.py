"""Fourier transforms of 32 frames at once, which is several times faster than a library's one frame after another.

A real signal is transformed as a complex one of half its length, in which even and odd samples are the real and the
imaginary parts. Arrays are float32, shaped (bins, frames).
"""

from functools import cache
from typing import Any

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.kernels.lanes import WIDTH, aligned, column_kernel, gather, in_blocks, inlined, kernel, rows, subroutine

# Keeps digital silence finite, far below the quantisation noise of 24-bit audio.
FLOOR = 1e-16


def next_power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def power_spectra(samples: FloatArray, starts: IntArray, window: FloatArray) -> FloatArray:
    """Return |FFT|² of the `window` at each of `starts`, padded with zeros to a power of two."""
    return _power_spectra(samples, in_blocks(starts), window, *_workspace(next_power_of_two(len(window))))[
        :, : len(starts)
    ]


def cosine_transform(values: FloatArray) -> FloatArray:
    """Return the DCT-I of each column: the Fourier transform of it and its mirror image."""
    return _cosine_transform(values, *_workspace(2 * len(values) - 2))


def _workspace(size: int) -> tuple[Any, ...]:
    """Return rows of zeros for a signal of this size and for its transform, and the plan."""
    return *aligned((2, size + 2, WIDTH), np.float32), *_plan(size)


@cache
def _plan(size: int) -> tuple[IntArray, np.ndarray, np.ndarray]:
    """Halve the transform until its parts have an odd length.

    Return the parts' first samples in bit-reversed order, the matrix that transforms a part, and the twiddle factors.
    """
    halvings = (size & -size).bit_length() - 2
    order = np.arange(2**halvings).reshape([2] * halvings).T.ravel()
    matrix = np.fft.fft(np.eye(size // 2 // len(order), dtype=np.float32)) / 2  # `_bin` adds two halves
    return 2 * order, matrix, np.exp(-2j * np.pi * np.arange(size) / size).astype(np.complex64)


@kernel
def _power_spectra(
    samples: FloatArray, blocks: IntArray, window: FloatArray, signal: FloatArray, work: FloatArray, *plan: Any
) -> FloatArray:
    power = np.empty((len(signal) // 2, blocks.size), np.float32)
    x = rows(signal)
    for block, starts in enumerate(blocks):
        gather(samples, starts, x, len(window))
        for n, weight in enumerate(window):
            x[n] *= weight
        _transform(x, rows(work), *plan)
        for k in range(len(power)):
            real, imaginary = _bin(rows(work), k, plan[2])
            rows(power, block * WIDTH)[k] = real * real + imaginary * imaginary + FLOOR
    return power


@column_kernel
def _cosine_transform(values: FloatArray, signal: FloatArray, work: FloatArray, *plan: Any) -> FloatArray:
    x = rows(signal)
    for start in range(0, values.shape[1], WIDTH):
        column = rows(values, start)
        for n in range(len(values)):
            x[n] = x[len(signal) - 2 - n] = column[n]
        _transform(x, rows(work), *plan)
        for k in range(len(values)):
            column[k], _ = _bin(rows(work), k, plan[2])
    return values


@subroutine
def _transform(x: Any, z: Any, order: IntArray, matrix: np.ndarray, twiddles: np.ndarray) -> None:
    """Cooley and Tukey's algorithm from `x` to `z`, in which real and imaginary parts alternate.

    Two transforms are merged as soon as both exist, while they are still in the processor's cache.
    """
    stop = 0
    for part, first in enumerate(order):
        for k in range(len(matrix)):
            real = imaginary = 0.0
            for j in range(len(matrix)):
                n = first + 2 * j * len(order)
                a, b = multiply(x[n], x[n + 1], matrix[k, j].real, matrix[k, j].imag)
                real += a
                imaginary += b
            z[stop], z[stop + 1] = real, imaginary
            stop += 2
        span, stride = 2 * len(matrix), len(order)
        while part % 2:
            for k in range(span // 2):
                twiddle = twiddles[k * stride]
                high = stop - span + 2 * k
                low = high - span
                a, b = multiply(z[high], z[high + 1], twiddle.real, twiddle.imag)
                z[low], z[high] = z[low] + a, z[low] - a
                z[low + 1], z[high + 1] = z[low + 1] + b, z[low + 1] - b
            part, span, stride = part // 2, 2 * span, stride // 2
    z[stop], z[stop + 1] = z[0], z[1]  # the spectrum is periodic


@inlined
def _bin(z: Any, k: int, twiddles: np.ndarray) -> tuple[Any, Any]:
    """Return bin `k` of the real signal, from bin `k` of the complex one and its mirror image."""
    mirror = len(twiddles) - 2 * k
    a, b = multiply(z[2 * k + 1] + z[mirror + 1], z[mirror] - z[2 * k], twiddles[k].real, twiddles[k].imag)
    return z[2 * k] + z[mirror] + a, z[2 * k + 1] - z[mirror + 1] + b


@inlined
def multiply(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """Return the real and the imaginary part of (a + ib)(c + id)."""
    return a * c - b * d, a * d + b * c
