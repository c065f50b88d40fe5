"""How much of a recording is clipped, even if it was made quieter afterwards."""

import numpy as np

from vocalsift.base.arrays import FloatArray

# Samples are at the ceiling if they reach this share of it.
AT_CEILING = 0.999
# Without clipping, more samples lie between this share and the last than at the ceiling, even in a pure tone.
UNDER_CEILING = 0.99
# Fewer samples than this may meet at the peak by chance.
FEWEST_CLIPPED = 5


class ClippingMeter:
    """Takes the successive blocks of one mono recording, and looks for samples that pile up at its peak."""

    def __init__(self, is_lossy: bool) -> None:
        # A lossy codec turns a flat top at full scale into ripples around it.
        self.highest_ceiling = 1.0 if is_lossy else np.inf
        self.length = 0
        self.loudest = 0.0  # the highest ceiling so far
        self.blocks: list[tuple] = []  # the ceiling of each, and how many samples are at and just under that

    def add(self, block: FloatArray) -> None:
        self.length += len(block)
        ceiling = min(float(max(block.max(initial=0), -block.min(initial=0))), self.highest_ceiling)
        self.loudest = max(self.loudest, ceiling)
        if ceiling and ceiling >= AT_CEILING * self.loudest:
            magnitudes = np.abs(block)
            is_at = magnitudes >= AT_CEILING * ceiling
            magnitudes[is_at] = -1
            # In a coarsely quantised signal, the next level down may be farther away.
            is_under = magnitudes >= min(UNDER_CEILING * ceiling, magnitudes.max(initial=0))
            self.blocks.append((ceiling, np.count_nonzero(is_at), np.count_nonzero(is_under)))

    @property
    def share(self) -> float:
        """The share of all samples that are clipped."""
        ceilings, *counts = np.reshape(self.blocks, (-1, 3)).T
        n_at, n_under = np.dot(counts, ceilings >= AT_CEILING * self.loudest)
        return float(n_at / self.length) if n_at >= max(FEWEST_CLIPPED, 2 * n_under) else 0.0
