"""A regularised linear classifier for thousands of features, chosen by inner validation."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.models.calibration import calibrated_loss
from vocalsift.selection.scaling import Scaling
from vocalsift.selection.splits import FEWEST_GROUPS

# Standardised features are clipped here, so one odd value from another microphone cannot decide a label.
CLIP = 3.0
ROWS_AT_ONCE = 1024  # in double precision, which bounds memory
SHRINKAGES = (0.03, 0.15, 0.35, 0.6, 0.85)
RIDGES = (0.1, 1.0)
# The share that a second view may have in the sum of scores.
SHARES = (0.0, 0.2, 0.35, 0.5, 0.65)


class Linear(NamedTuple):
    mean: FloatArray
    scale: FloatArray
    weights: FloatArray  # (features, classes)
    bias: FloatArray
    classifier: np.ndarray  # the name of the one that was chosen

    def scores(self, features: FloatArray) -> FloatArray:
        return np.clip(Scaling(self.mean, self.scale)(features), -CLIP, CLIP) @ self.weights + self.bias

    def times(self, factor: float) -> "Linear":
        return self._replace(weights=self.weights * factor, bias=self.bias * factor)


def fit_views(
    views: Sequence[FloatArray],
    labels: IntArray,
    groups: Any,
    *,
    components: int,
    inner_folds: int,
    seed: int,
) -> list[Linear]:
    """Fit one classifier to each of one or two views of the same rows. Their scores are meant to be added.

    Every choice minimises the class-balanced log-loss of out-of-fold scores. That is steadier than
    accuracy, which a handful of utterances can swing. Folds hold out whole `groups` given three or more.
    """
    folds = _inner_folds(labels, groups, inner_folds, seed)
    scored = np.any(folds, axis=0)
    models, scores = zip(*(_fit_view(view, labels, folds, components, seed) for view in views), strict=True)
    if len(models) == 1:
        return list(models)
    mixed = [(1 - share) * scores[0][scored] + share * scores[1][scored] for share in SHARES]
    share = SHARES[np.argmin([calibrated_loss(mix, labels[scored], balanced=True)[1] for mix in mixed])]
    return [models[0].times(1 - share), models[1].times(share)]


def _inner_folds(labels: IntArray, groups: Any, count: int, seed: int) -> list[BoolArray]:
    """Return held-out masks whose training sides have every class: of groups if any such exist, else of rows."""
    by_row = np.argsort(np.lexsort((np.random.default_rng(seed).random(len(labels)), labels)))
    by_group = np.unique(groups, return_inverse=True)[1]
    for members in [by_group, by_row] if by_group.max() + 1 >= FEWEST_GROUPS else [by_row]:
        masks = [members % count == fold for fold in range(min(count, members.max() + 1))]
        if usable := [mask for mask in masks if np.bincount(labels[~mask], minlength=labels.max() + 1).min() > 1]:
            return usable
    raise ValueError("Inner validation needs four rows of each class.")


def _candidates(n_classes: int, total_variance: float) -> dict[str, Any]:
    # scikit-learn takes a second to import, and prediction does not need it.
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.linear_model import RidgeClassifier

    even = np.full(n_classes, 1 / n_classes)
    return {
        **{f"LDA, shrinkage {s}": LinearDiscriminantAnalysis("lsqr", shrinkage=s, priors=even) for s in SHRINKAGES},
        **{f"ridge, {r} of the variance": RidgeClassifier(r * total_variance, class_weight="balanced") for r in RIDGES},
    }


def _fit_view(
    features: FloatArray, labels: IntArray, folds: list[BoolArray], components: int, seed: int
) -> tuple[Linear, FloatArray]:
    """Return the best classifier and its out-of-fold scores, both divided by its temperature."""
    from sklearn.utils.extmath import randomized_svd

    parts = [features[start : start + ROWS_AT_ONCE] for start in range(0, len(features), ROWS_AT_ONCE)]
    scaling, n_classes = Scaling.fit_parts(parts), int(labels.max()) + 1
    standard = np.vstack([np.clip(scaling(part), -CLIP, CLIP).astype(np.float32) for part in parts])
    axes = randomized_svd(standard, min(components, *standard.shape), n_iter=2, random_state=seed % 2**32)[2].T
    reduced = (standard @ axes).astype(np.float64)

    def fitted(classifier: Any, rows: Any) -> tuple[FloatArray, FloatArray]:
        classifier.fit(reduced[rows], labels[rows])
        weights, bias = np.atleast_2d(classifier.coef_).T, classifier.intercept_
        return (weights * [-0.5, 0.5], bias * [-0.5, 0.5]) if n_classes == 2 else (weights, bias)

    trials = []
    scored = np.any(folds, axis=0)
    for name, classifier in _candidates(n_classes, reduced.var(axis=0).sum() + 1e-9).items():
        scores = np.zeros((len(labels), n_classes))
        for held_out in folds:
            weights, bias = fitted(classifier, ~held_out)
            scores[held_out] = reduced[held_out] @ weights + bias
        temperature, loss = calibrated_loss(scores[scored], labels[scored], balanced=True)
        trials.append((loss, name, classifier, temperature, scores))
    _, name, classifier, temperature, scores = min(trials, key=lambda trial: trial[0])
    weights, bias = fitted(classifier, slice(None))
    return Linear(*scaling, axes @ weights, bias, np.array(name)).times(1 / temperature), scores / temperature
