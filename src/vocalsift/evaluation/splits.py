"""A split is a way to make folds of a corpus."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from vocalsift.base.arrays import BoolArray, IntArray, renumbered
from vocalsift.base.errors import Refusal, counted
from vocalsift.corpus.problems import examples
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.targets import target_of
from vocalsift.models.splits import random_splits
from vocalsift.settings.part import Part


class Fold(NamedTuple):
    """Masks over a corpus's rows. `dev` is the part of `train` that chooses the hyper-parameters, if any does."""

    train: BoolArray
    test: BoolArray
    held_out: str
    dev: BoolArray | None = None


class Unsupported(Refusal):
    """A corpus cannot be split in this way. The message is the reason alone, as in "it names no speakers"."""


@dataclass(frozen=True, eq=False)
class Split(Part, ABC):
    name: ClassVar[str]
    description: ClassVar[str]
    # Whether it is meant to test on speakers, or corpora, that were not in the training data.
    new_speakers: ClassVar[bool] = False
    new_corpora: ClassVar[bool] = False
    blocks: ClassVar[str] = "speaker"  # the column by whose values its folds' training sets differ
    model_per_text: ClassVar[bool] = False
    tests_every_label: ClassVar[bool] = True

    @abstractmethod
    def _folds(self, corpus: Corpus) -> Iterator[Fold]: ...

    def folds(self, corpus: Corpus) -> list[Fold]:
        """Return the folds, with no training utterance that shares audio with a test one, or raise `Unsupported`."""
        folds = list(self._folds(corpus))
        origins = pd.factorize(corpus.table["origin"])[0]
        if origins.max() + 1 < len(origins):
            folds = [_keeping_origins_together(fold, origins) for fold in folds]
        target = target_of(corpus)
        strata, n_strata = target.strata(corpus.table), max(len(target.names), 1)
        tested = np.any([np.zeros(len(strata), dtype=bool), *(fold.test for fold in folds)], axis=0)
        if not folds or (self.tests_every_label and len(np.unique(strata[tested])) < n_strata):
            raise Unsupported("some label would never be tested")
        for fold in folds:
            counts = np.bincount(strata[fold.train], minlength=n_strata)
            if counts.min() == 0:
                lacking = target.stratum_name(int(counts.argmin()))
                raise Unsupported(f"holding out {fold.held_out[:60]} leaves no {lacking} to train on")
        return folds


def _keeping_origins_together(fold: Fold, origins: IntArray) -> Fold:
    train = fold.train & ~np.isin(origins, origins[fold.test])
    dev = None if fold.dev is None else train & np.isin(origins, origins[fold.dev])
    return fold._replace(train=train, dev=dev)


def column(corpus: Corpus, name: str) -> np.ndarray:
    return corpus.table[name].to_numpy(dtype=str)


def numbered(corpus: Corpus, name: str) -> IntArray:
    """Return a column with each name replaced by its place in alphabetical order."""
    return renumbered(column(corpus, name))


def require_several(values: np.ndarray, noun: str, plural: str = "") -> None:
    if len(np.unique(values)) < 2:
        raise Unsupported(f"it has only one {noun}" if values[0] else f"it names no {plural or noun + 's'}")


def leaving_out(groups: np.ndarray, used: BoolArray, n_folds: int | None = None) -> Iterator[Fold]:
    """Yield folds of the `used` rows that each test some groups, or by default one."""
    names = np.unique(groups[used])
    count = min(n_folds or len(names), len(names))
    for fold in range(count):
        # Dealing the sorted names out in turn needs no seed, and spreads any order that they carry.
        part = names[fold::count]
        test = np.isin(groups, part)
        yield Fold(used & ~test, used & test, ", ".join(part))


def everything(corpus: Corpus) -> BoolArray:
    return np.ones(len(corpus.table), dtype=bool)


def replicas(corpus: Corpus) -> np.ndarray:
    """Return each utterance's speaker, with the repetition where the corpus counts those as replicas."""
    speakers, takes = corpus.table["speaker"], corpus.table["take"]
    return speakers.where(takes == "", speakers + " take " + takes).to_numpy(dtype=str)


class GroupSplit(Split, ABC):
    """Leaves out one value of the column `blocks` at a time, or a share of them where there are many."""

    reads = ("folds.max_groups", "folds.n_folds")

    def _folds(self, corpus: Corpus) -> Iterator[Fold]:
        require_several(groups := column(corpus, self.blocks), self.blocks)
        return self._leaving_out(groups, everything(corpus))

    def _leaving_out(self, groups: np.ndarray, used: BoolArray) -> Iterator[Fold]:
        are_many = len(np.unique(groups[used])) > self.settings.folds.max_groups
        return leaving_out(groups, used, self.settings.folds.n_folds if are_many else None)


class SpeakerIndependent(GroupSplit):
    name = "speaker-independent"
    description = "speaker-independent"
    new_speakers = True


class TextIndependent(GroupSplit):
    name = "text-independent"
    description = "text-independent, speaker-dependent"
    blocks = "text"


class RoundRobin(Split):
    name = "round-robin"
    description = "leave-one-replica-out"

    def _folds(self, corpus: Corpus) -> Iterator[Fold]:
        require_several(groups := replicas(corpus), "speaker")
        return leaving_out(groups, everything(corpus))


class Holdout(Split):
    name = "holdout"
    description = "random splits, speaker-dependent"
    reads = ("seed", "folds.n_repeats", "folds.test_size")

    def _sizes(self) -> tuple[int, float]:
        return self.settings.folds.n_repeats, self.settings.folds.test_size

    def _folds(self, corpus: Corpus) -> Iterator[Fold]:
        target = target_of(corpus)
        strata = target.strata(corpus.table)
        if (counts := np.bincount(strata)).min() < 2:
            raise Unsupported(f"it has only one {target.stratum_name(int(counts.argmin()))}")
        n_repeats, test_size = self._sizes()
        for test in random_splits(strata, None, n_repeats, test_size, self.settings.seed, column(corpus, "origin")):
            yield Fold(~test, test, f"a random {test_size:.0%}")


def _each_corpus(corpus: Corpus) -> Iterator[Fold]:
    require_several(corpora := column(corpus, "corpus"), "corpus", "other corpus under corpora")
    return leaving_out(corpora, everything(corpus))


def _without_test_speakers(fold: Fold, corpus: Corpus) -> Fold:
    """One person may be in several corpora, such as those of two days."""
    speakers = column(corpus, "speaker")
    train = fold.train & ((speakers == "") | ~np.isin(speakers, speakers[fold.test]))
    if not train.any():
        raise Unsupported("its corpora hold the same speakers; if they are other people, set corpus.distinct_speakers")
    return fold._replace(train=train)


class CorpusIndependent(Split):
    name = "corpus-independent"
    description = "cross-corpus"
    new_speakers = True
    new_corpora = True

    def _folds(self, corpus: Corpus) -> Iterator[Fold]:
        return (_without_test_speakers(fold, corpus) for fold in _each_corpus(corpus))


class EachCorpusAlone(Split):
    """Trains on one corpus, and tests on all the others."""

    name = "one-corpus"
    description = "trained on one corpus, and tested on the others"
    new_speakers = True

    def _folds(self, corpus: Corpus) -> Iterator[Fold]:
        for fold in _each_corpus(corpus):
            yield _without_test_speakers(Fold(fold.test, fold.train, f"all but {fold.held_out}"), corpus)


class WithinEachCorpus(GroupSplit):
    name = "within-corpus"
    description = "speaker-independent, within each corpus"
    new_speakers = True

    def _folds(self, corpus: Corpus) -> Iterator[Fold]:
        speakers = column(corpus, "speaker")
        for fold in _each_corpus(corpus):
            if len(np.unique(speakers[fold.test])) > 1:
                yield from self._leaving_out(speakers, fold.test)


class Fixed(Split):
    """The corpus's own split: a `split` column of train, dev and test, or else a `fold` column."""

    name = "fixed"
    description = "the corpus's own split"
    new_speakers = True
    tests_every_label = False

    def _folds(self, corpus: Corpus) -> Iterator[Fold]:
        if "split" in corpus.table:
            return iter([self._published(column(corpus, "split"))])
        if "fold" not in corpus.table:
            raise Unsupported("it has no column split or fold")
        if (n_empty := int(np.sum((folds := column(corpus, "fold")) == ""))) > 0:
            raise Unsupported(f"its column fold is empty for {counted(n_empty, 'utterance')}")
        require_several(folds, "fold")
        return leaving_out(folds, everything(corpus))

    def _published(self, parts: np.ndarray) -> Fold:
        if unknown := sorted(set(parts.tolist()) - {"train", "dev", "test"}):
            raise Unsupported(f"its column split holds {examples(map(repr, unknown))}, beside train, dev and test")
        if "train" not in parts or len(set(parts)) < 2:
            raise Unsupported(f"its column split holds only {' and '.join(np.unique(parts))}")
        if "test" not in parts:  # a challenge keeps its test labels secret
            return Fold(parts == "train", parts == "dev", "dev")
        return Fold(parts != "test", parts == "test", "test", parts == "dev")


@dataclass(frozen=True, eq=False)
class Whole(Split):
    """Trains on everything and tests nothing, with inner validation like that of `tuned_like`.

    A corpus's own test set stays out even so.
    """

    name = "whole"
    description = "the whole corpus"
    tests_every_label = False
    tuned_like: Split | None = None

    @property
    def new_speakers(self) -> bool:  # type: ignore[override]
        return bool(self.tuned_like and self.tuned_like.new_speakers)

    @property
    def new_corpora(self) -> bool:  # type: ignore[override]
        return bool(self.tuned_like and self.tuned_like.new_corpora)

    def _folds(self, corpus: Corpus) -> Iterator[Fold]:
        if isinstance(self.tuned_like, Fixed) and "split" in corpus.table:
            yield self.tuned_like.folds(corpus)[0]._replace(test=~everything(corpus))
        else:
            yield Fold(everything(corpus), ~everything(corpus), "nothing")


PROTOCOLS: dict[str, type[Split]] = {
    kind.name: kind for kind in (SpeakerIndependent, TextIndependent, RoundRobin, Holdout, CorpusIndependent, Fixed)
}
