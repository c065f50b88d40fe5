"""Which frames are loud and voiced: the contours that every feature set starts from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray


class Voicing(NamedTuple):
    """One value per frame. F0 and periodicity are 0 in frames that are not loud."""

    power: FloatArray  # mean square, with the frame's mean removed
    f0: FloatArray
    periodicity: FloatArray
    voiced: BoolArray
    kept: BoolArray  # the voiced frames or, where there are too few, the loud ones
    creaky: BoolArray  # beside those, the frames in which a voice rings without holding a pitch
    depth: FloatArray  # dB under the loudest frame of the frame's own phrase; infinite between phrases

    @classmethod
    def of_pause(cls, power: FloatArray) -> "Voicing":
        f0, periodicity = np.zeros((2, len(power)), np.float32)
        voiced, kept, creaky = np.zeros((3, len(power)), bool)
        return cls(power, f0, periodicity, voiced, kept, creaky, np.full(len(power), np.inf, np.float32))

    @classmethod
    def joined(cls, parts: Sequence["Voicing"]) -> "Voicing":
        return parts[0] if len(parts) == 1 else cls._make(map(np.concatenate, zip(*parts, strict=True)))

    @property
    def decibels(self) -> FloatArray:
        return 10 * np.log10(self.power)

    @property
    def spoken(self) -> IntArray:
        """The frames from the first loud one to the last."""
        (loud,) = self.f0.nonzero()
        return np.arange(loud[0], loud[-1] + 1)

    def between(self, first: int, last: int) -> "Voicing":
        return Voicing._make(contour[first:last] for contour in self)

    def silent_outside(self, spans: Sequence[tuple[int, int]]) -> "Voicing":
        """Return the voicing in which all is a pause but the frames of these spans."""
        voicing = Voicing.of_pause(self.power)
        for first, last in spans:
            for new, old in zip(voicing[1:], self[1:], strict=True):
                new[first:last] = old[first:last]
        return voicing
