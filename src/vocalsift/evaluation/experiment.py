"""An experiment: one system, fitted in each fold of one split of a corpus, and tested on what the fold held out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vocalsift.base.arrays import Arrays, BoolArray, FloatArray, IntArray
from vocalsift.base.errors import Refusal
from vocalsift.base.files import digest
from vocalsift.corpus.problems import examples
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.splits import Fold, Split, column
from vocalsift.evaluation.targets import Target, target_of
from vocalsift.features.extraction import CLEAN, Hearing, Shard
from vocalsift.features.sets import FeatureSet
from vocalsift.models.calibration import calibrated_loss
from vocalsift.systems.dataset import Dataset
from vocalsift.systems.system import System
from vocalsift.systems.training import Training

if TYPE_CHECKING:
    from vocalsift.audio.conditions import Condition

# So many training utterances give a temperature to the scores of a learner that has none of its own.
CALIBRATED_ON = 100
# Corpora count as normalised alike if the lowest of their peaks is this share of the highest.
ALIKE = 0.95

Datasets = Mapping[Hearing, Dataset]


class Outcome(NamedTuple):
    """What one fit made of some test utterances under one condition."""

    condition: str
    rows: IntArray
    scores: FloatArray
    temperature: float


@dataclass(frozen=True, eq=False)
class Experiment:
    name: str
    corpus: Corpus
    shards: list[Shard]
    system: System
    split: Split
    folds: list[Fold]
    conditions: tuple["Condition", ...] = ()  # to test under, beside the audio as it is
    run: int = 1  # counts the seeds of a system that draws random numbers
    # As the papers did: one selection is made in this experiment, on all the data, and serves every fold.
    selected_in: "Experiment | None" = None

    def __post_init__(self) -> None:
        """Refuse, before any work, what cannot be done."""
        system = self.system
        self.target.require_suitable(system)
        strata = self.target.strata(self.corpus.table)
        fewest = min(np.bincount(strata[fold.train]).min() for fold in self.folds)
        if fewest < (needed := system.model.fewest_per_label):
            each = " of each label" if self.target.names else ""
            raise Refusal(
                f"{system.name} needs {needed} training utterances{each}, and {self.split.name} leaves {fewest}."
            )
        if system.selector:
            system.selector.require_usable_settings()
        for feature_set in system.features:
            if isinstance(feature_set, FeatureSet):
                feature_set.require_libraries()
        if self.conditions and not system.extracts_its_features:
            raise Refusal(f"{system.name} takes its features from a table, which has none for degraded audio.")
        if system.adaptation.setting and not self.corpus.speakers:
            raise Refusal(f"{system.adaptation.setting} needs a corpus that names its speakers.")
        if self.enrolment.any() and not any(
            (fold.test & ~self.enrolment).any() or not fold.test.any() for fold in self.folds
        ):
            raise Refusal("enrol leaves no utterance to test.")

    @cached_property
    def target(self) -> Target:
        return target_of(self.corpus)

    @cached_property
    def data_digest(self) -> str:
        """Stands for the utterances, their targets, and who is on which side of each fold."""
        masks = [mask for fold in self.folds for mask in (fold.train, fold.test, fold.dev) if mask is not None]
        return digest(self.corpus.digest, np.packbits([self.enrolment, *masks]).tobytes().hex())

    @cached_property
    def enrolment(self) -> BoolArray:
        """Which utterances are their speaker's first neutral takes. A system hears them first, and is not tested on them."""
        return enrolment_takes(self.corpus, self.system.adaptation.settings.enrol)

    @cached_property
    def copies(self) -> list[Hearing]:
        return [Hearing(copy) for copy in self.system.augment.copies] if self.system.augment else []

    def peak(self, fold: Fold) -> float | None:
        """Return what the fold's training audio is normalised to, if all of it is."""
        peaks = [self.corpus.peaks[name] for name in np.unique(self._corpora[fold.train]).tolist()]
        known = [peak for peak in peaks if peak]
        return float(np.median(known)) if len(known) == len(peaks) and min(known) > ALIKE * max(known) else None

    def test_hearings(self, fold: Fold) -> dict[str, Hearing]:
        """Return how the fold's test audio is heard under each condition: levelled as a stored model would level it."""
        peak = self.peak(fold) if self.system.extracts_its_features else None
        is_foreign = peak and not np.isin(self._corpora[fold.test], self._corpora[fold.train]).all()
        degraded = {condition.name: Hearing(condition, peak) for condition in self.conditions}
        return {CLEAN.name: Hearing(peak=peak) if is_foreign else CLEAN, **degraded}

    @cached_property
    def hearings(self) -> list[Hearing]:
        """Every version of the audio that training and testing need."""
        tested = [hearing for fold in self.folds for hearing in self.test_hearings(fold).values()]
        return list(dict.fromkeys([CLEAN, *self.copies, *tested]))

    @cached_property
    def _corpora(self) -> np.ndarray:
        return column(self.corpus, "corpus")

    def numbered(self, name: str) -> IntArray:
        return np.unique(column(self.corpus, name), return_inverse=True)[1]

    def adapted(self, data: Dataset, heard_first: Dataset) -> Dataset:
        """Return `data` adapted to each speaker, if the system does that, by their utterances in `heard_first`."""
        if not self.system.adaptation.setting:
            return data
        usable = self.enrolment if self.enrolment.any() else np.ones(len(data), dtype=bool)
        references = {
            speaker: heard_first.take(np.flatnonzero(usable & (data.speakers == speaker)))
            for speaker in np.unique(data.speakers).tolist()
        }
        return replace(data, adaptation=self.system.adaptation.to(references))

    def trainings(self, datasets: Datasets) -> list[Training]:
        """Return each fold's training data. Nothing else of the corpus is ever passed to a selector or a learner."""
        whole = Training(
            data=datasets[CLEAN],
            copies=[datasets[copy] for copy in self.copies if copy in datasets],
            targets=self.target.values(self.corpus.table),
            n_labels=len(self.target.names),
            corpora=self.numbered("corpus"),
            origins=self.numbered("origin"),
            blocks=self.numbered(self.split.blocks),
            is_dev=np.zeros(len(self.corpus.table), dtype=bool),
            new_speakers=self.split.new_speakers,
            new_corpora=self.split.new_corpora,
        )
        return [
            (whole if fold.dev is None else replace(whole, is_dev=fold.dev)).take(np.flatnonzero(fold.train))
            for fold in self.folds
        ]

    def outcomes(self, fold: Fold, training: Training, selection: Arrays, datasets: Datasets) -> Iterator[Outcome]:
        """Fit the system to one fold's `training`, and score its test utterances."""
        tested = fold.test & ~self.enrolment
        # A selection can have trimmed a test utterance only if it saw the test data, as published.
        tested[selection.get("trimmed", [])] = False
        for own_training, rows in self._fits(training, np.flatnonzero(tested)):
            fitted = self.system.fit(own_training, selection)
            temperature = self._temperature(fitted, own_training)
            for condition, hearing in self.test_hearings(fold).items():
                yield Outcome(condition, rows, self.system.scores(fitted, datasets[hearing].take(rows)), temperature)

    def _fits(self, training: Training, tested: IntArray) -> Iterator[tuple[Training, IntArray]]:
        if not self.split.model_per_text:
            if len(tested):
                yield training, tested
            return
        texts = self.numbered("text")
        for text in np.intersect1d(texts[tested], texts[training.data.rows]):
            yield training.take(np.flatnonzero(texts[training.data.rows] == text)), tested[texts[tested] == text]

    def _temperature(self, fitted: Any, training: Training) -> float:
        if self.system.model.is_calibrated or not training.n_labels or self.split.model_per_text:
            return 1.0
        by_label = np.argsort(training.targets, kind="stable")
        sample = training.take(by_label[:: -(-len(by_label) // CALIBRATED_ON)])
        return calibrated_loss(self.system.scores(fitted, sample.data), sample.targets)[0]


def enrolment_takes(corpus: Corpus, count: int) -> BoolArray:
    """Mark each speaker's first `count` neutral utterances."""
    table = corpus.table
    if not count:
        return np.zeros(len(table), dtype=bool)
    if not corpus.speakers:
        raise Refusal("enrol needs a corpus that names its speakers.")
    neutral = corpus.neutral or "neutral"
    label_column = corpus.target if corpus.neutral else "label"
    if label_column not in table:
        raise Refusal("enrol needs neutral takes, and the corpus has no column label to tell which they are.")
    is_neutral = table[label_column].str.strip().str.lower() == neutral
    by_speaker = is_neutral.groupby(table["speaker"])
    if lacking := [str(speaker) for speaker, n in by_speaker.sum().items() if n < count]:
        raise Refusal(
            f"enrol: {count} needs that many takes labelled {neutral} of every speaker, which these lack: "
            f"{examples(lacking)}. Lower it, set corpus.neutral, or leave them out with corpus.where."
        )
    return (is_neutral & (by_speaker.cumsum() <= count)).to_numpy()
