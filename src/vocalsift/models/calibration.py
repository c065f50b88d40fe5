"""Scores to probabilities, by one temperature. The winning class never changes."""

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray


def probabilities(scores: FloatArray, temperature: float = 1.0) -> FloatArray:
    odds = np.exp((scores - scores.max(axis=-1, keepdims=True)) / temperature)
    return odds / odds.sum(axis=-1, keepdims=True)


def calibrated_loss(scores: FloatArray, labels: IntArray, *, balanced: bool = False) -> tuple[float, float]:
    """Return the temperature of least log-loss on out-of-fold `scores`, shaped (rows, classes), and that loss.

    Each label counts as n/(n + classes) certain, so that scores without one error do not yield certainty.
    If `balanced`, every class weighs the same.
    """
    from scipy.optimize import minimize_scalar  # slow to import, and prediction does not need it

    n_rows, n_classes = scores.shape
    targets = (np.eye(n_classes)[labels] * n_rows + 1) / (n_rows + n_classes)
    margins = scores - scores.max(axis=1, keepdims=True)
    expected = np.sum(targets * margins, axis=1)
    weights = 1 / np.bincount(labels)[labels] if balanced else None

    def loss(log_temperature: float) -> float:
        temperature = np.exp(log_temperature)
        return float(
            np.average(np.log(np.exp(margins / temperature).sum(axis=1)) - expected / temperature, weights=weights)
        )

    best = minimize_scalar(loss, bounds=(-12, 12), method="bounded")
    return float(np.exp(best.x)), float(best.fun)
