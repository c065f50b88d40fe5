"""One fold's training data, which is all that a fit is given, and the inner splits that tune on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vocalsift.audio.copies.search import linked
from vocalsift.base.arrays import BoolArray, IntArray, renumbered, with_rows
from vocalsift.models.examples import Examples
from vocalsift.models.splits import FEWEST_GROUPS, first_of_each_origin, random_splits
from vocalsift.systems.dataset import Dataset, StackedVectors


@dataclass(frozen=True)
class Training:
    """Each array has an entry for each utterance. Names are replaced by numbers in the same order."""

    data: Dataset
    copies: list[Dataset]  # the same utterances, degraded
    targets: np.ndarray  # labels counted from 0, or numbers
    n_labels: int  # 0 for numbers
    corpora: IntArray
    origins: IntArray
    blocks: IntArray  # what the folds are made of, so that they can share sums: speakers or texts
    is_dev: BoolArray
    # Whether the test data has unseen speakers or corpora. Inner validation then holds those out too.
    new_speakers: bool
    new_corpora: bool

    def take(self, positions: IntArray) -> "Training":
        copies = [copy.take(positions) for copy in self.copies]
        return with_rows(self, positions, data=self.data.take(positions), copies=copies)

    def narrowed(self, name: str, columns: IntArray) -> "Training":
        """Keep only these columns of one feature set."""
        data, *copies = (own.narrowed(name, columns) for own in (self.data, *self.copies))
        return replace(self, data=data, copies=copies)

    @property
    def strata(self) -> IntArray:
        return self.targets if self.n_labels else np.zeros(len(self.targets), dtype=np.int64)

    @cached_property
    def speaker_groups(self) -> IntArray:
        """The speakers, with those who share audio (by talking at once, say) as one."""
        speakers, origins = renumbered(self.data.speakers), renumbered(self.origins)
        if origins.max() + 1 == len(origins):
            return speakers
        pairs = zip(speakers, speakers[first_of_each_origin(origins)], strict=True)
        return renumbered(linked(int(speakers.max()) + 1, pairs))[speakers]

    def inner_splits(self, n_repeats: int, test_size: float, seed: int) -> BoolArray:
        """Return which utterances each random inner split holds out. A dev set is the only one."""
        if self.is_dev.any() and self._can_hold_out(self.is_dev, 1):
            return self.is_dev[None]
        groups = self.speaker_groups if self.new_speakers else None
        if self.new_corpora and len(np.unique(self.corpora)) >= FEWEST_GROUPS:
            groups = self.corpora
        return random_splits(self.strata, groups, n_repeats, test_size, seed, self.origins)

    def inner_folds(self, count: int) -> IntArray:
        """Return the fold that holds each utterance out, or -1: by the first of these groupings that can work."""
        groupings = []
        if self.is_dev.any():
            groupings.append(np.where(self.is_dev, 0, -1))
        if self.new_corpora:
            groupings.append(renumbered(self.corpora) % count)
        if self.speaker_groups.max() + 1 >= FEWEST_GROUPS:
            groupings.append(self.speaker_groups % count)
        groupings.append(self._dealt_by_origin() % count)
        for grouping in groupings:
            folds = grouping[first_of_each_origin(self.origins)]
            usable = [fold for fold in range(folds.max() + 1) if self._can_hold_out(folds == fold, 2)]
            if usable:
                return np.where(np.isin(folds, usable), folds, -1)
        return np.full(len(self.targets), -1)

    def _dealt_by_origin(self) -> IntArray:
        """Number the origins label by label, so that dealing them out gives each fold its share of each label."""
        _, first, members = np.unique(self.origins, return_index=True, return_inverse=True)
        return np.argsort(np.lexsort((first, self.strata[first])))[members]

    def _can_hold_out(self, held_out: BoolArray, fewest: int) -> bool:
        return bool(np.bincount(self.strata[~held_out], minlength=max(self.n_labels, 1)).min() >= fewest)

    def vectors(self, *names: str) -> StackedVectors:
        """Return the utterances' vectors, and then each copy's."""
        return StackedVectors([self.data, *self.copies], names)

    def examples(self, inner_folds: int) -> Examples:
        """Return what goes with each row of `vectors`, renumbered so that nothing depends on the test data."""
        versions = 1 + len(self.copies)
        return Examples(
            targets=np.tile(self.targets, versions),
            n_labels=self.n_labels,
            is_copy=np.repeat(np.arange(versions) > 0, len(self.targets)),
            speakers=np.tile(renumbered(self.data.speakers), versions),
            corpora=np.tile(renumbered(self.corpora), versions),
            inner_fold=np.tile(self.inner_folds(inner_folds), versions),
        )
