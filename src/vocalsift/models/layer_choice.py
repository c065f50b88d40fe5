"""Choosing an encoder's layers by inner validation.

Middle layers hold most about how a voice sounds, and upper ones about the words, so no range suits every corpus.
"""

import math

import numpy as np

from vocalsift.base.arrays import IntArray, with_rows
from vocalsift.models.calibration import least_loss
from vocalsift.models.examples import Examples, Vectors, evenly
from vocalsift.models.linear import held_out_scores

# Neighbouring layers are so alike that more of them would add cost and no accuracy.
MOST_LAYERS = 4
# Candidates are compared on a sample of the recordings, without their degraded copies.
MOST_ROWS = 1200


def runs_of_layers(n_layers: int) -> list[slice]:
    """Return the candidates: every run of half the layers, or of `MOST_LAYERS` in a deep encoder."""
    length = min(math.ceil(n_layers / 2), MOST_LAYERS)
    return [slice(first, first + length) for first in range(n_layers - length + 1)]


def best_columns(rows: Vectors, examples: Examples, candidates: list[list[IntArray]], penalty: float) -> IntArray:
    """Return the columns with which a linear model has the least validation loss.

    Each encoder has a list of `candidates`. The best of each are used side by side, unless one alone is better.
    """
    sample = _sample(examples)
    features = rows[sample]
    sampled = with_rows(examples, sample)
    scored = sampled.inner_fold >= 0

    def loss(columns: IntArray) -> float:
        scores = held_out_scores(features[:, columns], sampled, penalty)
        return least_loss(scores[scored], sampled.targets[scored], sampled.n_labels)

    bests = [min(own, key=loss) for own in candidates]
    return min([np.concatenate(bests), *bests], key=loss) if len(bests) > 1 else bests[0]


def _sample(examples: Examples) -> IntArray:
    """Take as many originals from each fold, so that a small dev set or corpus is not lost."""
    folds = np.unique(examples.inner_fold)
    members = [np.flatnonzero((examples.inner_fold == fold) & ~examples.is_copy) for fold in folds]
    return np.sort(np.concatenate([own[evenly(len(own), MOST_ROWS // len(folds))] for own in members]))
