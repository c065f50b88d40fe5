"""The Bayes classifier's accuracy over fixed splits, for every one-feature change of a subset at once."""

from collections.abc import Sequence

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.kernels.lanes import aligned, padded_length
from vocalsift.models.gaussian import Gaussians
from vocalsift.selection.bayes.feature_changes import correct_with_each, correct_without
from vocalsift.selection.bayes.floating import floating_search
from vocalsift.selection.bayes.whitening import Splits


class BayesCriterion:
    """Accuracy, pooled over the same `held_out` splits for every candidate.

    `features` are standardised, and `labels` count from 0 with every class on every training side.
    """

    def __init__(self, features: FloatArray, labels: IntArray, held_out: BoolArray, kappa: float) -> None:
        self.labels = np.asarray(labels, dtype=np.int64)
        self.held_out = held_out
        self.kappa = kappa
        self.n_classes = int(labels.max()) + 1
        self.n_features = features.shape[1]
        self.n_tested = max(int(held_out.sum()), 1)
        self.splits = self._fit_splits(features)
        self.features = self.splits.features[:, : self.n_features]

    def without_features(self, columns: IntArray) -> "BayesCriterion":
        return BayesCriterion(np.delete(self.features, columns, axis=1), self.labels, self.held_out, self.kappa)

    def without_utterances(self, utterances: IntArray) -> "BayesCriterion":
        kept = np.delete(np.arange(len(self.labels)), utterances)
        return BayesCriterion(self.features[kept], self.labels[kept], self.held_out[:, kept], self.kappa)

    def best_subset(self, max_features: int) -> tuple[IntArray, float]:
        """Return the features that the floating search chooses, and their accuracy, which it has made optimistic."""
        subset, accuracy = floating_search(self.toggled, self.n_features, max_features)
        return np.array(subset), accuracy

    def accuracy_without(self, removed: IntArray) -> FloatArray:
        """Return the accuracy on all features but those in each row of `removed`."""
        return correct_without(self.splits, np.arange(self.n_features), removed) / self.n_tested

    def toggled(self, subset: Sequence[int], candidates: Sequence[int]) -> FloatArray:
        """Return the accuracy of `subset` with each of `candidates` dropped if it is in it, else added."""
        chosen = np.array(subset, dtype=np.int64)
        only_drops = set(candidates) <= set(subset)
        correct = np.zeros(self.n_features) if only_drops else correct_with_each(self.splits, chosen)
        if not set(candidates).isdisjoint(subset):
            correct[chosen] = correct_without(self.splits, chosen, np.arange(len(chosen)).reshape(-1, 1))
        return correct[list(candidates)] / self.n_tested

    def _fit_splits(self, features: FloatArray) -> Splits:
        n_splits = len(self.held_out)
        width = padded_length(self.n_features)
        padded = aligned((len(features), width))
        padded[:, : self.n_features] = features
        counts = np.empty((n_splits, self.n_classes))
        means = aligned((n_splits, self.n_classes, width))
        covariances = aligned((n_splits, self.n_classes, width, width))
        n_tests = self.held_out.sum(axis=1)
        tests = np.zeros((n_splits, padded_length(max(n_tests.max(), 1))), dtype=np.int64)
        truth = np.full(tests.shape, -1.0)
        is_member = self.labels == np.arange(self.n_classes)[:, None]
        for split, is_test in enumerate(self.held_out):
            gaussians = Gaussians(counts[split], means[split], covariances[split])
            for label, is_training in enumerate(is_member & ~is_test):
                gaussians.refit(label, padded[is_training], self.kappa)
            tests[split, : n_tests[split]] = np.flatnonzero(is_test)
            truth[split, : n_tests[split]] = self.labels[is_test]
        variances = np.diagonal(covariances, axis1=2, axis2=3).copy()
        return Splits(padded, counts, means, variances, covariances, n_tests, tests, truth)
