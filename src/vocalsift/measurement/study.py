"""The measurements of a whole corpus, as tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from vocalsift.base.errors import Refusal
from vocalsift.batch.inputs import expand
from vocalsift.corpus.table import Corpus
from vocalsift.corpus.utterances import AudioPart
from vocalsift.features.sets import Voice
from vocalsift.measurement.overlap import TrainingOverlap
from vocalsift.measurement.phrases import SpokenPhrases, speech_behind
from vocalsift.measurement.rows import MEASURES, SECONDS, RowMeasures
from vocalsift.measurement.voices import Voices, marked_phrases
from vocalsift.results.cache import Cache, Result, lineage
from vocalsift.results.extraction import Shard
from vocalsift.results.speech_store import SpeechStore
from vocalsift.results.store import Store
from vocalsift.settings import Settings

PARTICIPANT, OTHER = "participant", "other"


def voices_of(corpus: Corpus, shards: Sequence[Shard], settings: Settings, *, is_lab_study: bool) -> Voices | None:
    """A lab study looks for other voices by default. Any corpus does so if it is given examples of them."""
    setting = settings.corpus.other_voices
    if setting == "keep" or (setting == "auto" and not is_lab_study):
        return None
    names = [] if setting == "auto" else [setting] if isinstance(setting, str) else setting
    paths = [Path(name).expanduser() for name in names]
    if absent := [path for path in paths if not path.exists()]:
        raise Refusal(
            f"corpus.other_voices: there is no file or folder {absent[0]}. "
            "Give recordings of the interviewers, or auto, or keep."
        )
    return Voices(corpus, list(map(SpokenPhrases, shards)), expand(paths))


class Rows(NamedTuple):
    """The results that hold the measures of each row."""

    corpus: Corpus
    shards: list[RowMeasures]
    voices: Voices | None
    overlap: TrainingOverlap

    @classmethod
    def of(cls, corpus: Corpus, shards: Sequence[Shard], settings: Settings, voices: Voices | None) -> Self:
        measures = [RowMeasures(shard, Voice(settings=settings), voices) for shard in shards]
        return cls(corpus, measures, voices, TrainingOverlap(corpus))

    def load(self, cache: Cache) -> pd.DataFrame:
        store = Store(map(cache.load, self.shards))
        return pd.DataFrame([store[digest] for digest in self.corpus.table["id"]], columns=[*SECONDS, *MEASURES])


class Phrases(NamedTuple):
    """The results that hold each phrase of speech."""

    corpus: Corpus
    shards: list[SpokenPhrases]
    voices: Voices | None

    @property
    def results(self) -> list[Result[Any]]:
        """All that `load` and `speech` read."""
        return lineage([*self.shards, *filter(None, [self.voices])])

    def speech(self, cache: Cache) -> SpeechStore:
        return speech_behind(self.shards, cache)

    def load(self, cache: Cache) -> pd.DataFrame:
        """Return each phrase's `row` (from 0), its `start` and `end` in the file, its `voice` and its `arousal`.

        `turn`, `first` and `last` say which frames of the row's analysis it is.
        """
        store = marked_phrases(self.shards, self.voices, cache)

        def of_row(number: int, row: Any) -> pd.DataFrame:
            phrases = store[row.id]
            turn_starts = np.array([start or 0.0 for start, _ in AudioPart.of(row).spans])[phrases["turn"]]
            return pd.DataFrame({
                "row": number,
                "start": turn_starts + phrases["start"],
                "end": turn_starts + phrases["end"],
                "voice": np.where(phrases["is_other"], OTHER, PARTICIPANT),
                **{name: phrases[name].copy() for name in ("arousal", "turn", "first", "last")},
            })  # fmt: skip

        rows = self.corpus.table.itertuples()
        return pd.concat([of_row(number, row) for number, row in enumerate(rows)], ignore_index=True)
