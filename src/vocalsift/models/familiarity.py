"""How unlike the training set a recording is, and what that does to its probabilities."""

from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.models.examples import Examples, Rows
from vocalsift.models.projection import blocks, standardised
from vocalsift.selection.scaling import Scaling


class Familiarity(NamedTuple):
    mean: FloatArray
    scale: FloatArray

    def distances(self, features: FloatArray) -> FloatArray:
        """Return about 1 for each row that is like the training set's, and more for others."""
        return np.mean(standardised(features, self.mean, self.scale) ** 2, axis=-1)

    def flattened(self, scores: FloatArray, distances: FloatArray) -> FloatArray:
        """Return logits with the same winner, and less certain the farther the row is."""
        return scores / np.maximum(distances, 1)[..., None] ** 2

    def is_unlike(self, distances: FloatArray) -> bool:
        """Return whether these recordings, as a group, are unlike the training set."""
        return bool(np.median(distances) > 1.3 + 0.5 / np.sqrt(len(distances)))


def fit_familiarity(rows: Rows, examples: Examples) -> Familiarity:
    return Familiarity(*Scaling.fit_parts(rows[numbers] for numbers in blocks(np.arange(rows.shape[0]))))
