"""The frame grid: 30 ms every 10 ms, with no padded last frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray

FRAME_RATE = 100
HOPS_PER_FRAME = 3
# Long signals are analysed this many frames at a time, which bounds memory.
CHUNK = 1024


class Signal(Protocol):
    """float32 samples at 8 or 16 kHz: an array, or anything that can be sliced into one."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> FloatArray: ...


@dataclass(frozen=True)
class Stretch:
    """The samples of `signal` from `start` up to `stop`, times `gain`. They are read only when they are sliced."""

    signal: Signal
    start: int
    stop: int
    gain: float = 1.0

    def __len__(self) -> int:
        return self.stop - self.start

    def __getitem__(self, span: slice) -> FloatArray:
        start, stop, _ = span.indices(len(self))
        return self.signal[self.start + start : self.start + stop] * np.float32(self.gain)


def hop_length(rate: int) -> int:
    return rate // FRAME_RATE


def frame_length(rate: int) -> int:
    return HOPS_PER_FRAME * hop_length(rate)


def count_frames(n_samples: int, rate: int) -> int:
    return max(0, n_samples // hop_length(rate) - HOPS_PER_FRAME + 1)


def frame_samples(first: int, last: int, rate: int) -> tuple[int, int]:
    """Return the samples at which the frames from `first` up to `last` start and stop."""
    return int(first * hop_length(rate)), int((last - 1) * hop_length(rate) + frame_length(rate))


def frame_times(frames: IntArray) -> FloatArray:
    """Return the centre of each frame in seconds."""
    return (frames + HOPS_PER_FRAME / 2) / FRAME_RATE


def chunks(frames: IntArray) -> Iterator[IntArray]:
    """Split ascending frame numbers into pieces that each span at most `CHUNK` frames."""
    start = 0
    while start < len(frames):
        stop = int(frames.searchsorted(frames[start] + CHUNK))
        yield frames[start:stop]
        start = stop


def excerpt(signal: Signal, rate: int, frames: IntArray, margin: int) -> tuple[FloatArray, IntArray]:
    """Return the samples that cover `frames` and `margin` more each side, and where each frame starts.

    Beyond the ends of the signal there are zeros.
    """
    first = int(frames[0]) * hop_length(rate) - margin
    last = int(frames[-1]) * hop_length(rate) + frame_length(rate) + margin
    samples = np.zeros(last - first, dtype=np.float32)
    inside = signal[max(first, 0) : last]
    padding = max(-first, 0)
    samples[padding : padding + len(inside)] = inside
    return samples, frames * hop_length(rate) - first
