"""Quantiles as `np.quantile` defines them. On contours as short as a phrase's, it is far slower."""

import math

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.kernels.lanes import inlined, kernel


def quantiles(values: FloatArray, *shares: float) -> FloatArray:
    """Return the quantiles along the last axis, which must not be empty, shaped (shares, the other axes)."""
    ordered = np.sort(values).reshape(-1, values.shape[-1])
    return _quantiles(ordered, np.array(shares, float)).reshape(-1, *values.shape[:-1])


@inlined
def quantile(ordered: FloatArray, share: float) -> float:
    place = share * (len(ordered) - 1)
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    return below + (above - below) * (place % 1)


@kernel
def _quantiles(ordered: FloatArray, shares: FloatArray) -> FloatArray:
    out = np.empty((len(shares), len(ordered)), ordered.dtype)
    for number, share in enumerate(shares):
        for row, values in enumerate(ordered):
            out[number, row] = quantile(values, share)
    return out
