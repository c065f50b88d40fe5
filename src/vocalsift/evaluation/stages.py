"""The two stages of an experiment, selection and scoring, as results in the cache."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vocalsift.base.arrays import Arrays, nest, unnest
from vocalsift.base.parallel import Workers
from vocalsift.evaluation.datasets import KEPT_BYTES, adapted, hiding, plain_dataset
from vocalsift.evaluation.experiment import Datasets, Experiment, Outcome
from vocalsift.evaluation.predictions import Predictions
from vocalsift.features.sets import FeatureSet
from vocalsift.results.cache import Cache, Result
from vocalsift.results.extraction import Features, Treatment
from vocalsift.settings.part import Part
from vocalsift.systems.own_features import OwnFeatures
from vocalsift.systems.training import Training

# A fit of this many utterances can take 500 MB, so more cores must not mean more of them side by side.
MANY_UTTERANCES, FOLDS_AT_ONCE = 5000, 4


@dataclass(frozen=True, eq=False)
class Extracted:
    """An experiment's features for some versions of its audio."""

    experiment: Experiment
    others: Sequence[Treatment] = ()  # beside the training audio as the system hears it

    @cached_property
    def treatments(self) -> list[Treatment]:
        return list(dict.fromkeys([self.experiment.original, *self.others]))

    @cached_property
    def results(self) -> list[Features]:
        sets = [own for own in self.experiment.system.features if isinstance(own, FeatureSet)]
        return [
            Features(shard, own, treatment)
            for treatment in self.treatments
            for own in sets
            for shard in self.experiment.shards
        ]

    @property
    def identity(self) -> object:
        system = self.experiment.system
        # A table of features is matched by the files' names, which nothing else depends on.
        names = None if system.extracts_its_features else self.experiment.corpus.identity
        keys = sorted({result.key for result in self.results})
        return [self.experiment.data_digest, system.features, system.adaptation, keys, names]

    def load(self, cache: Cache) -> Datasets:
        experiment, system = self.experiment, self.experiment.system
        share = KEPT_BYTES // len(self.treatments)
        plain, datasets = {}, {}
        for treatment in self.treatments:  # the original is the first
            stored = plain_dataset(system.features, experiment.corpus, experiment.shards, treatment, cache, share)
            plain[treatment] = data = hiding(stored, experiment.hidden)
            # A training copy is adapted like its original. A test condition holds for the speaker's references too.
            references = plain[experiment.original] if treatment in experiment.copies else data
            datasets[treatment] = adapted(data, references, system, experiment.enrolment)
        return datasets

    def trainings(self, cache: Cache) -> list[Training]:
        return self.experiment.trainings(self.load(cache))


@dataclass(frozen=True, eq=False)
class _Stage:
    experiment: Experiment

    @property
    def name(self) -> str:
        return self.experiment.name

    @cached_property
    def features(self) -> Extracted:
        return Extracted(self.experiment)

    @property
    def data(self) -> object:
        return self.features

    @property
    def own_tables(self) -> list[Path]:
        sources = [own.source for own in self.experiment.system.features if isinstance(own, OwnFeatures)]
        return [source for source in sources if isinstance(source, Path)]

    def _workers(self, cache: Cache) -> Workers:
        if len(self.experiment.corpus.table) > MANY_UTTERANCES:
            return replace(cache.workers, threads=min(cache.workers.threads, FOLDS_AT_ONCE))
        return cache.workers


class Selection(_Stage, Result[list[Arrays]]):
    """What the system's selector chooses in each fold, from that fold's training data."""

    stage = "selection"
    suffix = ".npz"

    @property
    def parts(self) -> Sequence[Part]:
        system = self.experiment.system
        return [part for part in (system.selector, system.adaptation, self.experiment.split) if part]

    @property
    def inputs(self) -> Sequence[Result[Any]]:
        return self.features.results

    def write(self, path: Path, cache: Cache) -> None:
        selector = self.experiment.system.selector
        assert selector is not None
        arrays: dict[str, Any] = {}
        for fold, selection in enumerate(selector.select(self.features.trainings(cache), self._workers(cache))):
            arrays |= nest(str(fold), selection)
        with path.open("wb") as file:
            np.savez(file, **arrays)

    def read(self, path: Path) -> list[Arrays]:
        with np.load(path) as stored:
            arrays = dict(stored)
        return [unnest(str(fold), arrays) for fold in range(len(self.experiment.folds))]


class Scores(_Stage, Result[Predictions]):
    """The system fitted in each fold, and its decisions on that fold's test utterances."""

    stage = "scores"
    suffix = ".parquet"

    @cached_property
    def features(self) -> Extracted:
        return Extracted(self.experiment, self.experiment.treatments)

    @cached_property
    def selection(self) -> Selection | None:
        return selection_for(self.experiment)

    @property
    def parts(self) -> Sequence[Part]:
        system = self.experiment.system
        return [part for part in (system.model, system.augment, system.adaptation, self.experiment.split) if part]

    @property
    def inputs(self) -> Sequence[Result[Any]]:
        return [*self.features.results, *([self.selection] if self.selection else [])]

    def write(self, path: Path, cache: Cache) -> None:
        experiment = self.experiment
        selections = cache.load(self.selection) if self.selection else [{}]
        if experiment.selected_in or not self.selection:  # one serves every fold
            selections = selections * len(experiment.folds)
        datasets = self.features.load(cache)
        folds = list(zip(experiment.folds, experiment.trainings(datasets), selections, strict=True))

        def run(fold: tuple[Any, Training, Arrays]) -> list[Outcome]:
            return list(experiment.outcomes(*fold, datasets))

        outcomes = list(self._workers(cache).map(run, folds, "folds"))
        Predictions.of(experiment.corpus, experiment.target, outcomes).save(path)

    def read(self, path: Path) -> Predictions:
        return Predictions.load(path, self.experiment.corpus, self.experiment.target)


def selection_for(experiment: Experiment) -> Selection | None:
    return Selection(experiment.selected_in or experiment) if experiment.system.selector else None
