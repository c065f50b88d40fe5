"""Which recordings may share audio, going by their fingerprints alone.

Two unrelated anchors differ in 127 ± 9 bits, and two encodings of one anchor in 5 to 70. But different takes from one
room can be as close as that, and a chime in every recording gives equal anchors. So each match is compared with the
anchor's nearest neighbours in other recordings (its *crowd*), and counts as *rare* only if it is much closer.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vocalsift.audio.copies.fingerprints import Anchors, unpack
from vocalsift.audio.copies.neighbours import FARTHEST, Neighbours, distances, neighbours, ranks
from vocalsift.base.arrays import BoolArray, IntArray

# Anchors match if they differ in fewer bits than `SAME`. All matches together must pass their limits by `EVIDENCE`.
CHANCE, SAME, EVIDENCE = 127, 88, 32
# The crowd is the third nearest recording, so a sound that four of them have is not rare.
CROWD = 3
UNDER_CROWD = FARTHEST - SAME
# Pairs are compared if one match is rare by this many bits, or if one is among the other's few most similar.
CANDIDATE_MARGIN, MOST_SIMILAR = 8, 2
MOST_COMPARED = 64
# Matches have one delay if theirs differ by no more than this. Anchors that are far from it cover other samples.
SLACK_MS, UNRELATED_MS = 50, 300
# The least shares of the shorter recording's anchors that match: of the rare ones, and of all.
RARE_SHARE, COMMON_SHARE = 0.2, 0.6
# Two recordings diverge if, where they overlap, more than this share of anchors have no neighbour in the other.
DIVERGING_SHARE = 0.2
# A recording with fewer anchors than this share of another's is an excerpt of it, not a trimmed copy.
EXCERPT_SHARE = 0.5


class ProposedPair(NamedTuple):
    """Two recordings, by their positions."""

    shorter: int
    longer: int
    delay_ms: int  # by which what they share is later in the longer
    is_convincing: bool  # even without the samples: they match for as long as both last, and in what few others have
    is_whole: bool  # one lies within the other, and is most of it


def proposals(fingerprints: Sequence[bytes]) -> Iterator[ProposedPair]:
    if len(fingerprints) < 2:
        return
    anchors = [unpack(fingerprint) for fingerprint in fingerprints]
    counts = [len(each.bits) for each in anchors]
    owners = np.repeat(np.arange(len(anchors)), counts)
    near = neighbours(np.concatenate([each.bits for each in anchors]), owners)
    is_crowd = ranks(near.anchor) == CROWD - 1
    rare_below = np.full(len(owners), SAME)
    rare_below[near.anchor[is_crowd]] = near.distance[is_crowd] - UNDER_CROWD
    limits = np.split(rare_below, np.cumsum(counts))
    for pair in _candidates(near, owners, rare_below):
        shorter, longer = sorted(pair, key=counts.__getitem__)
        if verdict := _compare(anchors[shorter], anchors[longer], limits[shorter], limits[longer]):
            delay, is_convincing = verdict
            is_whole = _is_whole(anchors[shorter], anchors[longer], delay)
            yield ProposedPair(shorter, longer, delay, is_convincing, is_whole)


def _candidates(near: Neighbours, owners: IntArray, rare_below: IntArray) -> list[list[int]]:
    """Return the pairs with a rare match, and each recording with its nearest, since a take may have many copies."""
    size = owners.max(initial=0) + 1
    pairs = owners[near.anchor] * size + near.recording
    rare = pairs[near.distance < rare_below[near.anchor] - CANDIDATE_MARGIN]
    is_match = near.distance < SAME
    matching, inverse = np.unique(pairs[is_match], return_inverse=True)
    evidence = np.bincount(inverse, SAME - near.distance[is_match])
    order = np.lexsort((-evidence, matching // size))
    similar = matching[order][(ranks(matching // size) < MOST_SIMILAR) & (evidence[order] >= EVIDENCE)]
    both_ways = np.column_stack(np.divmod(np.concatenate([rare, similar]), size))
    return np.unique(np.sort(both_ways), axis=0).tolist()


def _compare(
    shorter: Anchors, longer: Anchors, shorter_limits: IntArray, longer_limits: IntArray
) -> tuple[int, bool] | None:
    """Return the delay at which the two match, if any, and whether that is convincing."""
    some = slice(None, None, math.ceil(len(shorter.bits) / MOST_COMPARED))
    times, own_limits = shorter.times_ms[some], shorter_limits[some]
    all_distances = distances(shorter.bits[some, None], longer.bits[None])
    nearest = all_distances.argmin(axis=1)
    # The more anchors there are to choose from, the nearer is the nearest by chance.
    distance = all_distances.min(axis=1) + math.log2(len(longer.bits))
    delays = longer.times_ms[nearest] - times
    rare_below = np.minimum(own_limits, longer_limits[nearest])

    def matching(limits: IntArray | float) -> tuple[int, BoolArray]:
        """Return the best delay, and the anchors that match at it. None do without enough evidence."""
        margins = np.maximum(limits - distance, 0) * (np.abs(delays - delays[:, None]) <= SLACK_MS)
        best = margins.sum(axis=1).argmax()
        return int(delays[best]), (margins[best] > 0) & (margins[best].sum() >= EVIDENCE)

    delay, matched = matching(rare_below)
    if not matched.any():
        delay, matched = matching(SAME)
        return (delay, False) if matched.mean() >= COMMON_SHARE else None
    # A room that only these two were recorded in has no crowd, but it shows at unrelated times too.
    may_be_rare = own_limits > EVIDENCE
    is_unrelated = np.abs(longer.times_ms - times[:, None] - delay) > UNRELATED_MS
    unrelated = all_distances[is_unrelated & may_be_rare[:, None]]
    room_effect = CHANCE - unrelated.mean() if unrelated.size else 0
    n_matched = matching(np.minimum(rare_below, SAME - room_effect))[1].sum()
    is_inside = (times + delay >= 0) & (times + delay <= longer.length_ms)
    n_unmatched = sum(all_distances[is_inside].min(axis=1) > FARTHEST)
    diverge = n_unmatched > max(1, DIVERGING_SHARE * is_inside.sum())
    return delay, bool(n_matched > RARE_SHARE * may_be_rare.sum() and not diverge)


def _is_whole(shorter: Anchors, longer: Anchors, delay_ms: int) -> bool:
    if len(shorter.bits) < EXCERPT_SHARE * len(longer.bits):
        return False
    return _lies_within(shorter, longer, delay_ms) or _lies_within(longer, shorter, -delay_ms)


def _lies_within(inner: Anchors, outer: Anchors, delay_ms: int) -> bool:
    first, last = inner.times_ms[[0, -1]] + delay_ms
    return first >= -SLACK_MS and last <= outer.length_ms + SLACK_MS
