"""The Bayes classifier: one full-covariance Gaussian per class, with the training priors."""

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.selection.criterion import Gaussians


def log_joint(gaussians: Gaussians, features: FloatArray) -> FloatArray:
    """Return log p(class, x) for standardised `features`, shaped (rows, classes)."""
    factors = np.linalg.cholesky(gaussians.covariances)
    whitened = np.linalg.solve(factors, (features - gaussians.means[:, None]).transpose(0, 2, 1))
    volumes = np.log(np.diagonal(factors, axis1=1, axis2=2) * np.sqrt(2 * np.pi)).sum(axis=1)
    return np.log(gaussians.counts / gaussians.counts.sum()) - volumes - 0.5 * np.sum(whitened**2, axis=1).T
