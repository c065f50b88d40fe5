"""How much of the band a recording really has. Resamplers and codecs leave a cliff in the spectrum."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vocalsift.audio.fingerprints import BIN_HZ
from vocalsift.audio.signals import WIDE_RATE
from vocalsift.base.arrays import BoolArray, FloatArray, IntArray

CELL_HZ = 100
N_CELLS = WIDE_RATE // 2 // CELL_HZ
# Speech has steep falls of its own below this.
LOWEST_CLIFF_HZ = 3000
# The level before a cliff is the mean over these cells below its foot, which leaves room for the filter's slope.
FARTHEST_BELOW, NEAREST_BELOW = 10, 5
CLIFF_DB = 35
# A recording goes on past another's cliff if it falls by less than this there, and stays this far above that foot.
GOES_ON_DB = 25
PAST_CELLS = 2


def band_levels(power: FloatArray) -> bytes:
    """Return the level of each 100 Hz up to 8 kHz, in dB under full scale, from a spectrum in bins of `BIN_HZ`."""
    bins = round(CELL_HZ / BIN_HZ)
    n_cells = min(len(power) // bins, N_CELLS)
    cells = power[: n_cells * bins].reshape(n_cells, bins).sum(axis=1) / bins
    decibels = -10 * np.log10(np.minimum(cells, 1) + 1e-20)
    return decibels.astype(np.uint8).tobytes().ljust(N_CELLS, b"\xff")


class Spectra:
    """The `band_levels` of some recordings, as far as an analysis at `rate` sees them."""

    def __init__(self, levels: list[bytes], rate: int) -> None:
        self.n_cells = rate // 2 // CELL_HZ
        decibels = -np.frombuffer(b"".join(levels), np.uint8).reshape(-1, N_CELLS)[:, : self.n_cells].astype(np.float32)
        self.loudest_above = np.maximum.accumulate(decibels[:, ::-1], axis=1)[:, ::-1]
        before = sliding_window_view(decibels, FARTHEST_BELOW - NEAREST_BELOW, axis=1).mean(axis=2)
        first = LOWEST_CLIFF_HZ // CELL_HZ
        self.falls = np.zeros_like(decibels)
        self.falls[:, first:] = before[:, first - FARTHEST_BELOW : self.n_cells - FARTHEST_BELOW]
        self.falls[:, first:] -= self.loudest_above[:, first:]

    def cliffs(self) -> IntArray:
        """Return for each recording the Hz at which its cliff ends, or half the rate if it shows none."""
        is_cliff = self.falls >= CLIFF_DB
        return CELL_HZ * np.where(is_cliff.any(axis=1), is_cliff.argmax(axis=1), self.n_cells)

    def go_past(self, recording: int, hz: int) -> BoolArray:
        """Return which recordings have sound past the cliff that `recording` has at `hz`."""
        cell = min(hz // CELL_HZ + PAST_CELLS, self.n_cells - 1)
        is_above_foot = self.loudest_above[:, cell] > self.loudest_above[recording, cell] + GOES_ON_DB
        return is_above_foot & (self.falls[:, cell] < GOES_ON_DB)
