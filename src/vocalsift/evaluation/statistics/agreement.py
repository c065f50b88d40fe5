"""Listeners' answers as decisions, which are then scored like a system's, and Krippendorff's alpha.

A corpus's target is often made from the same listeners' answers, which flatters each of them. The consensus
of the others does not contain the listener's own answer, and is the fair figure to set beside a system's.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.evaluation.statistics.intervals import Decisions


class Agreement(NamedTuple):
    """Each array has one entry for each answer that was given."""

    raters: IntArray
    against_target: Decisions
    against_others: Decisions  # its truth is the consensus of the utterance's other listeners
    has_consensus: BoolArray
    alpha: float  # 1 for perfect agreement and 0 for chance; NaN if no two answers share an utterance, or none differ


def agreement(table: pd.DataFrame, truth: np.ndarray, speakers: ArrayLike, labels: Sequence[str] = ()) -> Agreement:
    """`table` has a row for each utterance and a column for each rater, with "" or NaN for no answer.

    For numbers, the consensus is the others' mean. With `labels`, of which `truth` holds the indices, it is their
    commonest answer. Ties are drawn by lot, since leaving them out would leave out the hard utterances. An answer
    that is none of the labels is wrong, and a consensus on such an answer is not scored, so that the metric is over
    the same labels as a system's.
    """
    rows, raters = np.nonzero((table.notna() & (table != "")).to_numpy(dtype=bool))
    answers = table.to_numpy()[rows, raters]
    n_others = np.bincount(rows)[rows] - 1
    if labels:
        codes, names = pd.factorize(np.array([*labels, *answers], dtype=object))
        answers = codes[len(labels) :]
        points = np.eye(len(names))[answers]
        votes = _sums_by_row(points, rows) - points
        consensus = (votes + np.random.default_rng(0).uniform(0, 0.5, votes.shape)).argmax(axis=1)
        has_consensus = (n_others > 0) & (consensus < len(labels))
    else:
        answers = answers.astype(float)
        points = answers[:, None]
        consensus = (_sums_by_row(points, rows)[:, 0] - answers) / np.maximum(n_others, 1)
        has_consensus = n_others > 0
    decided = Decisions(rows, np.asarray(speakers)[rows], truth[rows], answers)
    return Agreement(raters, decided, replace(decided, truth=consensus), has_consensus, _alpha(points, rows))


def in_place_of(listeners: Decisions, system: Decisions) -> Decisions:
    """Return the system's decisions in the place of each listener's answer, against the same truth."""
    answered = pd.DataFrame({"row": listeners.rows, "truth": listeners.truth})
    pairs = answered.merge(pd.DataFrame({"row": system.rows, "place": np.arange(len(system.rows))}))
    return replace(system.where(pairs["place"].to_numpy()), truth=pairs["truth"].to_numpy())


def _sums_by_row(values: FloatArray, rows: IntArray) -> FloatArray:
    """Return for each answer the sum of `values` over all answers on its utterance."""
    return pd.DataFrame(values).groupby(rows).transform("sum").to_numpy()


def _alpha(points: FloatArray, rows: IntArray) -> float:
    """Return one minus the scatter of answers within utterances over their whole scatter.

    `points` is shaped (answers, dimensions). Labels as corners of a simplex give the nominal alpha, and
    numbers the interval alpha. An utterance with a single answer has no pair, and takes no part.
    """
    paired = np.bincount(rows)[rows] > 1
    points, rows = points[paired], rows[paired]
    if (points == points[:1]).all():
        return np.nan
    sizes = np.bincount(rows)[rows, None]
    within = np.sum((points - _sums_by_row(points, rows) / sizes) ** 2 * sizes / (sizes - 1))
    return float(1 - within / (len(points) * points.var(axis=0, ddof=1).sum()))
