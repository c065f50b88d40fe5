"""Applying a trained model to new recordings. Opening one loads no numerical kernels."""

import warnings
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from vocalsift.audio.signals import Audio, naming
from vocalsift.audio.sources import decode, is_file_content
from vocalsift.base.arrays import Arrays, BoolArray, nest
from vocalsift.base.errors import Refusal
from vocalsift.base.outputs import Outputs
from vocalsift.base.threads import one_blas_thread
from vocalsift.inference.assessment import Assessed, Prediction, Segment
from vocalsift.inference.model_file import Description, Stored, model_bytes
from vocalsift.inference.scorer import Scorer
from vocalsift.inference.trained import Trained, load_trained
from vocalsift.systems.system import Fit, System

if TYPE_CHECKING:
    from vocalsift.inference.stream import Stream


class Model(Scorer):
    """A ready model ("emotion", "arousal" or "valence") or a model file. Any number of threads may use it at once.

    `labels`, `rate` and `score` describe it, and `description` holds the rest.

    A model trained with `enrol` needs `reference`: neutral recordings of the speaker whom it will hear.
    One trained with `standardise_speakers` needs recordings of any labels. Each is a path, bytes, an open
    file, or a pair of samples and their rate.
    """

    def __init__(self, path: str | PathLike[str] | Trained, reference: Iterable[Any] = ()) -> None:
        super().__init__(path if isinstance(path, Trained) else load_trained(path))
        if isinstance(reference, str | PathLike) or is_file_content(reference):
            reference = [reference]
        recordings = [item if isinstance(item, tuple) else (item, None) for item in reference]
        # A model that was just trained can be saved or scored on a corpus without them.
        if recordings or not isinstance(path, Trained):
            self.require_references(len(recordings))
        self._adapt_to([self.features(*recording) for recording in recordings])

    @classmethod
    def trained(cls, system: System, fit: Fit, description: Description, fingerprints: Sequence[bytes]) -> Self:
        """Return the model of a fit. `fingerprints` are those of the training recordings."""
        trained_on = {
            "fingerprints": np.frombuffer(b"".join(fingerprints), np.uint8),
            "sizes": np.array([len(fingerprint) for fingerprint in fingerprints]),
        }
        return cls(Trained(system.name, description, system, fit, trained_on))

    def with_reference(self, reference: Iterable[Any]) -> Self:
        """Return this model adapted to another speaker."""
        model = type(self)(self._trained, reference)
        model.require_references()
        return model

    def predict(
        self, audio: Any, rate: float | None = None, *, channel: int | None = None, assume_speech: bool = False
    ) -> Prediction:
        """Label all the speech of a path, the bytes of a file, an open file, or samples with their `rate`.

        What holds no speech is refused, unless you `assume_speech`. Channels count from 1.
        """
        from vocalsift.inference.labeller import Labeller, no_label

        labeller = Labeller([self], assume_speech)
        with naming(audio), one_blas_thread():
            decoded = self.decode(audio, rate, channel)
            assessments = labeller.whole(decoded.signal)
            if not assessments:
                raise Refusal(no_label(decoded.source, assume_speech))
        return assessments[0].prediction

    def stream(self, rate: float) -> "Stream[Segment]":
        """Return a stream that labels each phrase as it ends, in mono samples at `rate`."""
        from vocalsift.inference.labeller import Labeller
        from vocalsift.inference.stream import Stream

        return Stream(Labeller([self]), rate, Assessed.segment)

    def save(self, path: str | Path) -> None:
        """Write the model file. A file of yours that has its name is set aside, with a warning."""
        Outputs(Path(path).parent, warnings.warn).write(Path(path), self.to_bytes())

    def to_bytes(self) -> bytes:
        self.system.require_storable()
        arrays = nest("model", self.fit.model) | nest("trained_on", self._trained_on)
        if self.fit.familiarity:
            arrays |= nest("familiarity", self.fit.familiarity._asdict())
        if self.fit.children:
            arrays |= nest("children", self.fit.children)
        return model_bytes(Stored(self.description, arrays))

    @property
    def fingerprints(self) -> list[bytes]:
        """The audio fingerprints of its training recordings. A file of format 1 has none."""
        if not (stored := self._trained_on):
            return []
        return [part.tobytes() for part in np.split(stored["fingerprints"], np.cumsum(stored["sizes"])[:-1])]

    def was_trained_on(self, fingerprints: Sequence[bytes]) -> BoolArray:
        """Tell which of these recordings share audio with a training recording."""
        from vocalsift.audio.copies.search import matches

        return np.array([match is not None for match in matches(self.fingerprints, fingerprints)], dtype=bool)

    def decode(self, audio: Any, rate: float | None = None, channel: int | None = None) -> Audio:
        """Return the audio at the model's rate and within its band."""
        decoded = decode(audio, rate, self.rate, self.description.band, channel)
        self.require_rate(decoded.source.rate)
        return decoded

    def features(self, audio: Any, rate: float | None = None) -> Arrays:
        """Return the features of one utterance, for each of the model's sets."""
        from vocalsift.features.phrases import Detector
        from vocalsift.inference.extraction import Utterance, features_for, shared_peak
        from vocalsift.inference.labeller import no_label

        with naming(audio), one_blas_thread():
            decoded = self.decode(audio, rate)
            detector = Detector(peak=shared_peak([self]))
            if not (phrases := list(detector.speech_in(decoded.signal, self.rate, self.settings.voicing))):
                raise Refusal(no_label(decoded.source))
            return features_for([self], Utterance.of(phrases))[0]


# A model, the name of a ready one, or a model file.
ModelOrName = Model | str | PathLike[str]
