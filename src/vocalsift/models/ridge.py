"""Solving a ridge regression without each of its folds, and then with all rows.

Every solver takes `folds`, which are masks of rows that do not overlap. The last column of `goals` is not regressed:
only its product with the design is wanted. SciPy is imported late, because prediction does not need it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray, slices_of
from vocalsift.models.examples import evenly

ROWS_AT_ONCE = 2048
COLUMNS_AT_ONCE = 384
# Up to this many rows, factorising their products is faster than iterating.
FEW_ROWS = 2000
# Beyond this many rows for each feature, the features' products cost less time and memory than the iterations.
ROWS_PER_FEATURE = 3
SAMPLED_ROWS = 768
# Relative residuals. The folds' solutions only calibrate a model, and so need less precision than its own weights.
TOLERANCE, FOLD_TOLERANCE = 2e-5, 1e-3

Design = Callable[[IntArray], FloatArray]  # gives the rows with these numbers
Operator = Callable[[FloatArray], FloatArray]


class Solution(NamedTuple):
    weights: FloatArray
    with_goals: FloatArray  # the design's product with the goals, over the rows that were used
    explained: FloatArray  # the goals' scatter, less the errors' and the penalty


def solve(design_of: Design, goals: FloatArray, folds: Sequence[BoolArray], penalty: float) -> Iterator[Solution]:
    """Use the solver that is fastest for this shape."""
    n_rows, width = len(goals), design_of(np.arange(1)).shape[1]
    if n_rows <= min(width, FEW_ROWS):
        solver = solve_dual
    elif FEW_ROWS < n_rows <= ROWS_PER_FEATURE * min(width, penalty):  # a small penalty needs many iterations
        solver = solve_iteratively
    else:
        solver = solve_primal
    return solver(design_of, goals, folds, penalty)


def solve_dual(design_of: Design, goals: FloatArray, folds: Sequence[BoolArray], penalty: float) -> Iterator[Solution]:
    """Use the rows' products with each other."""
    from scipy import linalg

    design, used = design_of(np.arange(len(goals))), _rows_used(folds)
    product = design @ design.T
    by_row = np.zeros((len(used), *goals[:, :-1].shape), np.float32)
    for own, rows in zip(by_row, used, strict=True):
        factor = _cholesky(product[rows].compress(rows, axis=1), penalty)
        own[rows] = linalg.cho_solve((factor, True), goals[rows, :-1], check_finite=False)
    return map(_exact, _products_with(design, by_row), _products_with(design, goals * used[..., None]))


def solve_iteratively(
    design_of: Design, goals: FloatArray, folds: Sequence[BoolArray], penalty: float
) -> Iterator[Solution]:
    """Solve for all folds together in some 17 passes over the rows, preconditioned by a sample of them."""
    design, used = design_of(np.arange(len(goals))), _rows_used(folds)
    with_goals = _products_with(design, goals * used[..., None])
    is_used = np.repeat(used.T, goals.shape[1] - 1, axis=1)
    sample = design[evenly(len(design), SAMPLED_ROWS)]
    # The sample's penalty is its share of the whole, raised to allow for the directions that it lacks.
    basis = _whitening(sample @ sample.T, 4 * penalty * len(sample) / len(design))(sample)
    weights, explained = _conjugate_gradients(
        lambda weights: design.T @ (design @ weights * is_used) + penalty * weights,
        lambda residuals: residuals - basis.T @ (basis @ residuals),
        [own[:, :-1] for own in with_goals],
        TOLERANCE,
    )
    return map(Solution, weights, with_goals, explained)


def solve_primal(
    design_of: Design, goals: FloatArray, folds: Sequence[BoolArray], penalty: float
) -> Iterator[Solution]:
    """Use the features' products with each other. The rows are read once, and need not fit in memory.

    Only the whole product is factorised. Leaving out a fold changes it little, so once it is whitened by that factor,
    conjugate gradients solve all the folds in about five steps.
    """
    width = design_of(np.arange(1)).shape[1]
    product = np.zeros((width, width), np.float32)
    in_no_fold = _add_rows(design_of, goals, ~np.any(folds, axis=0), product).with_goals
    parts = [_add_rows(design_of, goals, rows, product) for rows in folds]
    whole = sum((part.with_goals for part in parts), in_no_fold)
    with_goals = [whole - part.with_goals for part in parts]
    whiten = _whitening(product, penalty)
    unwhiten = partial(whiten, trans="T")

    def without_folds(whitened: FloatArray) -> FloatArray:
        """Multiply each fold's columns by the whitened product of the other folds."""
        weights = np.hsplit(unwhiten(whitened), len(parts))
        return whitened - whiten(np.hstack([part.times(own) for part, own in zip(parts, weights, strict=True)]))

    rights = [whiten(own[:, :-1]) for own in with_goals]
    solved, explained = _conjugate_gradients(without_folds, np.copy, rights, FOLD_TOLERANCE)
    yield from map(Solution, map(unwhiten, solved), with_goals, explained)
    yield _exact(unwhiten(whiten(whole[:, :-1])), whole)


def _rows_used(folds: Sequence[BoolArray]) -> BoolArray:
    return ~np.array([*folds, np.zeros_like(folds[0])])


def _products_with(design: FloatArray, matrices: FloatArray) -> list[FloatArray]:
    """Multiply each matrix by the transposed design, in one pass over it."""
    return np.hsplit(design.T @ np.hstack(list(matrices)), len(matrices))


def _conjugate_gradients(
    times: Operator, precondition: Operator, rights: list[FloatArray], tolerance: float
) -> tuple[list[FloatArray], list[FloatArray]]:
    """Return the solution for each right-hand side, and the scatter that it explains. They are solved side by side."""
    from scipy.sparse.linalg import LinearOperator, cg

    right = np.hstack(rights)

    def flattened(operator: Operator) -> LinearOperator:
        return LinearOperator((right.size,) * 2, lambda flat: operator(flat.reshape(right.shape)), dtype=np.float32)

    solved = cg(flattened(times), right.ravel(), rtol=tolerance, M=flattened(precondition))[0].reshape(right.shape)
    solutions, residuals = np.hsplit(solved, len(rights)), np.hsplit(right - times(solved), len(rights))
    # This form holds for any weights, so the errors' scatter stays positive although these are not exact.
    return solutions, [b.T @ x + x.T @ residual for b, x, residual in zip(rights, solutions, residuals, strict=True)]


class _Part(NamedTuple):
    times: Operator  # multiplies by the product of these rows' features
    with_goals: FloatArray


def _add_rows(design_of: Design, goals: FloatArray, chosen: BoolArray, product: FloatArray) -> _Part:
    """Add the chosen rows to the upper triangle of `product`, and keep their own product as strips of that triangle."""
    starts = range(0, len(product), COLUMNS_AT_ONCE)
    strips = {start: np.zeros(product[start:, start:][:COLUMNS_AT_ONCE].shape, np.float32) for start in starts}
    with_goals = np.zeros((len(product), goals.shape[1]), np.float32)
    for numbers in slices_of(np.flatnonzero(chosen), ROWS_AT_ONCE):
        design = design_of(numbers)
        with_goals += design.T @ goals[numbers]
        for start, strip in strips.items():
            strip += design[:, start : start + len(strip)].T @ design[:, start:]
    for start, strip in strips.items():
        product[start : start + len(strip), start:] += strip

    def times(weights: FloatArray) -> FloatArray:
        result = np.zeros_like(weights)
        for start, strip in strips.items():
            end = start + len(strip)
            result[start:end] += strip @ weights[start:]
            result[end:] += strip[:, len(strip) :].T @ weights[start:end]
        return result

    return _Part(times, with_goals)


def _cholesky(product: FloatArray, penalty: float) -> FloatArray:
    """Read the upper triangle of `product`, and overwrite it. The factor is the result's lower triangle."""
    from scipy import linalg

    product[np.diag_indices(len(product))] += penalty
    return linalg.cho_factor(product.T, lower=True, overwrite_a=True, check_finite=False)[0]


def _whitening(product: FloatArray, penalty: float) -> Callable[..., FloatArray]:
    """Return a function that multiplies by the inverse of `_cholesky`'s factor."""
    from scipy import linalg

    return partial(linalg.solve_triangular, _cholesky(product, penalty), lower=True, check_finite=False)


def _exact(weights: FloatArray, with_goals: FloatArray) -> Solution:
    return Solution(weights, with_goals, with_goals[:, :-1].T @ weights)
