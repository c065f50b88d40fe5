"""One ridge regression for thousands of features, of a number or of a column for each label.

Its penalty follows a rule, since folds of one corpus would choose too little for any other corpus. Inner validation
only calibrates it. No random number is drawn.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray, renumbered, slices_of
from vocalsift.dsp.standardising import standardised
from vocalsift.models.calibration import stretch, temperature_of
from vocalsift.models.examples import Examples, Vectors
from vocalsift.models.ridge import Solution, solve
from vocalsift.models.scaling import Scaling

# Thousands of features for this many rows still fit in the processor's cache.
ROWS_AT_ONCE = 96


class LinearModel(NamedTuple):
    mean: FloatArray
    scale: FloatArray
    weights: FloatArray  # (features, labels), or one column for numbers
    bias: FloatArray

    def scores(self, features: FloatArray) -> FloatArray:
        """Return logits whose softmax is the probabilities, or for numbers the prediction in one column."""
        standard = standardised(features, self.mean, self.scale).astype(np.float64)
        # A matrix product would round differently for each size of batch.
        return np.einsum("rf,lf->rl", standard, np.ascontiguousarray(self.weights.T, np.float64)) + self.bias


def fit_linear(rows: Vectors, examples: Examples, *, penalty: float = 1.0) -> LinearModel:
    """Fit to all the rows, and calibrate on inner folds, for recordings as they are and not for their copies.

    The squared weights cost `penalty` for each feature that varies, where each utterance weighs 1.
    """
    models = _Regression(rows, examples, penalty).models()
    scored, scores = _is_scored(examples), _held_out_scores(models, rows, examples)
    if examples.n_labels:
        factor, offset = 1 / temperature_of(scores[scored], examples.targets[scored], balanced=True), 0.0
    else:
        factor, offset = stretch(scores[scored, 0], examples.targets[scored])
    model = next(models)
    return model._replace(weights=factor * model.weights, bias=factor * model.bias + offset)


def held_out_scores(rows: Vectors, examples: Examples, penalty: float) -> FloatArray:
    """Return each original row's uncalibrated scores from the inner fold that holds it out, and zeros for the rest."""
    return _held_out_scores(_Regression(rows, examples, penalty).models(), rows, examples)


def _held_out_scores(models: Iterator[LinearModel], rows: Vectors, examples: Examples) -> FloatArray:
    scores = np.zeros((rows.shape[0], max(examples.n_labels, 1)))
    for held_out, model in zip(_folds(examples), models, strict=False):
        for numbers in slices_of(np.flatnonzero(held_out & _is_scored(examples)), ROWS_AT_ONCE):
            scores[numbers] = model.scores(rows[numbers])
    return scores


def _is_scored(examples: Examples) -> BoolArray:
    return (examples.inner_fold >= 0) & ~examples.is_copy


def _folds(examples: Examples) -> list[BoolArray]:
    return [examples.inner_fold == fold for fold in np.unique(examples.inner_fold[_is_scored(examples)])]


class _Regression:
    """A weighted ridge regression.

    Each corpus has an offset of its own, so that its microphone is no sign of the labels that it has most of.
    Degraded copies shape the weights, but the model is scaled and centred for recordings as they are.
    """

    def __init__(self, rows: Vectors, examples: Examples, penalty: float) -> None:
        self._rows, self._folds = rows, _folds(examples)
        originals = slices_of(np.flatnonzero(~examples.is_copy), ROWS_AT_ONCE)
        self._scaling = Scaling.fit_parts(rows[numbers] for numbers in originals)
        # Constant features are left out of the design. With one family of features alone, nearly all are.
        self._varies = self._scaling.inverse_deviation > 0
        n_varying = max(int(self._varies.sum()), 1)
        self._penalty = penalty * n_varying
        self._corpora = renumbered(examples.corpora)
        # Columns as long as all the features together give the offsets next to no penalty.
        self._offsets = np.eye(self._corpora.max() + 1) * np.sqrt(n_varying * max(penalty, 1))
        self._root_weights = np.sqrt(_row_weights(examples))[:, None]
        self._n_labels = examples.n_labels
        targets = np.eye(self._n_labels)[examples.targets] if self._n_labels else examples.targets[:, None]
        self._centre = np.average(targets, axis=0, weights=self._root_weights[:, 0] ** 2)
        # The last column marks the originals, so that the same products give their mean.
        goals = np.column_stack([targets - self._centre, ~examples.is_copy])
        self._goals = (goals * self._root_weights).astype(np.float32)

    def _design(self, numbers: IntArray) -> FloatArray:
        n_features = np.count_nonzero(self._varies)
        design = np.empty((len(numbers), n_features + len(self._offsets)), np.float32)
        design[:, n_features:] = self._offsets[self._corpora[numbers]]
        for piece, own in zip(slices_of(design, ROWS_AT_ONCE), slices_of(numbers, ROWS_AT_ONCE), strict=True):
            standard = standardised(self._rows[own], *self._scaling)
            piece[:, :n_features] = standard if self._varies.all() else standard.compress(self._varies, axis=1)
            piece *= self._root_weights[own].astype(np.float32)
        return design

    def models(self) -> Iterator[LinearModel]:
        """Yield the model without each inner fold in turn, and then that of all the rows."""
        solutions = solve(self._design, self._goals, self._folds, self._penalty)
        return map(self._model, solutions, [*self._folds, np.zeros(len(self._goals), bool)])

    def _model(self, solution: Solution, held_out: BoolArray) -> LinearModel:
        goals, originals = self._goals[~held_out, :-1], self._goals[~held_out, -1]
        sum_of_originals = solution.with_goals[: -len(self._offsets), -1]
        weights: FloatArray = solution.weights[: -len(self._offsets)].astype(np.float64)
        bias = self._centre + (originals @ goals - sum_of_originals @ weights) / (originals @ originals)
        if self._n_labels:
            rounding = 1e-5 * np.sum(goals**2) * np.eye(self._n_labels)
            weights, bias = _discriminant(weights, bias, goals.T @ goals - solution.explained + rounding)
        of_all_features = np.zeros((len(self._varies), len(bias)))
        of_all_features[self._varies] = weights
        return LinearModel(*self._scaling, of_all_features, bias)


def _discriminant(weights: FloatArray, bias: FloatArray, errors: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Score each label by the Mahalanobis distance from the predicted columns to its own, given the `errors`' scatter.

    That is a linear discriminant with a shrunk covariance. Taking the highest column instead would slight a label
    that lies between two others.
    """
    # The columns add up to 1, so the errors vary in one direction fewer than there are labels.
    contrasts = np.linalg.eigh(np.eye(len(bias)) - 1 / len(bias)).eigenvectors[:, 1:]
    precision = contrasts @ np.linalg.inv(contrasts.T @ errors @ contrasts) @ contrasts.T
    # The errors shrink with the number of rows, and one temperature must suit the folds and the whole.
    precision /= np.trace(precision)
    return weights @ precision, bias @ precision - np.diag(precision) / 2


def _row_weights(examples: Examples) -> FloatArray:
    """Weigh the corpora alike, and the labels within each. An utterance and its copies weigh 1 on average."""
    labels = examples.targets if examples.n_labels else 0
    cells = examples.corpora * max(examples.n_labels, 1) + labels
    weights = 1 / np.bincount(cells)[cells]
    weights /= np.bincount(examples.corpora, weights)[examples.corpora]
    return weights * np.count_nonzero(~examples.is_copy) / weights.sum()
