"""The Bayes criterion on all features, once a few features or a few utterances are removed.

Both are exact low-rank updates of the full model, and never a refit.
"""

import math

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.kernels.lanes import WIDTH, aligned, kernel, rows, total, where
from vocalsift.selection.criterion import BayesCriterion, Split


class _FullModel:
    """One split's precision matrices, and the Mahalanobis distance of its tests to each class."""

    def __init__(self, split: Split) -> None:
        self.split = split
        self.precisions = np.linalg.inv(split.gaussians.covariances)
        self.log_determinants = np.linalg.slogdet(split.gaussians.covariances)[1]
        self.constants = self.log_determinants - 2 * np.log(split.gaussians.counts)
        deviations, weighted = self.deviations()
        self.distances = np.einsum("cft,cft->ct", deviations, weighted)

    def deviations(self) -> tuple[FloatArray, FloatArray]:
        """Return the tests' deviations from each mean, plain and times the precision: (classes, features, tests)."""
        tests = self.split.tests.transpose(1, 0, 2).reshape(self.precisions.shape[1], -1)
        deviations = tests - self.split.gaussians.means[:, :, None]
        return deviations, self.precisions @ deviations


class WithoutFeatures:
    """Call with rows of feature numbers to get the accuracy without each row's features."""

    def __init__(self, criterion: BayesCriterion) -> None:
        self.models = [_FullModel(split) for split in criterion.splits]
        self.n_tested = criterion.n_tested

    def __call__(self, removed: IntArray) -> FloatArray:
        correct = np.zeros(len(removed))
        for model in self.models:
            blocks = model.precisions[:, removed[:, :, None], removed[:, None, :]]
            weighted = model.deviations()[1][:, removed]
            saved = np.einsum("cpgt,cpgt->cpt", weighted, np.linalg.inv(blocks) @ weighted)
            constants = model.constants[:, None] + np.linalg.slogdet(blocks)[1]
            costs = model.distances[:, None] - saved + constants[..., None]
            correct += np.sum(costs.argmin(axis=0) == model.split.truth.ravel(), axis=1)
        return correct / self.n_tested


class WithoutUtterances:
    """Call with rows of utterance numbers to get the accuracy with each row's utterances gone from both sides.

    A removal that would leave some split without a class to train on gets minus infinity.
    """

    def __init__(self, criterion: BayesCriterion) -> None:
        self.criterion = criterion
        self.models = []
        for split in criterion.splits:
            model = _FullModel(split)
            # Each utterance's deviation from its class's mean, times the inverse of scatter + κI.
            solved = criterion.features - split.gaussians.means[criterion.labels]
            for label, freedom in enumerate(split.gaussians.counts - 1 + criterion.kappa):
                members = criterion.labels == label
                solved[members] = solved[members] @ model.precisions[label] / freedom
            place = np.full(len(solved), -1)
            place[split.held_out] = np.arange(len(split.held_out))
            self.models.append((split, model.distances, model.log_determinants, solved, place))

    def __call__(self, removed: IntArray) -> FloatArray:
        criterion, genes = self.criterion, removed.shape[1]
        correct, tested = np.zeros(len(removed)), np.zeros(len(removed))
        members, small = np.empty(genes, dtype=np.int64), np.empty((genes + 2, genes))
        for split, distances, log_determinants, solved, place in self.models:
            costs = aligned((criterion.n_classes + genes + 1, distances.shape[1]))
            _without_utterances(
                removed, criterion.features, criterion.labels, criterion.kappa,
                split.gaussians.counts, split.gaussians.means, split.tests, split.truth,
                distances, log_determinants, solved, place, members, small, costs, correct,
            )  # fmt: skip
            tested += len(split.held_out) - np.sum(place[removed] >= 0, axis=1)
        return correct / np.maximum(tested, 1)


@kernel
def _without_utterances(
    removed: IntArray,
    features: FloatArray,
    labels: IntArray,
    kappa: float,
    counts: FloatArray,
    means: FloatArray,
    tests: FloatArray,
    truth: FloatArray,
    distances: FloatArray,
    log_determinants: FloatArray,
    solved: FloatArray,
    place: IntArray,
    members: IntArray,
    small: FloatArray,
    costs: FloatArray,
    correct: FloatArray,
) -> None:
    """Add to `correct` the held-out utterances of one split that each removal labels rightly.

    Taking g utterances with deviations D from a class of n moves its mean by −D1/(n − g), and lowers
    M = scatter + κI by D(I − 11ᵀ/n)⁻¹Dᵀ. By Woodbury's identity the new distances need only the
    products DᵀM⁻¹(x − mean), and the Cholesky factor of the g×g matrix I − 11ᵀ/n − DᵀM⁻¹D.
    """
    n_classes, size = means.shape
    width, n_blocks = costs.shape[1], len(tests)
    offsets, shifts = small[-2], small[-1]
    for row in range(len(removed)):
        for label in range(n_classes):
            g = 0
            for utterance in removed[row]:
                if labels[utterance] == label and place[utterance] < 0:
                    members[g] = utterance
                    g += 1
            n, left = counts[label], counts[label] - g
            if left == 0:
                correct[row] = -np.inf
                continue
            freedom, new_freedom = n - 1 + kappa, left - 1 + kappa
            constant = log_determinants[label] + size * math.log(freedom / new_freedom) + math.log(n / left**3)
            drift = 0.0
            for a in range(g):
                offset = 0.0
                for f in range(size):
                    offset += solved[members[a], f] * means[label, f]
                offsets[a], shifts[a] = offset, 0.0
                for b in range(g):
                    product = -offsets[a]
                    for f in range(size):
                        product += solved[members[a], f] * features[members[b], f]
                    shifts[a] += product / left
                    small[a, b] = (a == b) - 1 / n - product
                drift += shifts[a] / left
                for b in range(a + 1):
                    for c in range(b):
                        small[a, b] -= small[a, c] * small[b, c]
                    small[a, b] = small[a, b] / small[b, b] if b < a else math.sqrt(small[a, a])
                constant += 2 * math.log(small[a, a])

            for block in range(n_blocks):
                x = rows(tests, block * size * WIDTH, WIDTH)
                whitened = rows(costs, (n_classes + 1) * width + block * WIDTH, width)
                distance = rows(distances, label * width, WIDTH)[block] * (1 / freedom) + drift
                for a in range(g):
                    cross = -offsets[a]
                    for f in range(size):
                        cross += solved[np.uint64(members[a]), f] * x[f]
                    distance += cross * (2 / left)
                    cross += shifts[a]
                    for b in range(a):
                        cross -= small[a, b] * whitened[b]
                    whitened[a] = cross * (1 / small[a, a])
                    distance += whitened[a] * whitened[a]
                rows(costs, label * width, WIDTH)[block] = constant + new_freedom * distance

        right = 0.0
        for block in range(n_blocks):
            cost = rows(costs, block * WIDTH, width)
            lowest, winner = cost[0], 0.0
            for label in range(1, n_classes):
                winner = where(cost[label] < lowest, label, winner)
                lowest = np.minimum(cost[label], lowest)
            cost[n_classes] = where(winner == rows(truth, 0, WIDTH)[block], 1.0, 0.0)
            right += cost[n_classes]
        correct[row] += total(right)
        for utterance in removed[row]:
            if place[utterance] >= 0:
                correct[row] -= costs[n_classes, place[utterance]]
