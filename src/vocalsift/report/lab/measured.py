"""What the tables about the voice are made from, and what has to be said beside each of them."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from vocalsift.base.errors import Refusal
from vocalsift.corpus.labelling import numbers_in
from vocalsift.evaluation.statistics.effects import speaker_changes
from vocalsift.evaluation.study import Study
from vocalsift.features.voice.names import MEASURES as VOICE_MEASURES
from vocalsift.measurement import arousal
from vocalsift.measurement.overlap import TrainingOverlap
from vocalsift.measurement.rows import MEASURES
from vocalsift.measurement.study import Rows, voices_of
from vocalsift.measurement.voices import Voices
from vocalsift.report.lab.design import LAB_MEASURES, Design
from vocalsift.report.scope import is_lab_study, varies_within_speakers
from vocalsift.report.table import Table
from vocalsift.report.wording import measure_title, series
from vocalsift.results.cache import Cache

UNITS = {measure.name: measure.unit for measure in VOICE_MEASURES} | {"arousal": ""}
LEVELS = ["intensity_mean", "intensity_max"]
OTHER_LABELS = "the other labels"
WEAK_EVIDENCE = (
    "The recordings may hold another person's voice that was not removed, which would bias these results. "
    "If an interviewer speaks in them, set corpus.other_voices to a few recordings of that person alone."
)


class Cautions(NamedTuple):
    """The reasons for doubt that go with every finding about the voice."""

    overlap: TrainingOverlap
    voices: Voices | None

    def load(self, cache: Cache) -> list[str]:
        is_unsure = self.voices and self.voices.evidence(cache) == "weak"
        return self.overlap.warnings(cache) + ([WEAK_EVIDENCE] if is_unsure else [])


class Measured(NamedTuple):
    """Describes the measurements of a corpus. A builder gets them as `Measurements`."""

    rows: Rows
    design: Design | None  # of a lab study

    @classmethod
    def of(cls, study: Study) -> Self:
        corpus, settings = study.corpus, study.settings
        design = Design.of(corpus, settings.lab) if is_lab_study(study) else None
        voices = voices_of(corpus, study.shards, settings, is_lab_study=design is not None)
        return cls(Rows.of(corpus, study.shards, settings, voices), design)

    @classmethod
    def within_speakers(cls, study: Study) -> Self:
        corpus = study.corpus
        if not varies_within_speakers(corpus):
            lack = f"none has more than one {corpus.target}" if corpus.speakers else "the corpus names none"
            raise Refusal(
                f"Changes in the voice are measured within speakers, and {lack}. tables/measures.csv has the measures."
            )
        return cls.of(study)

    def load(self, cache: Cache) -> "Measurements":
        return Measurements(self.rows, self.design, cache)


class Measurements:
    """The measures of each row of a corpus, and what the tables about the voice need to know of them."""

    def __init__(self, rows: Rows, design: Design | None, cache: Cache) -> None:
        self.corpus = corpus = rows.corpus
        self.is_lab_study, self.design = bool(design), design or Design()
        self.voices, self.evidence = rows.voices, rows.voices.evidence(cache) if rows.voices else None
        self._cautions = Cautions(rows.overlap, rows.voices).load(cache)
        self.speakers, self.targets = corpus.table["speaker"].to_numpy(), corpus.table[corpus.target].to_numpy()
        # The phases of a lab study keep the order and the spelling of its sheet.
        self.spellings = corpus.spellings if design else {label: label for label in sorted(corpus.labels)}
        self.labels = [label for label in self.spellings if label != corpus.neutral]  # compared with the reference
        self.reference = corpus.neutral or OTHER_LABELS
        self.reference_title = self.spellings.get(self.reference, self.reference)
        self.rows = rows.load(cache)
        # Levels cannot be compared in a corpus whose recordings were all scaled to one peak.
        self._normalised = [name for name, peak in corpus.peaks.items() if peak]
        self.comparable = self.rows[LAB_MEASURES if design else MEASURES].copy()
        self.comparable.loc[corpus.table["corpus"].isin(self._normalised).to_numpy(), LEVELS] = np.nan

    def changes(self, measures: pd.DataFrame) -> pd.DataFrame:
        """Return each speaker's change from the reference, indexed by speaker and label."""
        return speaker_changes(measures, self.targets, self.speakers, self.corpus.neutral).reindex(self.labels, level=1)

    def covariates(self, index: pd.Index) -> pd.DataFrame:
        """Return each covariate's change, or its value if it is given once, for these speakers and phases."""
        columns = {}
        for name, kind in self.design.covariates.items():
            values = numbers_in(self.corpus.table[name])
            if kind == "change":
                columns[name] = self.changes(values.to_frame(name))[name]
            else:
                columns[name] = values.groupby(self.speakers).mean().reindex(index, level=0)
        return pd.DataFrame(columns, index)

    def table(self, title: str, frame: pd.DataFrame, *first_notes: str, **about: Any) -> Table:
        notes = [*first_notes, arousal.NOTE, *self._cautions]
        if names := self._normalised:
            notes.append(
                f"Every recording of {series(names) or self.corpus.name} was scaled to the same peak. Its mean and "
                "highest levels no longer show how loudly people spoke, so their changes are not tested."
            )
        words = {"measure": {name: measure_title(name) for name in UNITS}}
        if self.is_lab_study:
            spellings = {OTHER_LABELS: OTHER_LABELS, **self.spellings}
            words |= dict.fromkeys(["label", "reference", self.corpus.target], spellings)
        return Table(title, frame, notes, {"words": words, "cautions": self._cautions, **about}, decimals=4)
