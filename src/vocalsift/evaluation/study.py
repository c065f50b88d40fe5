"""A corpus and the settings, turned into named experiments."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from vocalsift.base.errors import Refusal, bulleted
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.experiment import Experiment
from vocalsift.evaluation.paper_splits import Optimised, TrainingWords
from vocalsift.evaluation.predictions import Predictions
from vocalsift.evaluation.splits import (
    PROTOCOLS,
    CorpusIndependent,
    Fixed,
    Fold,
    Holdout,
    SpeakerIndependent,
    Split,
    TextIndependent,
    Unsupported,
    Whole,
)
from vocalsift.evaluation.stages import Scores
from vocalsift.evaluation.targets import target_of
from vocalsift.results.cache import Cache
from vocalsift.results.extraction import Shard
from vocalsift.results.keys import key_of
from vocalsift.settings import Settings
from vocalsift.systems.catalogue import named_system
from vocalsift.systems.system import System

Made = TypeVar("Made")
PAPER = "paper"


class Entry(NamedTuple):
    """One system under one protocol, with a run for each seed. The first is that of `seed`."""

    protocol: str
    runs: list[Scores]

    @property
    def experiment(self) -> Experiment:
        return self.runs[0].experiment

    @property
    def system(self) -> str:
        return self.experiment.system.name

    def load(self, cache: Cache) -> list[Predictions]:
        return [cache.load(run) for run in self.runs]


class Study:
    """Its methods describe experiments, or refuse those that the corpus cannot support. None computes anything."""

    def __init__(self, corpus: Corpus, settings: Settings, own_systems: Iterable[System] = ()) -> None:
        self.corpus = corpus
        self.settings = settings
        self.target = target_of(corpus)
        self._domain = ""  # keeps the names of a companion's experiments apart
        self._definitions = {system.name: (system, settings) for system in own_systems}
        self._systems: dict[str, System] = {}
        self._folds: dict[str, list[Fold] | Unsupported] = {}
        self._experiments: dict[str, Experiment] = {}
        self._scores: dict[str, Scores] = {}

    @cached_property
    def shards(self) -> list[Shard]:
        return Shard.of(self.corpus, self.settings.shard_minutes)

    @cached_property
    def companion(self) -> "Study | None":
        """The corpus's companion, as a study of its own."""
        if self.corpus.companion is None:
            return None
        study = Study(self.corpus.companion, self.settings)
        study._domain = "companion"
        return study

    # Systems

    def definition(self, name: str) -> tuple[System, Settings]:
        if name not in self._definitions:
            self._definitions[name] = named_system(name, self.settings)
        return self._definitions[name]

    def system(self, name: str) -> System:
        if name not in self._systems:
            definition, settings = self.definition(name)
            self._systems[name] = definition.configured(settings)
        return self._systems[name]

    # Splits

    def folds(self, split: Split) -> list[Fold]:
        key = key_of(split)
        if key not in self._folds:
            try:
                self._folds[key] = split.folds(self.corpus)
            except Unsupported as obstacle:
                self._folds[key] = obstacle
        if isinstance(folds := self._folds[key], Unsupported):
            raise folds
        return folds

    def obstacle(self, kind: type[Split]) -> str | None:
        """Return why the corpus cannot be split in this way, if so."""
        if self.has_test_set and kind is not Fixed:
            return "under protocol: fixed, no experiment may fit on the test set"
        try:
            self.folds(kind(settings=self.settings))
        except Unsupported as obstacle:
            return str(obstacle)
        return None

    @property
    def has_test_set(self) -> bool:
        return self.settings.protocol == Fixed.name and "split" in self.corpus.table

    def first_split(self, *kinds: type[Split]) -> Split:
        """Return the first of `kinds` that is possible."""
        for kind in kinds:
            if self.obstacle(kind) is None:
                return kind(settings=self.settings)
        possible = [name for name, kind in PROTOCOLS.items() if self.obstacle(kind) is None]
        way_out = f" It supports {', '.join([PAPER, *possible])}." if possible and not self.has_test_set else ""
        raise Refusal(f"The corpus cannot support the protocol {kinds[-1].name}: {self.obstacle(kinds[-1])}.{way_out}")

    def split(self, system: str, protocol: str | None = None) -> Split:
        """Return the split that a protocol, by default the configured one, means for a system."""
        protocol = protocol or self.settings.protocol
        if protocol != PAPER:
            return self.first_split(PROTOCOLS[protocol])
        if self.system(system).uses_frames:
            return self.first_split(TrainingWords, TextIndependent, SpeakerIndependent, Holdout)
        return self.first_split(Holdout)

    def require_labels(self) -> None:
        if not self.target.names:
            raise Refusal(f"That table is about labels, and the target {self.target.column} is a number.")

    def require_protocol(self) -> None:
        self.first_split(PROTOCOLS.get(self.settings.protocol, Holdout))

    @cached_property
    def protocols(self) -> list[str]:
        """Those that the summary shows, the headline one first: speaker-independent, unless another is stricter."""
        configured = self.settings.protocol
        if configured == Fixed.name or self.obstacle(SpeakerIndependent):
            return [configured]
        if configured == CorpusIndependent.name:
            return [configured, SpeakerIndependent.name]
        return list(dict.fromkeys([SpeakerIndependent.name, configured]))

    @cached_property
    def design_warnings(self) -> list[str]:
        if self.settings.protocol != Fixed.name and (obstacle := self.obstacle(SpeakerIndependent)):
            return [f"No result will show how a system does on new speakers: {obstacle}."]
        return []

    @property
    def warnings(self) -> list[str]:
        return [*self.corpus.warnings, *self.design_warnings]

    # Experiments

    def experiment(
        self, system: str, split: Split, variant: str = "", changes: Mapping[str, Any] | None = None
    ) -> Experiment:
        """`changes` to the system's settings make a `variant`, which needs a name. The folds stay the same."""
        name = "/".join(part for part in (system, split.name, self._domain, variant) if part)
        if name not in self._experiments:
            definition, settings = self.definition(system)
            configured = definition.configured(settings.changed(changes)) if changes else self.system(system)
            self._experiments[name] = Experiment(name, self.corpus, self.shards, configured, split, self.folds(split))
        return self._experiments[name]

    def as_published(self, system: str, split: Split) -> Experiment:
        """Let the selection, if the system makes one, see all the data."""
        if self.system(system).selector is None:
            return self.experiment(system, split)
        if not self.system(system).uses_frames:
            split = Optimised(settings=self.definition(system)[1])
        nested = self.experiment(system, split)
        return replace(
            nested, name=f"{nested.name}/as-published", selected_in=self.experiment(system, Whole(), "as-published")
        )

    def scores(self, experiment: Experiment) -> Scores:
        return self._scores.setdefault(experiment.name, Scores(experiment))

    def for_papers(self, system: str, split: Split) -> Scores:
        """Return the scores that the papers' tables show: nested, unless `as_published` is set."""
        return self.scores(
            self.as_published(system, split) if self.settings.as_published else self.experiment(system, split)
        )

    def entry(self, system: str, protocol: str) -> Entry:
        split = self.split(system, protocol)
        experiments = [self.experiment(system, split)]
        if self.system(system).is_random:
            first = self.definition(system)[1].seed
            for later in range(1, self.settings.report.seeds):
                reseeded = self.experiment(system, split, f"run{later + 1}", {"seed": first + later})
                experiments.append(replace(reseeded, run=later + 1))
        return Entry(protocol, [self.scores(experiment) for experiment in experiments])

    def compared(self, protocols: Iterable[str]) -> tuple[list[Entry], list[str]]:
        """Return an entry for each of `report.systems` under each protocol, and why the others have none."""
        protocols, systems = list(protocols), self.settings.report.compared
        # What no protocol can help is said once of a system, and not again under each.
        suitable, left_out = supported(systems, lambda name: self.target.require_suitable(self.system(name)))
        wanted = {f"{system} under {protocol}": (system, protocol) for protocol in protocols for system in suitable}
        entries, unsupported = supported(wanted, lambda name: self.entry(*wanted[name]))
        return list(entries.values()), [*left_out, *unsupported]

    def model_split(self, system: str) -> Split:
        """Return the split whose test data is most like what a stored model will meet."""
        if self.obstacle(CorpusIndependent) is None and self.settings.protocol != Fixed.name:
            return CorpusIndependent()
        return self.split(system, self.protocols[0])

    def final(self, system: str) -> Experiment:
        """Return the experiment that fits the stored model. It tests nothing."""
        return self.experiment(system, Whole(self.model_split(system)))


def supported(names: Iterable[str], make: Callable[[str], Made]) -> tuple[dict[str, Made], list[str]]:
    """Return `make(name)` for each name that the corpus supports, and why it does not support the others."""
    made: dict[str, Made] = {}
    by_reason: dict[str, list[str]] = {}
    for name in names:
        try:
            made[name] = make(name)
        except Refusal as refusal:
            by_reason.setdefault(str(refusal), []).append(name)
    reasons = [
        f"{', '.join(own)} {'is' if len(own) == 1 else 'are'} left out. {reason}" for reason, own in by_reason.items()
    ]
    if not made:
        if len(by_reason) == 1:
            raise Refusal(next(iter(by_reason)))
        raise Refusal(
            bulleted("Nothing is left to show:", reasons) if reasons else "report.systems names no system for it."
        )
    return made, reasons
