"""A regularised linear model for thousands of features, chosen by inner validation.

Labels get a linear discriminant and numbers a ridge regression. Both follow from sums over the rows,
so every fold and every shrinkage comes from one pass, and no random number is drawn.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import Arrays, FloatArray, IntArray
from vocalsift.models.calibration import calibrated_loss, stretched_loss
from vocalsift.models.examples import Examples, Rows
from vocalsift.models.projection import Standardised, blocks, principal_components, standardised
from vocalsift.selection.scaling import Scaling

# How far the covariance moves toward a multiple of the identity.
SHRINKAGES = (0.03, 0.15, 0.35, 0.6, 0.8, 0.92, 0.98)


class Linear(NamedTuple):
    mean: FloatArray
    scale: FloatArray
    weights: FloatArray  # (features, labels), or one column for numbers
    bias: FloatArray
    classifier: np.ndarray  # the name of the one that was chosen

    def scores(self, features: FloatArray) -> FloatArray:
        """Return logits whose softmax is the probabilities, or for numbers the prediction in one column."""
        # A matrix product would round differently for each size of batch.
        weights = np.ascontiguousarray(self.weights.T)
        standard = standardised(features, self.mean, self.scale).astype(np.float64)
        return np.einsum("...f,lf->...l", standard, weights) + self.bias

    def times(self, factor: float) -> "Linear":
        return self._replace(weights=self.weights * factor, bias=self.bias * factor)


class Validated(NamedTuple):
    """A model of all the rows, and what inner validation found for its choices."""

    model: Linear
    scores: FloatArray  # out of fold and calibrated, for each row; 0 where no fold holds the row out
    loss: float


class Calibration(NamedTuple):
    """Scores times `factor`, plus `offset`, are calibrated and have this `loss`."""

    factor: float
    offset: float
    loss: float


def fit_linear(rows: Rows, examples: Examples, *, components: int) -> Linear:
    return validate_linear(rows, examples, components=components).model


def validate_linear(rows: Rows, examples: Examples, *, components: int) -> Validated:
    """Fit to the leading `components` of the standardised rows, with the shrinkage of least out-of-fold loss."""
    mean, scale = Scaling.fit_parts(rows[numbers] for numbers in blocks(np.arange(rows.shape[0])))
    axes, reduced = principal_components(Standardised(rows, mean, scale), components)
    members = {fold: np.flatnonzero(examples.inner_fold == fold) for fold in np.unique(examples.inner_fold)}
    sums = {fold: _Sums.over(reduced, examples, numbers) for fold, numbers in members.items()}
    first, *others = sums.values()
    total = sum(others, first)
    problem = _discriminant if examples.n_labels else _regression

    scores = np.zeros((len(SHRINKAGES), rows.shape[0], max(examples.n_labels, 1)))
    for fold in members.keys() - {-1}:
        training = problem(total - sums[fold])
        solutions = [training.solve(shrinkage) for shrinkage in SHRINKAGES]
        for numbers in blocks(members[fold]):
            held_out = reduced[numbers].astype(np.float64)
            scores[:, numbers] = [held_out @ weights + bias for weights, bias in solutions]

    calibrations = [calibrate(candidate, examples) for candidate in scores]
    best = int(np.argmin([calibration.loss for calibration in calibrations]))
    factor, offset, loss = calibrations[best]
    weights, bias = problem(total).solve(SHRINKAGES[best])
    name = f"{'LDA' if examples.n_labels else 'ridge'}, shrinkage {SHRINKAGES[best]}"
    model = Linear(mean, scale, axes @ (weights * factor), bias * factor + offset, np.array(name))
    return Validated(model, (scores[best] * factor + offset) * (examples.inner_fold >= 0)[:, None], loss)


def calibrate(scores: FloatArray, examples: Examples) -> Calibration:
    """Judge out-of-fold `scores`, one row for each example: by class-balanced log-loss, or by 1 − CCC.

    Log-loss is steadier than accuracy, which a handful of utterances can swing. The loss counts
    the degraded copies too, while the factor suits the recordings as they are.
    """
    held_out = examples.inner_fold >= 0
    originals = held_out & ~examples.is_copy
    if not examples.n_labels:
        factor, offset, _ = stretched_loss(scores[originals, 0], examples.targets[originals])
        return Calibration(factor, offset, stretched_loss(scores[held_out, 0], examples.targets[held_out])[2])
    temperature, _ = calibrated_loss(scores[originals], examples.targets[originals], balanced=True)
    _, loss = calibrated_loss(scores[held_out], examples.targets[held_out], balanced=True)
    return Calibration(1 / temperature, 0.0, loss)


def migrated(arrays: Arrays, n_features: int) -> Linear:
    """Return the model in the `arrays` of format 1, for vectors that have since grown to `n_features`."""
    model = Linear(**arrays)
    added = (0, n_features - len(model.mean))
    return model._replace(
        mean=np.pad(model.mean, added), scale=np.pad(model.scale, added), weights=np.pad(model.weights, (added, (0, 0)))
    )


@dataclass(frozen=True)
class _Sums:
    """Products summed over rows. The design has a column for each label, or a 1 and the number."""

    scatter: FloatArray  # (components, components)
    by_design: FloatArray  # (components, design)
    design: FloatArray

    @classmethod
    def over(cls, rows: Rows, examples: Examples, numbers: IntArray) -> "_Sums":
        parts = (cls._of_block(rows[block], examples.targets[block], examples.n_labels) for block in blocks(numbers))
        return sum(parts, next(parts))

    @classmethod
    def _of_block(cls, block: FloatArray, targets: np.ndarray, n_labels: int) -> "_Sums":
        block = block.astype(np.float64)
        design = np.eye(n_labels)[targets] if n_labels else np.column_stack([np.ones(len(targets)), targets])
        return cls(block.T @ block, block.T @ design, design.sum(axis=0))

    def __add__(self, other: "_Sums") -> "_Sums":
        return _Sums(self.scatter + other.scatter, self.by_design + other.by_design, self.design + other.design)

    def __sub__(self, other: "_Sums") -> "_Sums":
        return _Sums(self.scatter - other.scatter, self.by_design - other.by_design, self.design - other.design)


class _Problem(NamedTuple):
    """Weights solve covariance · weights = directions, and the score at each column of `anchors` is `level`."""

    covariance: FloatArray
    directions: FloatArray
    anchors: FloatArray
    level: float

    def solve(self, shrinkage: float) -> tuple[FloatArray, FloatArray]:
        """Return the weights and the bias."""
        import scipy.linalg  # slow to import, and prediction does not need it

        size = len(self.covariance)
        variance = np.trace(self.covariance) / max(size, 1) + 1e-9
        shrunk = (1 - shrinkage) * self.covariance
        shrunk[np.diag_indices(size)] += shrinkage * variance
        factor = scipy.linalg.cho_factor(shrunk.T, lower=True, overwrite_a=True, check_finite=False)
        weights = scipy.linalg.cho_solve(factor, self.directions, check_finite=False)
        return weights, self.level - np.sum(weights * self.anchors, axis=0)


def _discriminant(sums: _Sums) -> _Problem:
    """Every label is taken to be as likely as any other."""
    means = sums.by_design / sums.design
    within = (sums.scatter - sums.by_design @ means.T) / sums.design.sum()
    centre = means.mean(axis=1, keepdims=True)
    return _Problem(within, means - centre, (means + centre) / 2, 0.0)


def _regression(sums: _Sums) -> _Problem:
    count = sums.design[0]
    level = sums.design[1] / count
    mean = sums.by_design[:, :1] / count
    return _Problem(sums.scatter / count - mean @ mean.T, sums.by_design[:, 1:] / count - mean * level, mean, level)
