"""Rates in percent, and their 95% intervals."""

from typing import Any, NamedTuple

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.evaluation.protocols import UNSEEN_SPEAKERS

FEWEST_SPEAKERS = 3
NEW_SPEAKERS, THESE_SPEAKERS = "new speakers", "these speakers only"


class Scores(NamedTuple):
    """One entry per decision. Under repeated splits an utterance, which is a row, is decided many times."""

    rows: IntArray
    folds: IntArray
    scores: FloatArray  # (decisions, labels)

    @property
    def predicted(self) -> IntArray:
        return self.scores.argmax(axis=1)

    @property
    def n(self) -> int:
        return len(np.unique(self.rows))


def confusion_counts(truth: IntArray, predicted: IntArray, n_labels: int) -> IntArray:
    return np.bincount(truth * n_labels + predicted, minlength=n_labels**2).reshape(n_labels, n_labels)


def uar(counts: IntArray) -> float:
    """Return the unweighted average recall of a confusion matrix, over the labels that were tested."""
    tested = counts.sum(axis=1)
    return float(100 * np.mean(np.diag(counts)[tested > 0] / tested[tested > 0]))


def accuracy(counts: IntArray) -> float:
    return float(100 * np.trace(counts) / counts.sum())


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    holds_for: str


class Jackknife(NamedTuple):
    """UAR, and what it would be without each unit.

    The unit is the speaker, since one speaker's utterances are not independent evidence about the next
    speaker. With fewer than three it is the utterance. Either way all decisions on an utterance leave together.
    """

    value: float
    without: FloatArray
    holds_for: str
    effective_n: float

    @classmethod
    def of(cls, scores: Scores, labels: IntArray, speakers: np.ndarray) -> "Jackknife":
        by_speaker = len(np.unique(speakers[scores.rows])) >= FEWEST_SPEAKERS
        units = np.unique(speakers, return_inverse=True)[1] if by_speaker else np.arange(len(labels))
        truth = labels[scores.rows]
        tested, right = np.zeros((2, units.max() + 1, labels.max() + 1))
        np.add.at(tested, (units[scores.rows], truth), 1)
        np.add.at(right, (units[scores.rows], truth), scores.predicted == truth)
        present = tested.sum(axis=0) > 0
        tested, right = tested[:, present], right[:, present]
        recall = right.sum(axis=0) / tested.sum(axis=0)
        rest = tested.sum(axis=0) - tested
        without = np.where(rest > 0, (right.sum(axis=0) - right) / np.maximum(rest, 1), recall).mean(axis=1)
        without[tested.sum(axis=1) == 0] = np.nan
        sizes = np.bincount(labels[np.unique(scores.rows)])
        effective_n = len(recall) ** 2 / np.sum(1 / sizes[sizes > 0])
        return cls(100 * recall.mean(), 100 * without, NEW_SPEAKERS if by_speaker else THESE_SPEAKERS, effective_n)

    def interval(self) -> Estimate:
        """Student's interval, widened if need be to Wilson's for independent utterances.

        Without that, speakers who happen to score alike (all perfectly, say) would yield no doubt at all.
        """
        margin, rate, shrink = _margin(self.without), self.value / 100, 1.96**2 / self.effective_n
        centre = (rate + shrink / 2) / (1 + shrink)
        half = np.sqrt(shrink * rate * (1 - rate) + shrink**2 / 4) / (1 + shrink)
        low, high = (
            min(self.value - margin, 100 * (centre - half)),
            max(self.value + margin, 100 * (centre + half)),
        )
        return Estimate(self.value, max(low, 0.0), min(high, 100.0), self.holds_for)

    def minus(self, other: "Jackknife") -> Estimate:
        """Return the difference in UAR, paired by unit."""
        own, theirs = (np.where(np.isnan(one.without), one.value, one.without) for one in (self, other))
        margin = _margin((own - theirs)[~(np.isnan(self.without) & np.isnan(other.without))])
        difference = self.value - other.value
        return Estimate(difference, max(difference - margin, -100.0), min(difference + margin, 100.0), self.holds_for)


def _margin(without: FloatArray) -> float:
    from scipy.special import stdtrit  # slow to import, and most tables have no interval

    without = without[~np.isnan(without)]
    return float(stdtrit(len(without) - 1, 0.975) * np.sqrt((len(without) - 1) * without.var()))


def overall_rates(scores: Scores, labels: IntArray, speakers: np.ndarray, split: str) -> dict[str, Any]:
    """Return UAR with its interval, accuracy and the number of utterances, as results state them."""
    estimate = Jackknife.of(scores, labels, speakers).interval()
    # An interval over speakers who were also trained on says nothing about a new one.
    seen = estimate.holds_for == NEW_SPEAKERS and split != UNSEEN_SPEAKERS
    accuracy = 100 * np.mean(scores.predicted == labels[scores.rows])
    rates = {"uar": estimate.value, "uar_low": estimate.low, "uar_high": estimate.high, "accuracy": accuracy}
    return {name: round(float(rate), 2) for name, rate in rates.items()} | {
        "n": scores.n,
        "interval": "speakers seen in training" if seen else estimate.holds_for,
    }
