"""The types of a model's predictions."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

NO_SPEECH_LABEL = "silence"


class Prediction(NamedTuple):
    """For a numeric target, `label` is the number and there are no probabilities."""

    label: str | float
    probabilities: dict[str, float]

    @property
    def value(self) -> float | None:
        """The number, for a model of a number."""
        return None if isinstance(self.label, str) else self.label


class Segment(NamedTuple):
    """Times are in seconds. What is not speech has the label "silence" and no probabilities."""

    start: float
    end: float
    label: str | float
    probabilities: dict[str, float]

    @property
    def value(self) -> float | None:
        return Prediction(self.label, self.probabilities).value


class Assessment(NamedTuple):
    prediction: Prediction
    distance: float  # from the training speech, for `Scorer.is_unlike`
    child: float = 0.0  # the probability that the voice is a child's, if the model can tell


# An assessment by each of the models at work, or none if there is no speech.
Assessments = Sequence[Assessment]


class Assessed(NamedTuple):
    """A stretch of a recording, in seconds."""

    start: float
    end: float
    assessments: Assessments

    def segment(self, model_number: int = 0) -> Segment:
        if not self.assessments:
            return Segment(self.start, self.end, NO_SPEECH_LABEL, {})
        return Segment(self.start, self.end, *self.assessments[model_number].prediction)


def averaged(pieces: Sequence[Assessments], seconds: Sequence[float]) -> Assessments:
    """Return each model's mean over pieces of speech, in which each counts by its seconds."""
    if len(pieces) == 1:
        return pieces[0]
    return [_mean(by_one_model, seconds) for by_one_model in zip(*pieces, strict=True)]


def _mean(pieces: Sequence[Assessment], weights: Sequence[float]) -> Assessment:
    predictions, distances, children = zip(*pieces, strict=True)
    labels, chances = zip(*predictions, strict=True)
    means = {label: fmean([own[label] for own in chances], weights) for label in chances[0]}
    label = max(means, key=means.__getitem__) if means else fmean(labels, weights)
    return Assessment(Prediction(label, means), fmean(distances, weights), fmean(children, weights))
