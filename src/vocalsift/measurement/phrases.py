"""The phrases of a corpus's rows that are speech, found just as `vocalsift predict arousal` finds them."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vocalsift.base.arrays import FloatArray
from vocalsift.features.sets import Acoustic
from vocalsift.measurement import arousal
from vocalsift.results.cache import Cache
from vocalsift.results.extraction import ArrayShard, FoundSpeech, Task, found_speech
from vocalsift.results.speech_store import SpeechStore
from vocalsift.settings.part import Part

if TYPE_CHECKING:
    from vocalsift.speech.phrases import Segmentation
    from vocalsift.speech.speech import Speech

# `start` and `end` are seconds of the turn, and `first` and `last` are its frames. Only `Voices` sets `is_other`.
PHRASE = np.dtype([
    ("turn", "i4"), ("start", "f8"), ("end", "f8"), ("first", "i8"), ("last", "i8"),
    ("acoustic", "f4", len(Acoustic.columns)), ("is_other", "?"), ("arousal", "f8"),
])  # fmt: skip


Measurer = Callable[[str], np.ndarray]


class MeasuredShard(ArrayShard):
    """A shard whose rows are computed from other results, and not from audio."""

    stage = "measures"

    @abstractmethod
    def _measurer(self, cache: Cache) -> Measurer:
        """Open the inputs, and return the function that gives a row's array from its id."""

    def _tasks(self, table: pd.DataFrame, cache: Cache) -> Iterator[Task[np.ndarray]]:
        measure = self._measurer(cache)
        return ((row, partial(measure, row.id)) for row in table[["id", "seconds"]].itertuples())


class SpokenPhrases(MeasuredShard):
    """An array of `PHRASE` for each row of a shard. It is empty if the row holds no speech."""

    name = "phrases"

    @property
    def parts(self) -> Sequence[Part]:
        return arousal.model().feature_sets

    @cached_property
    def inputs(self) -> Sequence[FoundSpeech]:
        """By default, this is the analysis that every feature set starts from."""
        model, corpus = arousal.model(), self.shard.corpus
        if corpus.rate < model.rate:  # its files stay within one band, even if some hold more
            corpus = replace(corpus, rate=model.rate, band=corpus.band or corpus.rate // 2)
        return [found_speech(replace(self.shard, corpus=corpus), *model.feature_sets)]

    def _measurer(self, cache: Cache) -> Measurer:
        from vocalsift.features.phrases import Detector

        found = speech_behind([self], cache)

        def spoken(digest: str) -> np.ndarray:
            return scored([
                record(number, phrase.speech, phrase.acoustic)
                for number, turn in enumerate(found[digest])
                for phrase in Detector(peak=arousal.model().description.peak).phrases_of(turn)
                if phrase.is_speech
            ])  # fmt: skip

        return spoken


def record(turn: int, speech: "Speech", acoustic: FloatArray, is_other: bool = False) -> tuple[Any, ...]:
    """Return the fields of a `PHRASE`. Its arousal is left for `scored`."""
    return turn, speech.start, speech.end, *speech.frames[0], acoustic, is_other, np.nan


def scored(records: list[Any]) -> np.ndarray:
    """Return an array of `PHRASE`. The model gives all those that lack it their arousal at once."""
    phrases, model = np.array(records, PHRASE), arousal.model()
    if (is_new := np.isnan(phrases["arousal"])).any():
        results = model.assess([{Acoustic.name: vector} for vector in phrases["acoustic"][is_new]])
        phrases["arousal"][is_new] = [result.prediction.label for result in results]
    return phrases


def speech_behind(shards: Sequence[SpokenPhrases], cache: Cache) -> SpeechStore:
    """Return the analysed turns that the phrases were found in."""
    return SpeechStore((cache.load(found) for shard in shards for found in shard.inputs), arousal.model().rate)


def speech_at(turns: Sequence["Segmentation"], phrase: Any) -> "Speech":
    """Return the samples and the voicing of a `PHRASE` of a row with these turns."""
    return turns[phrase["turn"]].sounds.at(int(phrase["first"]), int(phrase["last"]))
