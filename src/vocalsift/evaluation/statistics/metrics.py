"""Metrics of labels, in percent, and of numbers.

Each is a function of sums over decisions. Its value without one speaker therefore costs a subtraction, and
the whole jackknife takes linear time. `UAR(truth, predicted)` gives the plain value. Labels are indices.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray

Values = np.ndarray  # indices of labels, or numbers
# Averages one value per decision. The result has the mean without each unit in turn, and last that of all decisions.
Mean = Callable[[Values], FloatArray]


class Jackknife(NamedTuple):
    """A metric, and what it would be without each unit of decisions."""

    value: float
    without: FloatArray
    shares: FloatArray  # each unit's weight in the value; they sum to 1
    trials: float  # the effective sample size


class Metric(ABC):
    lowest: float
    highest: float

    @abstractmethod
    def jackknife(self, truth: Values, predicted: Values, units: IntArray, n_units: int) -> Jackknife | None:
        """Return None where the metric is undefined."""

    @abstractmethod
    def bounds(self, value: float, margin: float) -> tuple[float, float]:
        """Return `value` ± `margin`, skewed as the metric's errors are near the ends of its range."""

    def __call__(self, truth: Values, predicted: Values) -> float:
        found = self.jackknife(truth, predicted, np.zeros(len(truth), int), 1)
        return found.value if found else np.nan


def confusion_counts(truth: IntArray, predicted: IntArray, n_labels: int) -> IntArray:
    """Return how often each true label (a row) was given each label (a column)."""
    return np.bincount(truth * n_labels + predicted, minlength=n_labels**2).reshape(n_labels, n_labels)


@dataclass(frozen=True)
class Rate(Metric):
    """The mean of one or more ratios of hits to trials, in percent. A ratio without any trial is left out.

    With a `label` it is that label's ratio alone, and NaN if that has no trial.
    """

    kind: Literal["recall", "precision", "f1", "accuracy"]
    label: int | None = None
    lowest = 0.0
    highest = 100.0

    def _counts(self, truth: Values, predicted: Values, units: IntArray, n_units: int) -> tuple[Values, Values]:
        """Return the hits and the trials, both shaped (units, ratios)."""
        n_labels = max(truth.max(initial=0), predicted.max(initial=0)) + 1
        chosen = slice(None) if self.label is None else slice(self.label, self.label + 1)

        def count(labels: Values, weights: Values | None = None) -> Values:
            return np.bincount(units * n_labels + labels, weights, n_units * n_labels).reshape(-1, n_labels)[:, chosen]

        hits, tested = count(truth, truth == predicted), count(truth)
        match self.kind:
            case "recall":
                return hits, tested
            case "precision":
                return hits, count(predicted)
            case "f1":  # of the labels that were tested
                return hits, tested.any(axis=0) * (tested + count(predicted)) / 2
        return hits.sum(axis=1, keepdims=True), tested.sum(axis=1, keepdims=True)

    def jackknife(self, truth: Values, predicted: Values, units: IntArray, n_units: int) -> Jackknife | None:
        hits, trials = self._counts(truth, predicted, units, n_units)
        tried = trials.any(axis=0)
        if not tried.any():
            return None
        hits, trials = hits[:, tried], trials[:, tried]
        all_hits, all_trials = hits.sum(axis=0), trials.sum(axis=0)
        ratios = all_hits / all_trials
        # If a label has only one speaker, it keeps its ratio without that speaker, so the mean is over the same labels.
        without = np.tile(ratios, (n_units, 1))
        np.divide(all_hits - hits, all_trials - trials, out=without, where=trials < all_trials)
        return Jackknife(
            value=100 * ratios.mean(),
            without=100 * without.mean(axis=1),
            shares=(trials / all_trials).mean(axis=1),
            trials=len(ratios) ** 2 / sum(1 / all_trials),
        )

    def bounds(self, value: float, margin: float) -> tuple[float, float]:
        if margin == 0 or value in (self.lowest, self.highest):
            return value, value
        return wilson_bounds(value, margin**2 / (value * (100 - value)))


def wilson_bounds(percent: float, doubt: float) -> tuple[float, float]:
    """Return Wilson's interval of a rate, where `doubt` is the squared quantile over the number of trials."""
    centre = (percent + 50 * doubt) / (1 + doubt)
    half = np.sqrt(doubt * percent * (100 - percent) + (50 * doubt) ** 2) / (1 + doubt)
    return np.clip(centre - half, 0, percent), np.clip(centre + half, percent, 100)


class NumberMetric(Metric):
    @abstractmethod
    def formula(self, truth: Values, predicted: Values, mean: Mean) -> FloatArray: ...

    def jackknife(self, truth: Values, predicted: Values, units: IntArray, n_units: int) -> Jackknife | None:
        if len(truth) == 0:
            return None
        sizes = np.bincount(units, minlength=n_units + 1)

        def mean(values: Values) -> FloatArray:
            sums = np.bincount(units, values, len(sizes))
            return (sums.sum() - sums) / (len(units) - sizes)

        with np.errstate(all="ignore"):
            values = self.formula(truth, predicted, mean)
        is_defined, values = np.isfinite(values), values.clip(self.lowest, self.highest)
        without = np.where(is_defined, values, values[-1])[:-1]
        return Jackknife(values[-1], without, sizes[:-1] / len(units), len(units)) if is_defined[-1] else None


def _covariance(one: Values, other: Values, mean: Mean) -> FloatArray:
    """That of a constant is exactly 0, and not a rounding error."""
    one, other = one - one.mean(), other - other.mean()
    covariance = mean(one * other) - mean(one) * mean(other)
    return np.where(abs(covariance) > 1e-12 * abs(one * other).mean(), covariance, 0.0)


class Correlation(NumberMetric):
    lowest = -1.0
    highest = 1.0

    def bounds(self, value: float, margin: float) -> tuple[float, float]:
        if abs(value) == 1:
            return max(value - margin, -1.0), min(value + margin, 1.0)
        centre, half = np.arctanh(value), margin / (1 - value**2)  # Fisher's z
        return np.tanh(centre - half), np.tanh(centre + half)


class Concordance(Correlation):
    """Lin's concordance correlation (CCC), which falls with an error of level or scale as well."""

    def formula(self, truth: Values, predicted: Values, mean: Mean) -> FloatArray:
        shared = 2 * _covariance(truth, predicted, mean)
        return shared / (shared + mean((predicted - truth) ** 2))


class Pearson(Correlation):
    """NaN where either side is constant."""

    def formula(self, truth: Values, predicted: Values, mean: Mean) -> FloatArray:
        variances = _covariance(truth, truth, mean) * _covariance(predicted, predicted, mean)
        return _covariance(truth, predicted, mean) / np.sqrt(variances)


class MeanAbsoluteError(NumberMetric):
    lowest = 0.0
    highest = np.inf

    def formula(self, truth: Values, predicted: Values, mean: Mean) -> FloatArray:
        return mean(abs(predicted - truth))

    def bounds(self, value: float, margin: float) -> tuple[float, float]:
        if value == 0:
            return 0.0, margin
        factor = np.exp(margin / value)  # symmetric in the logarithm
        return value / factor, value * factor


UAR = Rate("recall")
ACCURACY = Rate("accuracy")
MACRO_F1 = Rate("f1")
# Each of these takes a label.
Recall, Precision, F1 = partial(Rate, "recall"), partial(Rate, "precision"), partial(Rate, "f1")
CCC = Concordance()
PEARSON = Pearson()
MAE = MeanAbsoluteError()
