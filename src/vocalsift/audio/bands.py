"""How much of the band a recording really has. Resamplers and codecs leave a cliff in the spectrum."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vocalsift.audio.copies.fingerprints import BIN_HZ
from vocalsift.audio.signals import WIDE_RATE
from vocalsift.base.arrays import BoolArray, FloatArray, IntArray

CELL_HZ = 100
N_CELLS = WIDE_RATE // 2 // CELL_HZ
# Speech has steep falls of its own below this.
LOWEST_CLIFF_HZ = 3000
# The level before a cliff is the mean over these cells below its foot, which leaves room for the filter's slope.
FARTHEST_BELOW, NEAREST_BELOW = 10, 5
CLIFF_DB = 35
# Recordings are compared `PAST_CELLS` above the lowest cliff. One has clearly ended there if its level fell by
# `CLEAR_DB`. It clearly goes on if it did not, and is `CLEAR_DB` louder than the recording with that cliff.
PAST_CELLS, CLEAR_DB = 2, 25
# If a smaller share of the recordings than this go on, clipping may be all that fills their band.
FEWEST_GOING_ON = 0.03
# Clipping fills the band of a loud take. Full scale is a sign of it where the usual peak is well under that.
FULL_SCALE, UNNORMALISED_PEAK = 0.999, 0.8


class Cliff(NamedTuple):
    """Where some recordings end while others go on. Quiet ones may show neither."""

    hz: int
    narrowest: int  # the position of a recording that has it
    end_there: BoolArray
    go_on: BoolArray


def band_levels(power: FloatArray) -> bytes:
    """Return the level of each 100 Hz up to 8 kHz, in dB under full scale, from a spectrum in bins of `BIN_HZ`."""
    bins = round(CELL_HZ / BIN_HZ)
    n_cells = min(len(power) // bins, N_CELLS)
    cells = power[: n_cells * bins].reshape(n_cells, bins).mean(axis=1)
    decibels = -10 * np.log10(np.minimum(cells, 1) + 1e-20)
    return decibels.astype(np.uint8).tobytes().ljust(N_CELLS, b"\xff")


class Spectra:
    """The spectra of some recordings, as far as an analysis at `rate` sees them.

    `sounds` is a table with a row for each recording, with its `band_levels` and its `peak`.
    """

    def __init__(self, sounds: Any, rate: int) -> None:
        self.n_cells = rate // 2 // CELL_HZ
        self.peaks = np.asarray(sounds["peak"])
        levels = np.frombuffer(b"".join(sounds["band_levels"]), np.uint8).reshape(-1, N_CELLS)
        decibels = -levels[:, : self.n_cells].astype(np.float32)
        self.loudest_above = np.maximum.accumulate(decibels[:, ::-1], axis=1)[:, ::-1]
        before = sliding_window_view(decibels, FARTHEST_BELOW - NEAREST_BELOW, axis=1).mean(axis=2)
        first = LOWEST_CLIFF_HZ // CELL_HZ
        self.falls = np.zeros_like(decibels)
        self.falls[:, first:] = before[:, first - FARTHEST_BELOW : self.n_cells - FARTHEST_BELOW]
        self.falls[:, first:] -= self.loudest_above[:, first:]
        # For each recording, the Hz at which its cliff ends, or half the rate if it shows none.
        self.cliffs = CELL_HZ * self._first_cells(CLIFF_DB)

    def _first_cells(self, decibels: float) -> IntArray:
        has_fallen = self.falls >= decibels
        return np.where(has_fallen.any(axis=1), has_fallen.argmax(axis=1), self.n_cells)

    def lowest_cliff(self) -> Cliff | None:
        """Return the lowest cliff, if the recordings differ in having it."""
        narrowest, hz = int(self.cliffs.argmin()), int(self.cliffs.min())
        if hz == self.n_cells * CELL_HZ:
            return None
        past = min(hz // CELL_HZ + PAST_CELLS, self.n_cells - 1)
        end_there = self.falls[:, past] >= CLEAR_DB
        go_on = ~end_there & (self.loudest_above[:, past] >= self.loudest_above[narrowest, past] + CLEAR_DB)
        if np.median(self.peaks) < UNNORMALISED_PEAK:
            go_on &= self.peaks < FULL_SCALE
        if go_on.mean() < FEWEST_GOING_ON:
            return None
        edges = self._first_cells(CLEAR_DB)
        if end_there.any() and np.median(edges[go_on]) - np.median(edges[end_there]) < PAST_CELLS:
            return None  # those that go on end within the same slope, and are only louder there
        return Cliff(hz, narrowest, end_there, go_on)
