"""Repeated random splits, for the inner criterion and for the holdout protocol alike."""

from typing import Any

import numpy as np

from vocalsift.base.arrays import BoolArray, IntArray, renumbered

FEWEST_GROUPS = 3
REDRAWS = 100


def random_splits(
    labels: IntArray, groups: Any, n_repeats: int, test_size: float, seed: Any, origins: Any = None
) -> BoolArray:
    """Return which utterances each split holds out, shaped (n_repeats, utterances).

    With three or more `groups`, whole groups are held out, and a split whose training side loses a
    class is drawn again. Otherwise, or where no draw keeps every class, each class gives up its share
    and keeps at least one. Utterances with one of `origins` stay together.
    """
    rng = np.random.default_rng(seed)
    members = renumbered(groups) if groups is not None else np.zeros_like(labels)
    leaders = first_of_each_origin(np.arange(len(labels)) if origins is None else origins)
    is_leader = leaders == np.arange(len(labels))
    held_out = np.zeros((n_repeats, len(labels)), dtype=bool)
    for split in held_out:
        if members.max() + 1 >= FEWEST_GROUPS and _hold_out_groups(
            split, labels, renumbered(members[leaders]), test_size, rng
        ):
            continue
        if (labels != labels[leaders]).any():  # some origin has several labels, so they cannot be shared out by label
            _hold_out_groups(split, labels, renumbered(leaders), test_size, rng)
            continue
        for label in np.unique(labels):
            own = np.flatnonzero((labels == label) & is_leader)
            split[rng.permutation(own)[: _share(len(own), test_size)]] = True
        split[:] = split[leaders]
    return held_out


def first_of_each_origin(origins: Any) -> IntArray:
    """Return for each utterance the position of the first that shares its origin."""
    _, first, members = np.unique(origins, return_index=True, return_inverse=True)
    return first[members]


def _share(count: int, test_size: float) -> int:
    return min(max(1, round(count * test_size)), count - 1)


def _hold_out_groups(
    split: BoolArray, labels: IntArray, members: IntArray, test_size: float, rng: np.random.Generator
) -> bool:
    n_groups = int(members.max()) + 1
    for _ in range(REDRAWS):
        held_out = (rng.permutation(n_groups) < _share(n_groups, test_size))[members]
        if len(np.unique(labels[~held_out])) == len(np.unique(labels)):
            split[:] = held_out
            return True
    return False
