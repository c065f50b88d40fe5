"""Imputation and standardisation, fitted on training rows and then frozen."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import FloatArray


def mean_and_variance(parts: Iterable[FloatArray]) -> tuple[FloatArray, FloatArray]:
    """Return those of each column over the rows of all `parts`, holding one at a time (Chan's update).

    A missing value counts as the mean.
    """
    n_rows = 0
    count = mean = squares = np.zeros(1)
    for part in parts:
        missing = np.isnan(part)
        if missing.any():
            own_count, part = len(part) - missing.sum(axis=0), np.where(missing, 0, part)
        else:
            own_count = np.full(part.shape[1], len(part))
        own_mean = part.sum(axis=0, dtype=np.float64) / np.maximum(own_count, 1)
        deviations = part - own_mean
        np.copyto(deviations, 0, where=missing)
        share = own_count / np.maximum(count + own_count, 1)
        squares = squares + np.einsum("rf,rf->f", deviations, deviations) + (own_mean - mean) ** 2 * count * share
        mean = mean + (own_mean - mean) * share
        count = count + own_count
        n_rows += len(part)
    return mean, squares / n_rows


class Scaling(NamedTuple):
    """A missing value becomes the training mean. A feature that is constant or always missing becomes 0."""

    mean: FloatArray
    inverse_deviation: FloatArray

    @classmethod
    def fit(cls, features: FloatArray) -> "Scaling":
        return cls.fit_parts([features])

    @classmethod
    def fit_parts(cls, parts: Iterable[FloatArray]) -> "Scaling":
        mean, variance = mean_and_variance(parts)
        spread = np.sqrt(variance)
        varies = spread > 1e-12 * np.abs(mean)
        return cls(mean, np.divide(1, spread, out=np.zeros_like(spread), where=varies))

    def __call__(self, features: FloatArray) -> FloatArray:
        scaled = (features - self.mean) * self.inverse_deviation
        scaled[np.isnan(scaled)] = 0
        return scaled
