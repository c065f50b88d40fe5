"""How unlike the training set a recording is, and what that does to its probabilities.

Emotions, speakers and noise move a recording along a few directions that the training set shows. Another
microphone, language or way of speaking moves it elsewhere, so the distance is what those directions leave over.
"""

from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray, renumbered
from vocalsift.dsp.standardising import standardised
from vocalsift.models.examples import Examples, Vectors, evenly
from vocalsift.models.scaling import Scaling
from vocalsift.models.splits import FEWEST_GROUPS

# A distance is a mean over features, and its usual size a mean over rows, so a sample of each is enough.
MOST_ROWS = 768
MOST_FEATURES = 1200
DIRECTIONS = 24
# Few rows or features get fewer directions, so that most of their variation is left over.
PER_DIRECTION = 6
SPEAKER_FOLDS = 5
# An extreme emotion leaves more over too, without being foreign. This power of the whole length is divided out.
EXTREMITY_DISCOUNT = 0.3
LEAST_SPREAD = 0.02
# In standard deviations of recordings. A handful of speakers may be more alike by chance than speakers are.
LEAST_SPEAKER_SPREAD = 0.3
# Distances up to this many standard deviations change nothing.
TOLERANCE = 0.75
# One standard deviation farther, the logits' own standard deviation stays under this; at two, under half of it.
CEILING = 1.5
# An encoder's accuracy suffers far less from distance. This calibrated it best among EmoDB, BanglaSER and CREMA-D.
ENCODER_CEILING = 6.0
# A group is unlike the training set if its median lies this many standard errors beyond new speakers'.
UNLIKE = 2.0


class Familiarity(NamedTuple):
    columns: IntArray
    mean: FloatArray
    scale: FloatArray
    directions: FloatArray  # (directions, columns), orthonormal
    usual: FloatArray  # the median log residual of speakers that were left out
    spread: FloatArray  # its standard deviation, which is the unit of distances
    speaker_spread: FloatArray  # how far whole speakers lie from the usual
    calibrated_at: FloatArray  # the median distance in inner validation, which may leave out whole corpora
    ceiling: FloatArray  # see CEILING

    def distances(self, features: FloatArray) -> FloatArray:
        """Return how far each row is from the training set, in standard deviations beyond a new speaker's."""
        subspace = _Subspace(self.mean, self.scale, self.directions)
        return (subspace.log_residuals(features[..., self.columns]) - self.usual) / self.spread

    def flattened(self, scores: FloatArray, distances: FloatArray, temperature: float = 1.0) -> FloatArray:
        """Return scores with the same winner that are less certain the farther the row is, the surest ones most.

        `scores` over `temperature` are calibrated logits.
        """
        excess = np.maximum(distances - self.calibrated_at - TOLERANCE, 0)
        certainty = scores.std(axis=-1) / temperature
        return scores / (1 + excess * certainty / self.ceiling)[..., None]

    def is_unlike(self, distances: FloatArray) -> bool:
        """Return whether these recordings, as a group, are unlike the training set. They may be of one speaker."""
        error_of_median = np.sqrt(np.pi / 2 / len(distances))
        return bool(np.median(distances) > UNLIKE * np.hypot(self.speaker_spread, error_of_median))


def fit_familiarity(rows: Vectors, examples: Examples, ceiling: float = CEILING) -> Familiarity:
    """Fit to an even sample of the rows, and find what is usual by leaving out speakers."""
    sample = evenly(rows.shape[0], MOST_ROWS)
    columns = evenly(rows.shape[1], MOST_FEATURES)
    features = rows[sample].take(columns, axis=1)
    originals = ~examples.is_copy[sample]
    speakers = renumbered(examples.speakers[sample])
    inner_folds = examples.inner_fold[sample]

    groups = speakers if speakers.max() + 1 >= FEWEST_GROUPS else inner_folds
    residuals = _held_out_residuals(features, groups % SPEAKER_FOLDS, originals)
    usual = np.median(residuals)
    spread = max(residuals.std(), LEAST_SPREAD)
    calibrated_at = usual
    if len(np.unique(examples.corpora)) > 1 and np.any(originals & (inner_folds >= 0)):
        calibrated_at = np.median(_held_out_residuals(features, inner_folds, originals))
    return Familiarity(
        columns,
        *_Subspace.fit(features),
        usual=np.array(usual),
        spread=np.array(spread),
        speaker_spread=np.array(_speaker_spread(residuals / spread, speakers[originals])),
        calibrated_at=np.array((calibrated_at - usual) / spread),
        ceiling=np.array(ceiling),
    )


def _speaker_spread(distances: FloatArray, speakers: IntArray) -> float:
    """Return the standard deviation between speakers: what is left of all the variance after that within them."""
    _, speakers, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    if len(counts) == len(distances):
        return LEAST_SPEAKER_SPREAD
    deviations = distances - (np.bincount(speakers, distances) / counts)[speakers]
    within = np.sum(deviations**2) / (len(distances) - len(counts))
    return float(np.sqrt(max(distances.var() - within, LEAST_SPEAKER_SPREAD**2)))


def _held_out_residuals(features: FloatArray, folds: IntArray, wanted: BoolArray) -> FloatArray:
    """Return the log residuals of the `wanted` rows that are in a fold, each by the subspace of the other folds."""
    residuals = np.zeros(len(features))
    for fold in np.unique(folds[wanted & (folds >= 0)]):
        scored = wanted & (folds == fold)
        residuals[scored] = _Subspace.fit(features[folds != fold]).log_residuals(features[scored])
    return residuals[wanted & (folds >= 0)]


class _Subspace(NamedTuple):
    mean: FloatArray
    scale: FloatArray
    directions: FloatArray

    @classmethod
    def fit(cls, features: FloatArray) -> "_Subspace":
        """Approach the leading principal axes by subspace iteration, from evenly spaced rows."""
        mean, scale = Scaling.fit(features)
        standard = standardised(features, mean, scale)
        count = min(DIRECTIONS, min(standard.shape) // PER_DIRECTION)
        axes = standard[evenly(len(standard), count)].T
        for _ in range(2):
            axes = np.linalg.qr(standard.T @ (standard @ axes)).Q
        return cls(mean, scale, np.ascontiguousarray(axes.T))

    def log_residuals(self, features: FloatArray) -> FloatArray:
        standard = np.ascontiguousarray(standardised(features, self.mean, self.scale), np.float64)
        # A matrix product would round differently for each size of batch.
        along = np.einsum("...f,df->...d", standard, self.directions.astype(np.float64))
        whole = np.mean(standard**2, axis=-1) + 1e-3
        left_over = whole - np.sum(along**2, axis=-1) / len(self.mean)
        return np.log(left_over) - EXTREMITY_DISCOUNT * np.log(whole)
