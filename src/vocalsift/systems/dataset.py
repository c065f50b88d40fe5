"""Features by row, however they are stored, with the labels and speakers that go with them."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.selection.scaling import Scaling


@dataclass
class Dataset:
    """`read(feature_set, row)` gives an utterance's features.

    `speaker_wise` asks that inner validation hold out whole speakers. Given `reference`, each speaker is
    standardised by those of their rows that it marks, without their labels.
    """

    read: Callable[[str, int], FloatArray]
    labels: IntArray
    n_labels: int
    speakers: np.ndarray
    speaker_wise: bool = False
    reference: BoolArray | None = None
    _vectors: dict[str, FloatArray] = field(default_factory=dict)
    _frame_scalings: dict[str, Scaling] = field(default_factory=dict)

    def vectors(self, feature_set: str) -> FloatArray:
        """Return every row's features as they were extracted. Pass them through `by_speaker` before use."""
        if feature_set not in self._vectors:
            self._vectors[feature_set] = np.array([self.read(feature_set, row) for row in range(len(self.labels))])
        return self._vectors[feature_set]

    def by_speaker(self, vectors: FloatArray) -> FloatArray:
        """Standardise one vector per row within each speaker, if that was asked for."""
        if self.reference is None:
            return vectors
        standard = np.empty_like(vectors)
        for speaker in np.unique(self.speakers):
            own = self.speakers == speaker
            standard[own] = Scaling.fit(vectors[own & self.reference])(vectors[own])
        return standard

    def frames(self, row: int, components: IntArray | None = None) -> FloatArray:
        """Return a row's frames, standardised within its speaker if that was asked for."""
        frames = self.read("frames", row)
        if self.reference is not None:
            frames = self._frame_scaling(self.speakers[row])(frames).astype(np.float32)
        return frames if components is None else frames.take(components, axis=1)

    def _frame_scaling(self, speaker: str) -> Scaling:
        if speaker not in self._frame_scalings:
            rows = np.flatnonzero((self.speakers == speaker) & self.reference).tolist()
            self._frame_scalings[speaker] = Scaling.fit_parts(self.read("frames", row) for row in rows)
        return self._frame_scalings[speaker]
