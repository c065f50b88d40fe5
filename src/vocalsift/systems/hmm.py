"""One hidden Markov model for each label, on a family of frame components or on a selected subset."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vocalsift.base.arrays import Arrays, FloatArray
from vocalsift.features.frames.components import SPANS
from vocalsift.models.hmm.parameters import Parameters
from vocalsift.systems.dataset import Dataset
from vocalsift.systems.parts import Learner
from vocalsift.systems.training import Training


@dataclass(frozen=True, eq=False)
class Hmms(Learner[Arrays]):
    name = "hmm"
    needs = ("frames",)
    reads = ("hmm",)
    family: str | None = None  # the components that it takes where nothing is selected

    @property
    def libraries(self) -> tuple[str, ...]:
        return ("pomegranate", "torch") if self.settings.hmm.engine == "pomegranate" else ()

    def fit(self, training: Training, selection: Arrays) -> Arrays:
        """Train a model for each label that `training` holds."""
        from vocalsift.models.hmm.left_right import LeftRightHMM

        components = np.r_[SPANS[self.family]] if self.family else selection["components"]
        labels = np.unique(training.targets)

        def read(label: int) -> Iterator[FloatArray]:
            for data in (training.data, *training.copies):
                yield from data.take(np.flatnonzero(training.targets == label)).sequences(components)

        models = LeftRightHMM(**vars(self.settings.hmm)).competing_models(map(read, labels))
        stacked = {name: np.array([getattr(model, name) for model, _ in models]) for name in Parameters._fields}
        return {"components": components, "labels": labels, "n_labels": np.array(training.n_labels), **stacked}

    def scores(self, fitted: Arrays, data: Dataset) -> FloatArray:
        """Return log-likelihoods per frame, so that one temperature suits short and long utterances alike."""
        from vocalsift.models.hmm.left_right import LeftRightHMM

        models = [Parameters(*values) for values in zip(*(fitted[name] for name in Parameters._fields), strict=True)]
        lengths = []

        def sequences() -> Iterator[FloatArray]:
            for sequence in data.sequences(fitted["components"]):
                lengths.append(len(sequence))
                yield sequence

        scores = np.full((len(data), int(fitted["n_labels"])), -np.inf)
        scores[:, fitted["labels"]] = LeftRightHMM(**vars(self.settings.hmm)).score_sequences(models, sequences())
        return scores / np.maximum(lengths, self.settings.hmm.n_states)[:, None]
