"""What the tables about the voice are made from, and what has to be said beside each of them."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from vocalsift.base.errors import Refusal
from vocalsift.corpus.table import Corpus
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


class Measured(NamedTuple):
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

    @property
    def corpus(self) -> Corpus:
        return self.rows.corpus

    @property
    def primary(self) -> list[str]:
        return list(self.design.primary) if self.design else []

    @property
    def labels(self) -> list[str]:
        """Those that are compared with the reference. Phases keep the order of the sheet."""
        labels = self.corpus.spellings if self.design else sorted(self.corpus.labels)
        return [label for label in labels if label != self.corpus.neutral]

    @property
    def reference(self) -> str:
        return self.corpus.neutral or OTHER_LABELS

    def spelt(self, label: str) -> str:
        return self.corpus.spellings.get(label, label) if self.design else label

    def comparable(self, cache: Cache) -> pd.DataFrame:
        """Return each row's measures, without the levels of a corpus whose recordings were all scaled to one peak."""
        frame = self.rows.load(cache)[LAB_MEASURES if self.design else MEASURES].copy()
        frame.loc[self.corpus.table["corpus"].isin(self._normalised).to_numpy(), LEVELS] = np.nan
        return frame

    def changes(self, measures: pd.DataFrame) -> pd.DataFrame:
        """Return each speaker's change from the reference, indexed by speaker and label."""
        table = self.corpus.table
        changes = speaker_changes(measures, table[self.corpus.target], table["speaker"], self.corpus.neutral)
        return changes.reindex(self.labels, level=1)

    @property
    def _normalised(self) -> list[str]:
        return [name for name, peak in self.corpus.peaks.items() if peak]

    def table(self, cache: Cache, title: str, frame: pd.DataFrame, *first_notes: str) -> Table:
        warnings = cautions(cache, self.rows.overlap, self.rows.voices)
        notes = [*first_notes, arousal.NOTE, *warnings]
        if names := self._normalised:
            notes.append(
                f"Every recording of {series(names) or self.corpus.name} was scaled to the same peak. Its mean and "
                "highest levels no longer show how loudly people spoke, so their changes are not tested."
            )
        words = {"measure": {name: measure_title(name) for name in UNITS}}
        if self.design:
            spellings = {OTHER_LABELS: OTHER_LABELS, **self.corpus.spellings}
            words |= dict.fromkeys(["label", "reference", self.corpus.target], spellings)
        return Table(title, frame, notes, {"words": words, "cautions": warnings}, decimals=4)


def cautions(cache: Cache, overlap: TrainingOverlap, voices: Voices | None) -> list[str]:
    """Return the reasons for doubt that go with every finding about the voice."""
    is_unsure = voices and voices.evidence(cache) == "weak"
    return [*overlap.warnings(cache), *([WEAK_EVIDENCE] if is_unsure else [])]
