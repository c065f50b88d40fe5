"""Means of speaker embeddings within each participant's recordings, and distances to them.

The mean of a few short phrases lies far from everything by chance. So every squared distance here has that chance
part subtracted, which lets a participant with ten phrases be compared with a voice that has thousands.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray, renumbered

# A phrase's weight is the inverse of its embedding's variance. It is 1 if very long, and a half at this length.
HALF_WEIGHT_SECONDS = 1.5
# Every mean is drawn towards the study's with this weight, so that a mean of nothing is defined.
PRIOR_WEIGHT = 0.2


def squares(vectors: FloatArray) -> FloatArray:
    return np.vecdot(vectors, vectors)


def directions(vectors: FloatArray) -> FloatArray:
    return vectors / np.sqrt(squares(vectors) + 1e-12)[:, None]


def sample(count: int, most: int) -> IntArray:
    """Return at most `most` of the numbers under `count`. Even steps could fall on only questions or only answers."""
    return np.arange(count) if count <= most else np.random.default_rng(0).choice(count, most, replace=False)


class Sums(NamedTuple):
    """Weighted sums of embeddings, and the total weight in each. There is a row for each participant."""

    vectors: FloatArray
    weights: FloatArray

    @property
    def means(self) -> FloatArray:
        return self.vectors / self.weights[:, None]

    def rows(self, chosen: BoolArray) -> "Sums":
        return Sums(self.vectors[chosen], self.weights[chosen])

    def with_examples(self, examples: FloatArray, *, leave_out_own: bool) -> "Sums":
        """Return in each row the sum of all rows, or of all the others, and of the `examples`, which weigh a half."""
        return Sums(
            self.vectors.sum(axis=0) + examples.sum(axis=0) / 2 - leave_out_own * self.vectors,
            self.weights.sum() + len(examples) / 2 - leave_out_own * self.weights,
        )


@np.errstate(divide="ignore", invalid="ignore")
def gaps(first: Sums, second: Sums, variance: float) -> FloatArray:
    """Return the squared distance between the two means in each row. It is NaN where either has no phrases."""
    return squares(first.means - second.means) - variance * (1 / first.weights + 1 / second.weights)


class Cloud:
    """The phrases of a study as points around their mean. `owners` numbers the participants from 0."""

    def __init__(self, embeddings: FloatArray, seconds: FloatArray, participants: IntArray) -> None:
        self.centre = embeddings.mean(axis=0)
        self.points = embeddings - self.centre
        self.weights = (seconds / (seconds + HALF_WEIGHT_SECONDS)).astype(np.float32)
        self.owners = renumbered(participants)
        self._squares = squares(self.points)

    def fit(self, *groups: BoolArray) -> tuple[list[Sums], float]:
        """Return each group's sums, and the pooled variance of a phrase of weight 1 about the mean in its row."""
        all_sums, total, freedom = [], 0.0, 0
        for group in groups:
            places = self.owners[group], np.flatnonzero(group)
            members = csr_array((self.weights[group], places), (self.owners.max() + 1, len(group)))
            all_sums.append(sums := Sums(members @ self.points, members.sum(axis=1)))
            sums = sums.rows(sums.weights > 0)
            total += float(self.weights[group] @ self._squares[group] - sums.weights @ squares(sums.means))
            freedom += members.nnz - len(sums.weights)
        return all_sums, max(total, 1e-6) / max(freedom, 1)

    def distances(self, sums: Sums, variance: float, summed: BoolArray | bool = False) -> FloatArray:
        """Return each phrase's squared distance from the mean in its owner's row, without itself if it was `summed`."""
        own = self.weights * summed
        weights = sums.weights[self.owners] - own
        whole, products = weights + PRIOR_WEIGHT, np.vecdot(self.points, sums.vectors[self.owners])
        # This is |x − (S − own·x) / whole|², multiplied out so that no mean is made for each phrase.
        scale = whole + own
        plain = scale**2 * self._squares - 2 * scale * products + squares(sums.vectors)[self.owners]
        return (plain - variance * weights) / whole**2
