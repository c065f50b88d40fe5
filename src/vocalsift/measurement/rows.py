"""The voice measures and the arousal of each row, from the phrases that its own speaker says."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from vocalsift.features.sets import Voice
from vocalsift.measurement import arousal
from vocalsift.measurement.phrases import MeasuredShard, Measurer, SpokenPhrases, speech_at, speech_behind
from vocalsift.measurement.voices import Voices, marked_phrases
from vocalsift.results.cache import Cache, Result
from vocalsift.results.extraction import FoundSpeech, found_speech
from vocalsift.results.speech_store import SpeechStore
from vocalsift.settings.part import Part

if TYPE_CHECKING:
    from vocalsift.speech.phrases import Segmentation
    from vocalsift.speech.speech import Speech

SECONDS = ["speech_seconds", "other_voice_seconds"]
MEASURES = [*Voice.columns, "arousal"]


@dataclass(frozen=True, eq=False)
class RowMeasures(MeasuredShard):
    """`SECONDS` and then `MEASURES` for each row of a shard. The measures of a row without speech are NaN."""

    name = "rows"
    voice: Voice
    voices: Voices | None

    @property
    def parts(self) -> Sequence[Part]:
        return [self.voice]

    @cached_property
    def phrases(self) -> SpokenPhrases:
        return SpokenPhrases(self.shard)

    @cached_property
    def speech(self) -> FoundSpeech:
        """The voice measures follow the study's own rate and settings, which the ready model's need not equal."""
        return found_speech(self.shard, self.voice)

    @property
    def inputs(self) -> Sequence[Result[Any]]:
        return [self.speech, self.phrases, *self.phrases.inputs, *filter(None, [self.voices])]

    def _measurer(self, cache: Cache) -> Measurer:
        spoken = marked_phrases([self.phrases], self.voices, cache)
        for_voice = SpeechStore([cache.load(self.speech)], self.shard.corpus.rate)
        for_arousal = speech_behind([self.phrases], cache)

        def measured(digest: str) -> np.ndarray:
            phrases = spoken[digest]
            seconds, is_other = phrases["end"] - phrases["start"], phrases["is_other"]
            speech = _own_speech(for_voice[digest], phrases)
            voice = self.voice.extract(speech) if speech else np.full(len(Voice.columns), np.nan)
            own_arousal = _arousal_of(for_arousal[digest], phrases[~is_other])
            return np.r_[seconds[~is_other].sum(), seconds[is_other].sum(), voice, own_arousal]

        return measured


def _own_speech(turns: Sequence["Segmentation"], phrases: np.ndarray) -> "Speech | None":
    """The time in which somebody else speaks is cut out, so that it does not count as the speaker's pause."""
    from vocalsift.speech.speech import joined

    stretches = []
    for (turn, is_other), run in groupby(phrases, itemgetter("turn", "is_other")):
        if not is_other and (stretch := turns[turn].sounds.within([(each["first"], each["last"]) for each in run])):
            stretches.append(stretch)
    return joined(stretches) if stretches else None


def _arousal_of(turns: Sequence["Segmentation"], phrases: np.ndarray) -> float:
    from vocalsift.features.phrases import Phrase
    from vocalsift.inference.labeller import Labeller

    def restored(stored: np.void) -> Phrase:
        speech, turn = speech_at(turns, stored), turns[stored["turn"]].sounds
        return Phrase(stored["start"], stored["end"], True, speech, stored["acoustic"], turn)

    results = Labeller([arousal.model()]).together(map(restored, phrases))
    return float(results[0].prediction.label) if results else np.nan
