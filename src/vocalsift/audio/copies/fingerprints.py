"""A few bytes by which a take is recognised after it was encoded, scaled, resampled or trimmed.

Anchors are the moments at which the sound is loudest, about four in a second. They move with the sound when it is
trimmed. For each, a fingerprint holds the time, and whether the spectrum around it rises or falls at 256 steps of
6.25 Hz. So fine a detail comes from the exact course of the pitch, which no speaker repeats. It holds no level,
formant or phase, and so cannot be turned back into speech.

Model files store fingerprints. A change to this module makes their training recordings unrecognisable.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray

BIN_HZ = 6.25
FIRST_BIN, BITS = 32, 256
# Loudness is measured in cells of 5 ms, each ten sums over half a millisecond.
SUMS_PER_SECOND, SUMS_PER_CELL = 2000, 10
SMOOTHING = np.hanning(13)[1:-1].astype(np.float32)
# An anchor is the loudest cell within this many, and within 25 dB of the loudest of all.
REACH = 8
QUIETEST = 10 ** (-25 / 10)
# Clicks and beeps may be the same in every recording, and are no anchors. The spectrum of a click changes by less than
# this share from bin to bin, and that of a beep has nearly all of its power in a few bins.
SMOOTH = 0.1
BEEP_BINS, BEEP_SHARE = 12, 0.98
# A fingerprint is the recording's length in ms as four bytes, and then one of these for each anchor.
ANCHOR = np.dtype([("ms", "<u4"), ("bits", "u1", BITS // 8)])


class Anchors(NamedTuple):
    """What a fingerprint holds."""

    length_ms: int
    times_ms: IntArray
    bits: NDArray[np.uint64]  # a row for each anchor


def unpack(fingerprint: bytes) -> Anchors:
    body = fingerprint[4:]
    records = np.frombuffer(body, ANCHOR, len(body) // ANCHOR.itemsize)
    bits = np.ascontiguousarray(records["bits"]).view(np.uint64)
    return Anchors(int.from_bytes(fingerprint[:4], "little"), records["ms"].astype(int), bits)


class Fingerprinter:
    """Takes the successive blocks of one mono recording at 8 kHz or more, which should be many seconds long."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.length = 0
        self.records = b""
        # Summed over the anchors, in bins of BIN_HZ. It also shows how much of the band the recording has.
        self.power = np.zeros(round(rate / BIN_HZ) // 2 + 1)
        self.n_anchors = 0

    @property
    def fingerprint(self) -> bytes:
        return (1000 * self.length // self.rate).to_bytes(4, "little") + self.records

    def add(self, block: FloatArray) -> None:
        positions = _anchors(block, self.rate)
        spectra = _spectra(block, self.rate, positions)
        steps = spectra[:, FIRST_BIN : FIRST_BIN + BITS + 1]
        slopes = np.diff(steps)
        records = np.empty(len(positions), ANCHOR)
        records["ms"] = 1000 * (self.length + positions) // self.rate
        records["bits"] = np.packbits(slopes > 0, axis=1)
        is_speech = ~_is_click_or_beep(steps, slopes)
        # One soft vowel can be as pure as a beep, and must still be recognised.
        self.records += (records[is_speech] if is_speech.any() else records).tobytes()
        self.power += np.einsum("ij,ij->j", spectra, spectra)
        self.n_anchors += len(positions)
        self.length += len(block)


def _is_click_or_beep(steps: FloatArray, slopes: FloatArray) -> BoolArray:
    is_click = np.abs(slopes).sum(axis=1) < SMOOTH * steps.sum(axis=1)
    powers = np.sort(steps) ** 2
    return is_click | (powers[:, -BEEP_BINS:].sum(axis=1) > BEEP_SHARE * powers.sum(axis=1))


def _spectra(samples: FloatArray, rate: int, positions: IntArray) -> FloatArray:
    """Return the magnitude spectrum of the 320 ms around each position."""
    from scipy.fft import rfft  # six times as fast as numpy's, but slow to import

    size = round(rate / BIN_HZ)
    padded = np.zeros(len(samples) + 2 * size, np.float32)
    padded[size:-size] = samples
    halves = sliding_window_view(padded, size)
    window = _window(2 * size)
    # Adding the halves of a frame gives every second bin of its transform, at half the cost.
    folded = halves[positions] * window[:size]
    folded += halves[positions + size] * window[size:]
    return np.abs(rfft(folded))


def _anchors(samples: FloatArray, rate: int) -> IntArray:
    per_sum = round(rate / SUMS_PER_SECOND)
    n_cells = (len(samples) // per_sum - 1) // SUMS_PER_CELL
    if n_cells < 1:
        return np.empty(0, int)
    # Differences of short sums pass the band around 700 Hz, which every codec and rate keeps.
    sums = samples[: (n_cells * SUMS_PER_CELL + 1) * per_sum].reshape(-1, per_sum) @ np.ones(per_sum, np.float32)
    passed = np.diff(sums).reshape(n_cells, SUMS_PER_CELL)
    margin = REACH + len(SMOOTHING) // 2
    energy = np.zeros(n_cells + 2 * margin, np.float32)
    energy[margin:-margin] = np.einsum("ij,ij->i", passed, passed)
    loudness = np.convolve(energy, SMOOTHING, "valid")
    neighbours = sliding_window_view(loudness, n_cells)
    own = neighbours[REACH]
    loudest_before = np.maximum(neighbours[:REACH].max(axis=0), QUIETEST * own.max())
    cells = np.flatnonzero((own > loudest_before) & (own >= neighbours[REACH + 1 :].max(axis=0)))
    return (cells * SUMS_PER_CELL + SUMS_PER_CELL // 2) * per_sum


@lru_cache(maxsize=16)
def _window(size: int) -> FloatArray:
    """A Hann window, scaled so that white noise has the same spectrum as its deviation."""
    window = np.hanning(size)
    return (window / np.linalg.norm(window)).astype(np.float32)
