"""The sets of features that can be extracted from speech.

The workflow's planner imports this file, so each set imports its numerical code only when it runs.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, ClassVar

from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal
from vocalsift.features import components, utterance_names
from vocalsift.settings.part import Part

if TYPE_CHECKING:
    from vocalsift.features.hearing import Speech


@dataclass(frozen=True, eq=False)
class FeatureSet(Part, ABC):
    name: ClassVar[str]
    has_frames: ClassVar[bool] = False  # whether an utterance has a row for each frame, or one vector
    suffix: ClassVar[str] = ".npz"  # of its shards

    @property
    @abstractmethod
    def columns(self) -> Sequence[str]: ...

    @abstractmethod
    def extract(self, speech: "Speech") -> FloatArray: ...

    def extract_all(self, batch: Sequence["Speech"]) -> list[FloatArray]:
        return [self.extract(speech) for speech in batch]

    def require_libraries(self) -> None:
        """Refuse if an extra that it needs is not installed."""


class Frames(FeatureSet):
    """The 462 components of each voiced frame."""

    name = "frames"
    has_frames = True
    reads = ("voicing", "emphasis")
    columns = components.NAMES

    def extract(self, speech: "Speech") -> FloatArray:
        from vocalsift.features import frames

        return frames.extract(*speech[:3], emphasis=self.settings.emphasis)


class UtteranceStatistics(FeatureSet):
    """The 90 statistics of formants, pitch, energy and bands."""

    name = "utterance"
    suffix = ".parquet"
    reads = ("voicing", "emphasis", "contours")
    columns = utterance_names.NAMES

    def extract(self, speech: "Speech") -> FloatArray:
        from vocalsift.features import utterance

        return utterance.extract(*speech[:3], emphasis=self.settings.emphasis, **vars(self.settings.contours))


class Acoustic(FeatureSet):
    """Thousands of statistics of spectral, voice and rhythm contours."""

    name = "acoustic"
    reads = ("voicing", "emphasis")

    @property
    def columns(self) -> Sequence[str]:
        from vocalsift.features.acoustic_names import NAMES

        return NAMES

    def extract(self, speech: "Speech") -> FloatArray:
        from vocalsift.features import acoustic

        return acoustic.extract(*speech[:3], emphasis=self.settings.emphasis)


class Voice(FeatureSet):
    """The measures that phoneticians report, in physical units."""

    name = "voice"
    suffix = ".parquet"
    reads = ("voicing",)

    @property
    def columns(self) -> Sequence[str]:
        from vocalsift.features.voice_names import NAMES

        return NAMES

    def extract(self, speech: "Speech") -> FloatArray:
        from vocalsift.features import voice

        return voice.extract(*speech[:3])


class Embedding(FeatureSet):
    """Time averages of a pretrained encoder's layers."""

    name = "embedding"
    reads = ("voicing", "encoder")
    libraries = ("torch", "transformers")
    columns = ()

    def extract(self, speech: "Speech") -> FloatArray:
        from vocalsift.features import encoder

        return encoder.extract(*speech[:3], **vars(self.settings.encoder))

    def require_libraries(self) -> None:
        if not all(map(find_spec, self.libraries)):
            raise Refusal("The encoder needs torch and transformers: install vocalsift with its 'encoder' extra.")


FEATURE_SETS = {kind.name: kind for kind in (Frames, UtteranceStatistics, Acoustic, Voice, Embedding)}
