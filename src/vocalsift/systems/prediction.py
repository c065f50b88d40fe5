"""A trained model at work on new recordings."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vocalsift.audio.signals import Audio, array_audio, naming, read_audio
from vocalsift.base.arrays import Arrays, FloatArray
from vocalsift.base.errors import Refusal
from vocalsift.features.framing import Signal
from vocalsift.features.voicing import Voicing, track_voicing
from vocalsift.models.calibration import probabilities
from vocalsift.settings import Settings
from vocalsift.systems import SYSTEMS
from vocalsift.systems.dataset import Dataset
from vocalsift.systems.feature_sets import FEATURE_SETS
from vocalsift.systems.model_file import read_model

# An input whose peak is this close to the corpus's is left exactly as evaluation would have seen it.
PEAK_TOLERANCE = 0.002


class Prediction(NamedTuple):
    label: str
    probabilities: dict[str, float]


class Model:
    """A model file, loaded. `labels`, `rate` and `score` describe it, and `description` holds the rest.

    A model trained with `standardise_speakers` needs `reference`: recordings of the speaker whom it will
    hear, of any labels. Each is a path, or a pair of samples and their rate.
    """

    def __init__(self, path: str | Path, reference: Iterable[Any] = ()) -> None:
        self.description, self._fitted = read_model(path)
        self.labels, self.rate, self.score = (
            self.description.labels,
            self.description.rate,
            self.description.score,
        )
        self.settings = Settings.model_validate(self.description.settings)
        # Both engines compute the same scores, and one of them needs nothing installed.
        self.settings = self.settings.model_copy(
            update={"hmm": self.settings.hmm.model_copy(update={"engine": "native"})}
        )
        self._system = SYSTEMS[self.description.system]
        self._reference = [self._utterance(*(item if isinstance(item, tuple) else (item, None))) for item in reference]
        if self.settings.standardise_speakers and len(self._reference) < 2:
            raise Refusal(
                f"{path} standardises each speaker, so it needs two or more reference recordings of them (--reference)."
            )
        if self._reference and not self.settings.standardise_speakers:
            raise Refusal(
                f"{path} was trained without standardise_speakers, so it has no use for reference recordings."
            )

    def predict(self, audio: Any, rate: float | None = None) -> Prediction:
        """Label one utterance: a path, or samples with their `rate`."""
        return self.classify(self._utterance(audio, rate))

    def listen(self, audio: Any, rate: float | None = None) -> Audio:
        """Return a path's audio, or these samples, at the model's rate."""
        is_path = isinstance(audio, str | PathLike)
        if is_path == (rate is not None):
            raise Refusal("Give either a path, or samples and their rate.")
        heard = read_audio(audio, self.rate) if rate is None else array_audio(audio, rate, self.rate)
        if heard.source.rate < self.rate:
            raise Refusal(
                f"its rate of {heard.source.rate} Hz has less bandwidth than the {self.rate} Hz that the model was "
                "trained on; train one with `corpus.rate: 8000` in config.yaml"
            )
        return heard

    def levelled(self, samples: FloatArray, peak: float) -> FloatArray:
        """Return `samples`, whose peak is `peak`, normalised as the training corpus was."""
        gain = (self.description.peak or peak) / peak
        return samples if abs(gain - 1) < PEAK_TOLERANCE else samples * np.float32(gain)

    def voicing(self, signal: Signal) -> Voicing:
        return track_voicing(signal, self.rate, **vars(self.settings.voicing))

    def features(self, signal: Signal, voicing: Voicing) -> Arrays:
        return {
            name: FEATURE_SETS[name].extract(signal, self.rate, voicing, self.settings)
            for name in self._system.feature_sets
        }

    def classify(self, features: Arrays) -> Prediction:
        rows = [features, *self._reference]
        same = np.zeros(len(rows), dtype=np.int64)
        reference = np.arange(len(rows)) > 0 if self._reference else None
        data = Dataset(lambda name, row: rows[row][name], same, len(self.labels), same, reference=reference)
        scores = self._system.recipe.score(self._system, data, np.arange(1), self._fitted, self.settings)[0]
        chances = probabilities(scores, self.description.temperature).tolist()
        return Prediction(self.labels[scores.argmax()], dict(zip(self.labels, chances, strict=True)))

    def _utterance(self, audio: Any, rate: float | None) -> Arrays:
        with naming(audio):
            signal, _, source = self.listen(audio, rate)
            if source.emptiness:
                raise Refusal(f"no label, as it is {source.emptiness}")
            source.require_one_utterance("use a timeline")
        samples = self.levelled(signal[:], source.peak)
        return self.features(samples, self.voicing(samples))
