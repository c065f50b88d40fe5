"""A trained system that turns features into predictions. `Model` adds the ways from audio to those features."""

from collections.abc import Sequence

import numpy as np

from vocalsift.base.arrays import Arrays, FloatArray
from vocalsift.base.caveats import Caveat, caveats_of
from vocalsift.base.errors import Refusal, counted
from vocalsift.features.sets import FeatureSet
from vocalsift.inference.assessment import Assessment, Prediction
from vocalsift.inference.trained import Trained
from vocalsift.settings import Settings
from vocalsift.systems.dataset import Adaptation, Dataset

OUT_OF_DISTRIBUTION_NOTE = (
    "These recordings are unlike those that the model was trained on (another language, room or microphone, perhaps). "
    "Expect more errors than its score suggests; label some and run `vocalsift evaluate` to see how many."
)


def about_children(chances: Sequence[float] | FloatArray) -> str | None:
    """Return a notice if any of these probabilities says that a voice is more likely a child's than an adult's."""
    if not (count := sum(chance > 0.5 for chance in chances)):
        return None
    which = "The voice sounds" if len(chances) == 1 else f"In {count} of {len(chances)} results, the voice sounds"
    return (
        f"{which} like a child's. The ready models were trained on adults, so for such a voice the probabilities of "
        "the emotions are moved toward chance, and arousal and valence should not be relied on."
    )


class Scorer:
    def __init__(self, trained: Trained) -> None:
        self._trained = trained
        self.name, self.description, self.system, self.fit, self._trained_on = trained
        self.labels = self.description.labels
        self.rate = self.description.rate
        self.lowest_rate = self.description.lowest_rate
        self.score = self.description.score
        self.settings = Settings().changed(self.description.settings)
        self.feature_sets = [features for features in self.system.features if isinstance(features, FeatureSet)]
        self._adapt_to([])

    def _adapt_to(self, references: Sequence[Arrays]) -> None:
        """`references` are the features of the speaker's reference recordings."""
        self._n_references = len(references)
        self._adaptation = self.system.adaptation.to({0: self._dataset(references)})

    @property
    def caveats(self) -> list[Caveat]:
        return caveats_of(synthetic=self.description.corpus["synthetic"], adaptation=self.system.adaptation.setting)

    def is_unlike(self, distances: Sequence[float] | FloatArray) -> bool:
        """Whether recordings with these distances are, as a group, unlike the training speech."""
        return bool(self.fit.familiarity and len(distances) and self.fit.familiarity.is_unlike(np.asarray(distances)))

    def require_references(self, count: int | None = None) -> None:
        """Check the number of reference recordings, which by default is the number that the model has."""
        count = self._n_references if count is None else count
        if self.settings.standardise_speakers and count < 2:
            raise Refusal(
                f"{self.name} standardises each speaker, so it needs "
                "two or more reference recordings of them (--reference)."
            )
        if count < self.settings.enrol:
            takes = counted(self.settings.enrol, "neutral recording")
            raise Refusal(
                f"{self.name} was trained with enrol, so it needs {takes} of the speaker as reference (--reference)."
            )
        if count and not self.system.adaptation.setting:
            raise Refusal(f"{self.name} does not adapt to speakers, so it has no use for reference recordings.")

    def require_rate(self, rate: float) -> None:
        if rate < self.lowest_rate:
            raise Refusal(
                f"its rate of {rate:g} Hz has less bandwidth than the {self.rate} Hz that the model was "
                "trained on; use a ready model, or train one with `corpus.rate: 8000` in config.yaml"
            )

    def assess(self, utterances: Sequence[Arrays]) -> list[Assessment]:
        """Return the prediction for each utterance's features."""
        scored = zip(*self.system.scores(self.fit, self._dataset(utterances, self._adaptation)), strict=True)
        return [
            Assessment(self._prediction(scores, chances), float(distance), float(child))
            for scores, chances, distance, child in scored
        ]

    def _prediction(self, scores: FloatArray, chances: FloatArray) -> Prediction:
        if not self.labels:
            return Prediction(float(scores[0]), {})
        return Prediction(self.labels[scores.argmax()], dict(zip(self.labels, chances.tolist(), strict=True)))

    def _dataset(self, utterances: Sequence[Arrays], adaptation: Adaptation | None = None) -> Dataset:
        """Return the utterances as those of one speaker."""
        names = [features.name for features in self.feature_sets]
        readers = {name: [utterance[name] for utterance in utterances].__getitem__ for name in names}
        return Dataset(readers, np.arange(len(utterances)), np.zeros(len(utterances), dtype=np.int64), adaptation)
