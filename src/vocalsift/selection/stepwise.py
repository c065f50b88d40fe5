"""Forward and backward selection."""

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.selection.scatter import Found, Scatter


def forward(scatter: Scatter, m: int) -> Found:
    """Add the component that raises J1 most, `m` times."""
    added, gains = _pivot(scatter, m, sign=1)
    return Found(np.sort(added), np.cumsum(gains))


def backward(scatter: Scatter, m: int) -> Found:
    """Start from all components, and drop the one that lowers J1 least until `m` are left."""
    inverse = scatter.inverted()
    dropped, losses = _pivot(inverse, scatter.size - m, sign=-1)
    history = np.sum(scatter.between * inverse.between) - np.cumsum(np.r_[0, losses])
    return Found(np.delete(np.arange(scatter.size), dropped), history)


def _pivot(scatter: Scatter, steps: int, sign: int) -> tuple[IntArray, FloatArray]:
    """Run a Cholesky factorisation that takes next the column with the largest (or smallest) share of J1."""
    residual, variance = scatter.between.T.copy(), np.diag(scatter.within).copy()
    factor = np.empty((steps, scatter.size))
    used = np.zeros(scatter.size)
    order, shares = np.empty(steps, dtype=np.int64), np.empty(steps)
    for step in range(steps):
        share = np.einsum("ij,ij->j", residual, residual) / variance
        best = order[step] = (sign * share + used).argmax()
        root = variance[best] ** 0.5
        column = factor[step] = (scatter.within[best] - factor[:step, best] @ factor[:step]) / root
        residual -= residual[:, best, None] / root * column
        np.maximum(variance - column * column, 1e-30, out=variance)
        shares[step], used[best] = share[best], -np.inf
    return order, shares
