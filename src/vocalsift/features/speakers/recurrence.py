"""Find groups of phrases that sound alike across participants, and tell a shared voice from a shared mood or text.

In a shared mood, each participant's phrases in the group still resemble that participant's other speech. An
interviewer's phrases do not depend on whose recording they are in.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray
from vocalsift.features.speakers.geometry import Cloud, directions, gaps, sample, squares

# At most this many phrases are searched for close neighbours in other participants' recordings.
SAMPLED_PHRASES = 600
# At most this many of those are grown into groups.
SEEDS = 16
ROUNDS = 8
FEWEST_PARTICIPANTS = 3
# A participant's phrases stay in a group if their distance from the group elsewhere is under this share of their
# distance from that participant's other speech.
FARTHEST = 0.5
# A participant counts half in a judgement if the smaller of their two sets of phrases has this weight.
HALF_SUPPORT = 2
# With less than full support, resemblance says little, so another voice must have at least this separation.
LEAST_SEPARATION = 1.35
# A room or a microphone that differs between participants gives their interviewer some resemblance to them. So more
# is allowed, the further apart the two lie: this much for each unit of separation.
POSSIBLE_RESEMBLANCE, CLEAR_RESEMBLANCE = 0.09, 0.06
# However far apart they lie, no more than this is allowed.
MOST_POSSIBLE, MOST_CLEAR = 0.3, 0.2
# With less support than this, a low resemblance may be chance, and proportionally less is allowed.
FULL_SUPPORT = 3
# The product of separation and support must exceed this for a group to be reported, and to be removed.
SUSPECT_STRENGTH, CLEAR_STRENGTH = 3.5, 4.5


class Recurrence(NamedTuple):
    """How a group of phrases relates to the other speech of the participants who have some of them."""

    participants: int
    support: float  # the same count, in which a participant with little speech counts only in part
    resemblance: float  # the slope of the group's means on the participants' own: about 0 for a voice, 0.3 for a mood
    separation: float  # the mean squared distance between those two, in variances of a phrase

    @property
    def is_own_speech(self) -> bool:
        allowed = min(POSSIBLE_RESEMBLANCE * self.separation, MOST_POSSIBLE)
        is_near = self.separation < (LEAST_SEPARATION if self.support < FULL_SUPPORT else 0)
        return is_near or (self.participants > 1 and self.resemblance > allowed)

    @property
    def is_suspect(self) -> bool:
        return not self.is_own_speech and self.separation * self.support > SUSPECT_STRENGTH

    @property
    def is_clear(self) -> bool:
        allowed = CLEAR_RESEMBLANCE * self.separation * min(self.support / FULL_SUPPORT, 1)
        return (
            self.participants >= FEWEST_PARTICIPANTS
            and self.separation * self.support > CLEAR_STRENGTH
            and self.resemblance < min(allowed, MOST_CLEAR)
        )


def recurring_groups(cloud: Cloud, free: BoolArray) -> Iterator[BoolArray]:
    """Yield groups of the `free` phrases. Each grows from a phrase and its nearest in two other participants."""
    numbers = np.flatnonzero(free)
    points, owners = directions(cloud.points[numbers]), cloud.owners[numbers]
    if (n_owners := len(np.unique(owners))) < 2:
        return
    picks = [sample(len(numbers), SAMPLED_PHRASES)]
    similarities, scores = points[picks[0]] @ points.T, np.zeros(len(picks[0]))
    for _ in range(min(FEWEST_PARTICIPANTS, n_owners) - 1):
        similarities[owners[picks[-1], None] == owners] = -np.inf
        picks.append(similarities.argmax(axis=1))
        scores += similarities.max(axis=1)

    tried = ~free
    seeds = (seed for seed in numbers[np.transpose(picks)[np.argsort(-scores)]] if not tried[seed].any())
    for seed in islice(seeds, SEEDS):
        start = np.isin(np.arange(len(free)), seed)
        group = grown(cloud, start, free, cloud.points[:0])
        tried |= start | group
        yield group


def grown(cloud: Cloud, group: BoolArray, free: BoolArray, examples: FloatArray) -> BoolArray:
    """Return the phrases that lie nearer to the group in other recordings than to their participant's other speech.

    No phrase is drawn in by its own recording, so a group that only one participant has dies out.
    """
    for number in range(ROUNDS):
        others = free & ~group
        (inside, rest), variance = cloud.fit(group, others)
        to_group = cloud.distances(inside.with_examples(examples, leave_out_own=True), variance)
        nearer = free & (to_group < cloud.distances(rest, variance, others))
        nearer = _where_it_matches(cloud, nearer if number else nearer | group, free, examples)
        if not nearer.any() or (number and np.array_equal(nearer, group)):
            return nearer
        group = nearer
    return group


def _where_it_matches(cloud: Cloud, group: BoolArray, free: BoolArray, examples: FloatArray) -> BoolArray:
    """Leave out participants whose part of the group is only roughly like it, as another interviewer's would be."""
    (inside, rest), variance = cloud.fit(group, free & ~group)
    elsewhere = inside.with_examples(examples, leave_out_own=True)
    is_near = gaps(inside, elsewhere, variance) < FARTHEST * gaps(inside, rest, variance)
    return group & (is_near & (elsewhere.weights > 1e-3))[cloud.owners]


def recurrence(cloud: Cloud, group: BoolArray, free: BoolArray) -> Recurrence:
    (inside, rest), variance = cloud.fit(group, free & ~group)
    has_both = (inside.weights > 0) & (rest.weights > 0)
    if not has_both.any():
        return Recurrence(0, 0, np.inf, 0)
    inside, rest = inside.rows(has_both), rest.rows(has_both)
    support = np.minimum(inside.weights, rest.weights)
    support /= support + HALF_SUPPORT
    shares = support / support.sum()
    own = rest.means - shares @ rest.means
    spread = shares @ (squares(own) - variance / rest.weights * (1 - shares))
    resemblance = shares @ np.vecdot(inside.means, own) / spread if spread > 1e-9 else np.inf
    separation = shares @ gaps(inside, rest, variance) / variance
    return Recurrence(len(shares), support.sum(), resemblance, separation)
