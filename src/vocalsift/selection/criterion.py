"""The Bayes classifier's accuracy over fixed splits, for every one-feature change of a subset at once."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.kernels.lanes import WIDTH, aligned, kernel, padded_length, rows, total, where


class Gaussians(NamedTuple):
    """One per class. The covariance is (scatter + κI)/(n − 1 + κ), which is never singular."""

    counts: FloatArray
    means: FloatArray
    covariances: FloatArray

    @classmethod
    def fit(cls, features: FloatArray, labels: IntArray, n_classes: int, kappa: float) -> "Gaussians":
        size = features.shape[1]
        fitted = cls(np.empty(n_classes), np.empty((n_classes, size)), np.empty((n_classes, size, size)))
        for label in range(n_classes):
            members = features[labels == label]
            fitted.counts[label], fitted.means[label] = len(members), members.mean(axis=0)
            deviations = members - fitted.means[label]
            fitted.covariances[label] = (deviations.T @ deviations + kappa * np.eye(size)) / (len(members) - 1 + kappa)
        return fitted


class Split(NamedTuple):
    """The Gaussians of a split's training side, and its held-out side in blocks of lanes."""

    gaussians: Gaussians
    held_out: IntArray
    tests: FloatArray  # (blocks, features, WIDTH)
    truth: FloatArray  # (blocks, WIDTH), and -1 in the padding


class BayesCriterion:
    """Accuracy, pooled over the same `held_out` splits for every candidate.

    `features` are standardised, and `labels` count from 0 with every class on every training side.
    """

    def __init__(self, features: FloatArray, labels: IntArray, held_out: BoolArray, kappa: float) -> None:
        self.features, self.labels, self.kappa = np.asarray(features, dtype=np.float64), labels, kappa
        self.n_classes, self.n_features = int(labels.max()) + 1, features.shape[1]
        self.n_tested = max(int(held_out.sum()), 1)
        self.held_out = held_out
        self.splits = [self._split(mask) for mask in held_out]

    def without_features(self, columns: IntArray) -> "BayesCriterion":
        return BayesCriterion(np.delete(self.features, columns, axis=1), self.labels, self.held_out, self.kappa)

    def without_utterances(self, utterances: IntArray) -> "BayesCriterion":
        kept = np.delete(np.arange(len(self.labels)), utterances)
        return BayesCriterion(self.features[kept], self.labels[kept], self.held_out[:, kept], self.kappa)

    def _split(self, mask: BoolArray) -> Split:
        held_out = np.flatnonzero(mask)
        padded = np.resize(held_out, padded_length(len(held_out))).reshape(-1, WIDTH)
        tests = aligned((len(padded), self.n_features, WIDTH))
        tests[:] = self.features[padded].transpose(0, 2, 1)
        truth = self.labels[padded].astype(np.float64)
        truth.flat[len(held_out) :] = -1
        gaussians = Gaussians.fit(self.features[~mask], self.labels[~mask], self.n_classes, self.kappa)
        return Split(gaussians, held_out, tests, truth)

    def toggled(self, subset: Sequence[int], candidates: Sequence[int]) -> FloatArray:
        """Return the accuracy of `subset` with each of `candidates` dropped if it is in it, else added."""
        chosen, others = np.array(subset, dtype=np.int64), np.array(candidates, dtype=np.int64)
        k = len(chosen)
        place = np.full(self.n_features, -1)
        place[chosen] = np.arange(k)
        sweeps = aligned((self.n_classes, max(k, 1), padded_length(self.n_features)))
        terms = np.empty((self.n_classes, len(others), 2))
        scratch = aligned((4, max(k, len(others)), WIDTH))
        correct = np.zeros(len(others))
        for gaussians, _, tests, truth in self.splits:
            _sweep(gaussians.counts, gaussians.covariances, chosen, others, place, sweeps, terms)
            _count(tests, truth, gaussians.means, chosen, others, place, sweeps, terms, scratch, correct)
        return correct / self.n_tested


@kernel
def _sweep(
    counts: FloatArray,
    covariances: FloatArray,
    subset: IntArray,
    candidates: IntArray,
    place: IntArray,
    sweeps: FloatArray,
    terms: FloatArray,
) -> None:
    """Eliminate the subset's rows of each covariance in place (Gauss-Jordan).

    The subset's columns then hold its precision matrix, and the others each feature's regression on it.
    `terms` gets, for each candidate, the class's constant cost and the weight of its squared residual.
    """
    k, width = len(subset), sweeps.shape[2]
    for label in range(len(counts)):
        sweep, covariance = sweeps[label], covariances[label]
        for i in range(k):
            for j in range(len(covariance)):
                sweep[i, j] = covariance[subset[i], j]
        constant = -2 * math.log(counts[label])
        for i in range(k):
            pivot, row = sweep[i, subset[i]], rows(sweep, i * width, WIDTH)
            constant += math.log(pivot)
            sweep[i, subset[i]] = 1.0
            for block in range(width // WIDTH):
                row[block] *= 1 / pivot
            for other in range(k):
                if other != i:
                    multiple, target = sweep[other, subset[i]], rows(sweep, other * width, WIDTH)
                    sweep[other, subset[i]] = 0.0
                    for block in range(width // WIDTH):
                        target[block] -= multiple * row[block]
        for index in range(len(candidates)):
            j = candidates[index]
            if place[j] >= 0:
                variance, sign = sweep[place[j], j], -1.0
            else:
                variance, sign = covariance[j, j], 1.0
                for i in range(k):
                    variance -= covariance[subset[i], j] * sweep[i, j]
            terms[label, index, 0], terms[label, index, 1] = constant + math.log(variance), sign / variance


@kernel
def _count(
    tests: FloatArray,
    truth: FloatArray,
    means: FloatArray,
    subset: IntArray,
    candidates: IntArray,
    place: IntArray,
    sweeps: FloatArray,
    terms: FloatArray,
    scratch: FloatArray,
    correct: FloatArray,
) -> None:
    k = len(subset)
    deviation, weighted = rows(scratch[0], 0, WIDTH), rows(scratch[1], 0, WIDTH)
    lowest, winner = rows(scratch[2], 0, WIDTH), rows(scratch[3], 0, WIDTH)
    for block in range(len(tests)):
        x = rows(tests, block * tests.shape[1] * WIDTH, WIDTH)
        for label in range(len(means)):
            for i in range(k):
                deviation[i] = x[subset[i]] - means[label, subset[i]]
            distance = 0.0
            for i in range(k):
                product = 0.0
                for j in range(k):
                    product += sweeps[label, j, np.uint64(subset[i])] * deviation[j]
                weighted[i] = product
                distance += product * deviation[i]
            for index in range(len(candidates)):
                feature = np.uint64(candidates[index])
                if place[feature] >= 0:
                    residual = weighted[place[feature]]
                else:
                    residual = x[feature] - means[label, feature]
                    for i in range(k):
                        residual -= sweeps[label, i, feature] * deviation[i]
                cost = distance + terms[label, index, 0] + terms[label, index, 1] * residual * residual
                if label == 0:
                    lowest[index], winner[index] = cost, 0.0
                else:
                    winner[index] = where(cost < lowest[index], label, winner[index])
                    lowest[index] = np.minimum(cost, lowest[index])
        for index in range(len(candidates)):
            correct[index] += total(where(winner[index] == rows(truth, block * WIDTH, 0)[0], 1.0, 0.0))
