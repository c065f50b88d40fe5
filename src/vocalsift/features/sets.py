"""The sets of features that can be extracted from speech.

The workflow's planner imports this file, so each set imports its numerical code only when it runs.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.features.acoustic import names as acoustic_names
from vocalsift.features.encoder import source as encoder_source
from vocalsift.features.frames import components
from vocalsift.features.utterance import names as utterance_names
from vocalsift.features.voice import names as voice_names
from vocalsift.settings import Settings
from vocalsift.settings.part import Part

if TYPE_CHECKING:
    from vocalsift.speech.speech import Speech


@dataclass(frozen=True, eq=False)
class FeatureSet(Part, ABC):
    name: ClassVar[str]
    has_frames: ClassVar[bool] = False  # whether an utterance has a row for each frame, or one vector
    pools_phrases: ClassVar[bool] = False  # whether it is the mean over the phrases, or is taken from all at once
    suffix: ClassVar[str] = ".arrow"  # of its shards
    gains_by_forks: ClassVar[bool] = True  # it mostly holds the interpreter lock, and loads no large model

    @property
    @abstractmethod
    def columns(self) -> Sequence[str]: ...

    @abstractmethod
    def measure(self, speech: "Speech") -> FloatArray:
        """Return the features of `speech` as a whole, at the level that it has."""

    @staticmethod
    def enrolment_shares() -> float | FloatArray:
        """Return how much of a speaker's neutral mean `enrol` subtracts. The rest is noise of those few recordings."""
        return 0.5

    def extract(self, speech: "Speech", peak: float | None = None) -> FloatArray:
        """Return the features of an utterance or a phrase. What is measured as a whole is first levelled to `peak`."""
        if not self.pools_phrases:
            return self.measure(speech.levelled(peak))
        phrases = speech.phrases
        return mean_of_phrases((self.measure(phrase.levelled(peak)) for phrase in phrases), phrases)


def mean_of_phrases(vectors: Iterable[FloatArray], phrases: Sequence["Speech"]) -> FloatArray:
    """Return the mean of the phrases' vectors, weighted by their voiced frames, or in a whisper the loud ones."""
    frames = np.array([np.count_nonzero(phrase.voicing.kept) for phrase in phrases])
    shares = frames / frames.sum()
    return np.asarray(sum(share * vector for share, vector in zip(shares, vectors, strict=True)), np.float32)


class Frames(FeatureSet):
    """The 462 components of each voiced frame."""

    name = "frames"
    has_frames = True
    reads = ("voicing", "emphasis")
    columns = components.NAMES

    def measure(self, speech: "Speech") -> FloatArray:
        from vocalsift.features.frames.values import frame_components

        return np.concatenate([block for _, block in frame_components(speech, self.settings.emphasis)])


class UtteranceStatistics(FeatureSet):
    """The 90 statistics of formants, pitch, energy and bands."""

    name = "utterance"
    suffix = ".parquet"
    reads = ("voicing", "emphasis", "contours")
    columns = utterance_names.NAMES

    def measure(self, speech: "Speech") -> FloatArray:
        from vocalsift.features.utterance import statistics as utterance

        return utterance.extract(speech, self.settings.emphasis, self.settings.contours)


class Acoustic(FeatureSet):
    """Thousands of statistics of spectral, voice and rhythm contours."""

    name = "acoustic"
    pools_phrases = True
    reads = ("voicing", "emphasis")
    columns = acoustic_names.NAMES

    @staticmethod
    @cache
    def enrolment_shares() -> FloatArray:
        return np.array(acoustic_names.enrolment_shares())

    def measure(self, speech: "Speech") -> FloatArray:
        from vocalsift.features.acoustic import statistics as acoustic

        return acoustic.extract(speech, self.settings.emphasis)


class Voice(FeatureSet):
    """The measures that phoneticians report, in physical units."""

    name = "voice"
    suffix = ".parquet"
    reads = ("voicing",)
    columns = voice_names.NAMES

    def measure(self, speech: "Speech") -> FloatArray:
        from vocalsift.features.voice import measures as voice

        return voice.extract(speech)


class Embedding(FeatureSet):
    """The mean and standard deviation over time of pretrained encoders' layers, end to end."""

    name = "embedding"
    pools_phrases = True
    reads = ("voicing", "encoder")
    gains_by_forks = False

    @property
    def libraries(self) -> tuple[str, ...]:
        shapes = map(encoder_source.architecture, self.settings.encoder.each)
        return tuple(sorted({library for shape in shapes for library in shape.libraries}))

    def pinned(self, settings: Settings) -> Settings:
        return settings.changed({"encoder": vars(encoder_source.pinned(settings.encoder))})

    @property
    def columns(self) -> Sequence[str]:
        return encoder_source.column_names(self.settings.encoder)

    def measure(self, speech: "Speech") -> FloatArray:
        from vocalsift.features.encoder.embedding import embed

        return embed(speech.signal, speech.rate, speech.voicing, self.settings.encoder)


FEATURE_SETS = {kind.name: kind for kind in (Frames, UtteranceStatistics, Acoustic, Voice, Embedding)}
