"""What changes in the voice: each measure against the labels or the ratings, within speakers.

Speakers differ from each other far more than emotions change them, so only a speaker's own utterances are
compared. The evidence is counted in speakers. With fewer than three it is counted in utterances, and holds
for those speakers only. The p-values are adjusted by Holm's method: those of the primary measures among
themselves, and the others among themselves.

A NaN measure takes no part, and nor does an utterance whose speaker is "".
"""

from collections.abc import Collection, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.evaluation.statistics.intervals import FEWEST_SPEAKERS, Decisions, Variance, jackknives
from vocalsift.evaluation.statistics.metrics import PEARSON

# A correlation needs this many degrees of freedom, after one is lost to each speaker's mean.
FEWEST_FREE = 3
# A relative difference this small is a rounding error, and must not be taken for a consistent effect.
ROUNDING = 1e-12
P_COLUMNS = ["p", "p_adjusted", "primary"]

Record = dict[str, Any]  # a row of a table of tests, without the columns that are undefined


def speaker_changes(
    measures: pd.DataFrame, labels: ArrayLike, speakers: ArrayLike, neutral: str | None
) -> pd.DataFrame:
    """Return each speaker's mean in each label less that in `neutral`, indexed by speaker and label.

    Without a neutral label, each is compared with the mean of the speaker's other labels.
    """
    means = measures.groupby([_known(speakers), np.asarray(labels)]).mean()
    if neutral is None:
        by_speaker = means.groupby(level=0)
        changes = means - (by_speaker.transform("sum") - means) / (by_speaker.transform("count") - 1)
    else:
        is_neutral = means.index.get_level_values(1) == neutral
        changes = (means - means[is_neutral].reindex(means.index).groupby(level=0).transform("mean"))[~is_neutral]
    return changes.mask(changes.abs() < ROUNDING * means.abs().max(), 0.0)


def label_effects(
    measures: pd.DataFrame,
    labels: ArrayLike,
    speakers: ArrayLike,
    neutral: str | None,
    primary: Collection[str] = (),
    order: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Return the mean of the speakers' changes, with one row for each measure and label, in `order` or by name."""
    order = order or sorted(set(np.asarray(labels).tolist()) - {neutral})
    utterances = measures.groupby([_known(speakers), np.asarray(labels)])
    rows = []
    for (measure, label), values in by_label(speaker_changes(measures, labels, speakers, neutral), order).items():
        changes = values.dropna()
        n, mean, deviation = len(changes), changes.mean(), changes.std()
        if by_speaker := n >= FEWEST_SPEAKERS:
            test = student_test(mean, Variance(deviation**2 / n, n - 1))
            test["dz"] = mean / deviation if deviation else np.nan
        else:
            test = _between_utterances(changes, utterances[measure].agg(["var", "count"]), label, neutral)
        rows.append(
            {"measure": measure, "label": label, "difference": mean, "speakers": n, "by_speaker": by_speaker} | test
        )
    columns = ["measure", "label", "difference", "low", "high", "dz", "t", "df", *P_COLUMNS, "speakers", "by_speaker"]
    return adjusted(rows, columns, primary)


def by_label(changes: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """Return a row for each speaker of `changes`, and a column for each of its measures in each of `labels`."""
    return changes.unstack().reindex(columns=pd.MultiIndex.from_product([changes.columns, labels]))


def student_test(value: float, variance: Variance) -> Record:
    """Return the 95% confidence interval of a value with this variance, and the t-test that it is 0."""
    t, margin = value / np.sqrt(variance.size) if variance.size else np.nan, variance.margin
    return {
        "low": value - margin,
        "high": value + margin,
        "t": t,
        "df": float(variance.freedom),
        "p": variance.p_value(value),
    }


def _between_utterances(changes: pd.Series, cells: pd.DataFrame, label: str, neutral: str | None) -> Record:
    """Welch's test. `cells` has the variance and the count of the utterances of each speaker and label."""
    speakers, labels = cells.index.get_level_values(0), cells.index.get_level_values(1)
    is_compared = labels.isin([label, neutral]) | (neutral is None)
    cells = cells[speakers.isin(changes.index) & is_compared & (cells["count"] > 0)]
    if changes.empty or (cells["count"] < 2).any():
        return {}
    n_references = cells.groupby(level=0)["count"].transform("size") - 1
    weights = np.where(cells.index.get_level_values(1) == label, 1, 1 / n_references) / len(changes)
    variances = map(Variance, weights**2 * cells["var"] / cells["count"], cells["count"] - 1)
    return student_test(changes.mean(), reduce(Variance.plus, variances))


def number_effects(measures: pd.DataFrame, target: ArrayLike, speakers: ArrayLike) -> pd.DataFrame:
    """Return each measure's correlation with `target`, after each speaker's own means are subtracted.

    A speaker whose target never varies takes no part.
    """
    ratings = np.asarray(target, dtype=float)
    owners = pd.factorize(_known(speakers))[0]
    rows = []
    for measure in measures:
        values = measures[measure].to_numpy(dtype=float)
        usable = (owners >= 0) & ~np.isnan(ratings) & ~np.isnan(values)
        rows.append({"measure": measure, **_correlation(values[usable], ratings[usable], owners[usable])})
    return adjusted(rows, ["measure", "correlation", "low", "high", *P_COLUMNS, "speakers", "by_speaker"], ())


def _centred(values: FloatArray, speakers: IntArray) -> FloatArray:
    """Return `values` less their speaker's mean."""
    centred = values - np.bincount(speakers, values)[speakers] / np.bincount(speakers)[speakers]
    return np.where(np.abs(centred) > ROUNDING * np.abs(values), centred, 0.0)


def _correlation(values: FloatArray, ratings: FloatArray, speakers: IntArray) -> Record:
    ratings = _centred(ratings, speakers)
    varying = np.isin(speakers, speakers[ratings != 0])
    pairs = Decisions(np.arange(len(values)), speakers, ratings, _centred(values, speakers)).where(varying)
    n = len(np.unique(pairs.units))
    (jackknife,), by_speaker = jackknives(PEARSON, pairs)
    if not jackknife or varying.sum() - n < FEWEST_FREE:
        return {"speakers": n, "by_speaker": False}
    correlation, variance = jackknife.value, jackknife.variance
    # The interval is symmetric in Fisher's z. So is the test, and the two therefore agree.
    shrink = 1 - correlation**2
    p = variance.p_value(np.arctanh(correlation) * shrink) if shrink > ROUNDING else 0.0
    low, high = PEARSON.bounds(correlation, variance.margin)
    return {"correlation": correlation, "low": low, "high": high, "p": p, "speakers": n, "by_speaker": by_speaker}


def _known(speakers: ArrayLike) -> np.ndarray:
    """Return the speakers, with None for an unknown one."""
    names = np.asarray(speakers, dtype=object)
    return np.where(names == "", None, names)  # type: ignore[call-overload]


def holm(p: pd.Series) -> pd.Series:
    """Return p-values with Holm's correction, which limits the familywise error rate. A NaN stays, and is no test."""
    ranked = p.dropna().sort_values()
    return (ranked * np.arange(len(ranked), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def adjusted(rows: list[Record], columns: list[str], primary: Collection[str]) -> pd.DataFrame:
    """Return a table of tests, with its columns `p_adjusted` and `primary` filled in."""
    table = pd.DataFrame(rows, columns=columns)
    table["primary"] = np.where(table["measure"].isin(primary), "yes", "no")
    return table.assign(p_adjusted=table.groupby("primary")["p"].transform(holm))
