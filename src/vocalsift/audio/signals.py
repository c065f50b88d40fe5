"""Files and arrays to signals at the rate of analysis, in memory that does not grow with their length."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soxr

from vocalsift.audio.decoding.blocks import check_rate, check_samples, opened, read_blocks
from vocalsift.audio.decoding.channels import Mixer
from vocalsift.audio.decoding.reader import BLOCK
from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal, counted
from vocalsift.base.spill import Spill

WIDE_RATE, NARROW_RATE = 16000, 8000
SHORTEST_MS = 30
# 80 dB under full scale: three steps of 16-bit audio, which is no more than dither.
SILENCE = 1e-4
SAMPLES_IN_MEMORY = 1 << 22
SAMPLES_AT_ONCE = 1 << 18

# The start and the end in seconds. None stands for that of the file.
Span = tuple[float | None, float | None]
WHOLE = (None, None)


def analysis_rate(lowest_rate: float) -> int:
    return WIDE_RATE if lowest_rate >= WIDE_RATE else NARROW_RATE


@dataclass
class Extent:
    """The length and the range of some samples, at their own rate. `mono` updates it as it reads them."""

    rate: int
    length: int = 0
    lowest: float = np.inf
    highest: float = -np.inf
    # If the samples are a mixture of channels that carry different things, one channel for each, counted from 1.
    separate_channels: tuple[int, ...] = ()

    @property
    def seconds(self) -> float:
        return self.length / self.rate

    @property
    def peak(self) -> float:
        return max(-self.lowest, self.highest)

    @property
    def emptiness(self) -> str | None:
        """Why there is nothing to analyse, if so."""
        if self.length * 1000 < SHORTEST_MS * self.rate:
            return f"shorter than one frame of {SHORTEST_MS} ms"
        return "silent" if self.highest - self.lowest < 2 * SILENCE else None


def mono(blocks: Iterable[FloatArray], extent: Extent, channel: int | None) -> Iterator[FloatArray]:
    """Yield one `channel` of the blocks, counted from 1, or else their mixture, and add that to `extent`."""
    mixer = None
    for block in blocks:
        n_channels = block.shape[1]
        if channel is None and n_channels > 1:
            mixer = mixer or Mixer(extent.rate, n_channels)
            samples = mixer.mix(block)
        elif channel is None or 1 <= channel <= n_channels:
            samples = np.ascontiguousarray(block[:, (channel or 1) - 1])
        else:
            raise Refusal(f"it has no channel {channel}, only {counted(n_channels, 'channel')} counted from 1")
        extent.length += len(samples)
        extent.lowest = float(samples.min(initial=extent.lowest))
        extent.highest = float(samples.max(initial=extent.highest))
        yield samples
    if mixer:
        extent.separate_channels = mixer.separate_channels()


class Resampler:
    """Brings mono float32 samples to `rate` as they arrive, with nothing above `band` Hz."""

    def __init__(self, own_rate: int, rate: int, band: int | None = None) -> None:
        # Passing through twice the band's rate is a steep low-pass filter without delay.
        lowest_rate = min(2 * band, rate) if band else rate
        steps = [(own_rate, lowest_rate), (lowest_rate, rate)]
        self.streams = [soxr.ResampleStream(old, new, 1) for old, new in steps if old != new]

    def feed(self, samples: FloatArray, *, last: bool = False) -> FloatArray:
        for stream in self.streams:
            samples = stream.resample_chunk(np.ascontiguousarray(samples), last=last)
        return samples

    def close(self) -> FloatArray:
        """Return the samples that the filters still hold."""
        return self.feed(np.empty(0, np.float32), last=True)


class Spool:
    """Samples kept in a temporary file, and sliced like an array."""

    def __init__(self, blocks: Iterable[FloatArray]) -> None:
        self._spill = Spill()
        self.length = sum(self._spill.append(np.ascontiguousarray(block).data)[1] for block in blocks) // 4

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> FloatArray:
        start, stop, _ = span.indices(self.length)
        data = os.pread(self._spill.file.fileno(), 4 * max(stop - start, 0), 4 * start)
        return np.frombuffer(bytearray(data), np.float32)


class Audio(NamedTuple):
    signal: FloatArray | Spool
    rate: int
    source: Extent


def name_of(audio: Any) -> str | None:
    """Return a path as it was given, or the name of an open file."""
    name = getattr(audio, "name", None) if hasattr(audio, "read") else audio
    return os.fspath(name) if isinstance(name, str | os.PathLike) else None


@contextmanager
def naming(audio: Any) -> Iterator[None]:
    """Put the name of `audio`, if it has one, before the cause of any refusal."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{name_of(audio) or 'The audio'}: {refusal}") from None


def read_audio(path: str | Path, rate: int | None = None, band: int | None = None, channel: int | None = None) -> Audio:
    """Decode a file at `rate`, or at the rate of analysis that its own allows, with nothing above `band` Hz.

    Without a `channel`, all that are not empty are mixed. `source.separate_channels` then says if they should not be.
    """
    (audio,) = read_segments(path, [WHOLE], rate, band, channel)
    return audio


def read_segments(
    path: str | Path,
    spans: Iterable[Span],
    rate: int | None = None,
    band: int | None = None,
    channel: int | None = None,
) -> Iterator[Audio]:
    """Yield what `read_audio` gives for each span. If their starts ascend, the file is decoded only once."""
    with opened(path) as reader:
        for span in spans:
            yield _resampled(read_blocks(reader, *span), reader.encoding.rate, rate, band, channel)


def array_audio(
    samples: Any, own_rate: float, rate: int | None = None, band: int | None = None, channel: int | None = None
) -> Audio:
    """Like `read_audio`, for whatever `as_floats` takes."""
    check_rate(own_rate)
    floats = as_floats(samples)
    size = BLOCK // floats.shape[1]  # as a file is read
    blocks = (floats[start : start + size] for start in range(0, max(len(floats), 1), size))
    return _resampled(blocks, round(own_rate), rate, band, channel)


def as_floats(samples: Any) -> FloatArray:
    """Return float32 shaped (samples, channels), from floats in [-1, 1] or integers of up to 32 bits.

    The channels are on the shorter axis.
    """
    samples = np.asarray(samples)
    kind, bits = samples.dtype.kind, 8 * samples.dtype.itemsize
    if samples.ndim not in (1, 2) or not (kind == "f" or (kind in "iu" and bits <= 32)):
        raise Refusal(
            f"it should be floats, int16 or int32 on one or two axes, not {samples.dtype} shaped {samples.shape}"
        )
    floats = np.require(samples, np.float32, ["W", "C"])
    if kind != "f":
        floats = floats * np.float32(2.0 ** (1 - bits))
    if kind == "u":
        floats -= 1
    check_samples(floats)
    if floats.ndim == 1 or not floats.size:
        return floats.reshape(-1, 1)
    return floats.T if floats.shape[0] < floats.shape[1] else floats


def _resampled(
    blocks: Iterable[FloatArray], own_rate: int, rate: int | None, band: int | None, channel: int | None
) -> Audio:
    source = Extent(own_rate)
    rate = rate or analysis_rate(own_rate)
    resampler = Resampler(own_rate, rate, band)

    def resampled() -> Iterator[FloatArray]:
        yield from map(resampler.feed, mono(blocks, source, channel))
        if resampler.streams:
            yield resampler.close()

    return Audio(gathered(resampled()), rate, source)


def blocks_of(signal: Any) -> Iterator[FloatArray]:
    """Yield the samples of an array, or of a signal that lies on disk, a few seconds at a time."""
    return (signal[start : start + SAMPLES_AT_ONCE] for start in range(0, len(signal), SAMPLES_AT_ONCE))


def gathered(blocks: Iterator[FloatArray]) -> FloatArray | Spool:
    """Join the blocks, in a temporary file if they are long."""
    held: list[FloatArray] = []
    length = 0
    for block in blocks:
        if length > SAMPLES_IN_MEMORY:
            return Spool(chain(held, [block], blocks))
        held.append(block)
        length += len(block)
    return held[0] if len(held) == 1 else np.concatenate(held)
