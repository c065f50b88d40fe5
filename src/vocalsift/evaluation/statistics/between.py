"""Tests between speakers: do groups differ in their change, and is that change correlated with a covariate?

`changes` has a column for each measure, and is indexed by speaker and label. A speaker with a missing value is left
out of the tests that need it, and of no others.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from vocalsift.evaluation.statistics.effects import P_COLUMNS, ROUNDING, Record, adjusted, by_label, student_test
from vocalsift.evaluation.statistics.intervals import NORMAL_QUANTILE, Variance


def group_effects(
    changes: pd.DataFrame,
    labels: Sequence[str],
    groups: Mapping[str, str],
    order: Sequence[str],
    primary: Collection[str],
) -> pd.DataFrame:
    """Compare each group with each earlier one in `order`. `groups` holds the group of each speaker who has one."""
    table, rows = by_label(changes, labels), []
    members = table.index.map(groups)
    for (measure, label), values in table.items():
        for versus, group in combinations(order, 2):
            test = _welch(values[members == group], values[members == versus])
            rows.append({"measure": measure, "label": label, "group": group, "versus": versus, **test})
    columns = ["measure", "label", "group", "versus", "difference", "low", "high", "g", "t", "df", *P_COLUMNS]
    return adjusted(rows, [*columns, "mean_group", "mean_versus", "n_group", "n_versus"], primary)


def _welch(own: pd.Series, other: pd.Series) -> Record:
    """Return Welch's test and Hedges' g. With fewer than two on a side, there is only the difference."""
    (n, mean, variance), (other_n, other_mean, other_variance) = (
        (side.count(), side.mean(), side.var()) for side in (own, other)
    )
    difference = mean - other_mean
    result = {
        "difference": difference,
        "mean_group": mean,
        "mean_versus": other_mean,
        "n_group": n,
        "n_versus": other_n,
    }
    if not variance + other_variance > 0:  # or NaN
        return result
    freedom = n + other_n - 2
    pooled_deviation = np.sqrt(((n - 1) * variance + (other_n - 1) * other_variance) / freedom)
    result["g"] = (1 - 3 / (4 * freedom - 1)) * difference / pooled_deviation
    return result | student_test(
        difference, Variance(variance / n, n - 1).plus(Variance(other_variance / other_n, other_n - 1))
    )


def associations(
    changes: pd.DataFrame, labels: Sequence[str], covariates: pd.DataFrame, primary: Collection[str]
) -> pd.DataFrame:
    """Correlate each measure with each column of `covariates`, which is indexed as `changes` is."""
    given, rows = by_label(covariates, labels), []
    for (measure, label), values in by_label(changes, labels).items():
        for covariate in covariates:
            pairs = np.array([values, given[covariate, label]])
            test = _pearson(pairs[:, np.isfinite(pairs).all(axis=0)])
            rows.append({"measure": measure, "label": label, "covariate": covariate, **test})
    return adjusted(rows, ["measure", "label", "covariate", "r", "low", "high", "n", "t", "df", *P_COLUMNS], primary)


def _pearson(pairs: np.ndarray) -> Record:
    """Return Pearson's r of two rows with Student's test, and its confidence interval by Fisher's transformation."""
    n = pairs.shape[1]
    if n < 3 or any(side.std() <= ROUNDING * abs(side).max() for side in pairs):
        return {"n": n}
    r = np.corrcoef(pairs)[0, 1].clip(ROUNDING - 1, 1 - ROUNDING)
    margin = NORMAL_QUANTILE / np.sqrt(n - 3) if n > 3 else np.inf
    low, high = np.tanh(np.arctanh(r) + np.array([-margin, margin]))
    return student_test(r, Variance((1 - r**2) / (n - 2), n - 2)) | {"r": r, "low": low, "high": high, "n": n}
