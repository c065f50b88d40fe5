"""A system: features, perhaps a selector, and a learner."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from vocalsift.base.arrays import Arrays, FloatArray, IntArray
from vocalsift.base.errors import Refusal
from vocalsift.features.encoder import source as encoder_source
from vocalsift.features.sets import FEATURE_SETS, Embedding, FeatureSet
from vocalsift.models.calibration import probabilities, temperature_of
from vocalsift.models.familiarity import CEILING, ENCODER_CEILING, Familiarity, fit_familiarity
from vocalsift.settings import Settings
from vocalsift.settings.part import Part
from vocalsift.systems.adaptation import SpeakerAdaptation
from vocalsift.systems.augmentation import Augmentation
from vocalsift.systems.dataset import OUTLINE, Dataset, StackedVectors
from vocalsift.systems.estimator import Estimator
from vocalsift.systems.linear import EncoderHead, Linear
from vocalsift.systems.parts import Learner, Selector
from vocalsift.systems.training import Training

if TYPE_CHECKING:
    from vocalsift.systems.own_features import OwnFeatures

FAMILIARITY_FOLDS = 5
CALIBRATED_ON = 64  # utterances at most
LEVELLED_PEAK = 0.5


class Fit(NamedTuple):
    model: Any  # what the learner fitted
    temperature: float = 1.0  # by which its scores become probabilities
    familiarity: Familiarity | None = None  # the distribution of the training speech
    columns: IntArray | None = None  # of the embedding, if the learner has chosen among its layers
    children: Any = None  # a second model of the same learner and features, whose labels are adult and child


class Scored(NamedTuple):
    """Each has a row for each utterance."""

    scores: FloatArray  # one for each label, of which the highest wins; or one number
    probabilities: FloatArray  # closer to uniform for out-of-distribution speech, with the same winner
    distances: FloatArray  # from the training speech
    child: FloatArray  # the probability that the voice is a child's, or 0 if the fit cannot tell


@dataclass(eq=False, init=False)
class System:
    """`features` is the name of a set, a table with a `file` column (a path or a DataFrame), or a list of these.

    `model` is a scikit-learn classifier or regressor, or by default vocalsift's linear one. With
    `augment`, it is also trained on degraded copies of the training utterances.
    """

    features: tuple["FeatureSet | OwnFeatures", ...]
    model: Learner[Any]
    selector: Selector | None
    augment: Augmentation | None
    adaptation: SpeakerAdaptation
    name: str
    title: str

    def __init__(
        self,
        features: Any,
        model: Any = None,
        *,
        selector: Selector | None = None,
        augment: Augmentation | bool | None = None,
        adaptation: SpeakerAdaptation | None = None,
        name: str = "",
        title: str = "",
    ) -> None:
        self.features = tuple(map(_feature_set, features if isinstance(features, list | tuple) else [features]))
        self.model = _learner(model)
        self.selector = selector
        self.augment = Augmentation() if augment is True else augment or None
        self.adaptation = adaptation or SpeakerAdaptation()
        self.name = name or self.model.title
        self.title = title or f"{self.model.title} on {' and '.join(own.name for own in self.features)}"
        self._require_matching_parts()

    def _require_matching_parts(self) -> None:
        names = [own.name for own in self.features]
        if self.model.needs and tuple(names) != self.model.needs:
            raise Refusal(f"{self.name}: the model {self.model.name} takes just {' and '.join(self.model.needs)}.")
        if self.uses_frames and (len(names) > 1 or not self.model.takes_sequences):
            raise Refusal(f"{self.name}: frames need an HMM or a sequence model of your own, and no other features.")
        if self.augment and not self.extracts_its_features:
            raise Refusal(f"{self.name}: a table of features has no degraded copies, so augment cannot be used.")
        if not names or len(set(names)) < len(names):
            raise Refusal(f"{self.name}: name each of its features once.")

    def configured(self, settings: Settings) -> "System":
        """Return this system with `settings`, with an encoder's commit and similar references resolved."""
        for part in (*self.features, self.model):
            settings = part.pinned(settings)
        return self.holding(settings)

    def holding(self, settings: Settings) -> "System":
        """Return this system with each part given the settings that it reads, unchanged."""
        return replace(
            self,
            features=tuple(own.configured(settings) for own in self.features),
            model=self.model.configured(settings),
            selector=self.selector and self.selector.configured(settings),
            augment=self.augment and self.augment.configured(settings),
            adaptation=self.adaptation.configured(settings),
        )

    @property
    def parts(self) -> list[Part]:
        return [part for part in [*self.features, self.selector, self.model, self.augment, self.adaptation] if part]

    @property
    def uses_frames(self) -> bool:
        return any(own.has_frames for own in self.features)

    @property
    def extracts_its_features(self) -> bool:
        return all(isinstance(own, FeatureSet) for own in self.features)

    @property
    def peak(self) -> float | None:
        """The peak that each phrase is normalised to, in training and prediction, or None to keep its level."""
        takes_phrases = all(isinstance(own, FeatureSet) and own.pools_phrases for own in self.features)
        is_levelled = isinstance(self.model, Linear) and not self.model.settings.linear.keep_level
        return LEVELLED_PEAK if takes_phrases and is_levelled else None

    @property
    def chooses_layers(self) -> bool:
        """Whether inner validation chooses among an encoder's layers, as it does unless the settings name them."""
        encoders = self._embedding.settings.encoder.each if self._embedding else []
        return isinstance(self.model, EncoderHead) and not all(encoder.layers for encoder in encoders)

    @property
    def is_random(self) -> bool:
        return "seed" in keys_read(self.parts)

    def require_storable(self) -> None:
        if not self.model.is_storable:
            raise Refusal(f"{self.name} can be evaluated but not stored: that would need pickle, which runs code.")
        if not self.extracts_its_features:
            raise Refusal(f"{self.name} can be evaluated but not stored: its features cannot be taken from new audio.")

    def fit(
        self, training: Training, selection: Arrays, *, for_other_corpora: bool = False, calibrated: bool = True
    ) -> Fit:
        """A fit `for_other_corpora` also models its training distribution, to lower its confidence outside it."""
        columns = None
        if self.chooses_layers:
            columns = cast(EncoderHead, self.model).chosen_columns(
                training, cast(Embedding, self._embedding).settings.encoder
            )
            training = training.narrowed(Embedding.name, columns)
        model = self.model.fit(training, selection)
        familiarity = None
        if for_other_corpora:
            outlines = StackedVectors([data.in_outline() for data in (training.data, *training.copies)], (OUTLINE,))
            ceiling = ENCODER_CEILING if self.features[-1] is self._embedding else CEILING
            familiarity = fit_familiarity(outlines, training.examples(FAMILIARITY_FOLDS), ceiling)
        return Fit(model, self._temperature(model, training) if calibrated else 1.0, familiarity, columns)

    def for_storing(self, fit: Fit) -> tuple["System", Fit]:
        """Return a system that names the layers which `fit` uses and extracts no others, and the fit for it."""
        if not (embedding := self._embedding):
            return self, fit
        encoder = encoder_source.narrowed(embedding.settings.encoder, fit.columns)
        settings = Settings().changed(embedding.settings.plain() | {"encoder": vars(encoder)})
        features = tuple(own.configured(settings) if own is embedding else own for own in self.features)
        return replace(self, features=features), fit._replace(columns=None)

    @property
    def _embedding(self) -> Embedding | None:
        return next((own for own in self.features if isinstance(own, Embedding)), None)

    def _temperature(self, model: Any, training: Training) -> float:
        """A learner that does not calibrate itself is calibrated on training utterances, and so is overconfident."""
        if self.model.is_calibrated or not training.n_labels:
            return 1.0
        by_label = np.argsort(training.targets, kind="stable")
        sample = training.take(by_label[:: math.ceil(len(by_label) / CALIBRATED_ON)])
        return temperature_of(self.model.scores(model, sample.data), sample.targets)

    def scores(self, fit: Fit, data: Dataset) -> Scored:
        if fit.columns is not None:
            data = data.narrowed(Embedding.name, fit.columns)
        scores = np.vstack([self.model.scores(fit.model, part) for part in data.in_parts()])
        flattened, distances = scores, np.zeros(len(data))
        if fit.familiarity:
            outlines = (part.vectors(OUTLINE) for part in data.in_outline().in_parts())
            distances = np.concatenate([fit.familiarity.distances(vectors) for vectors in outlines])
            flattened = fit.familiarity.flattened(scores, distances, fit.temperature)
        chances = probabilities(flattened, fit.temperature)
        child: FloatArray = np.zeros(len(data))
        if fit.children:
            child = probabilities(np.vstack([self.model.scores(fit.children, part) for part in data.in_parts()]))[:, 1]
            # A model that was trained on adults knows nothing of children, for whom all labels are equally likely.
            chances += child[:, None] * (1 / chances.shape[1] - chances)
        return Scored(scores, chances, distances, child)


def keys_read(parts: Iterable[Part]) -> set[str]:
    return {key for part in parts for key in part.keys_read()}


def _learner(model: Any) -> Learner[Any]:
    if model is None:
        return Linear()
    return model if isinstance(model, Learner) else Estimator(model)


def _feature_set(features: Any) -> "FeatureSet | OwnFeatures":
    if isinstance(features, str) and features in FEATURE_SETS:
        return FEATURE_SETS[features]()
    if isinstance(features, FeatureSet):
        return features
    from vocalsift.systems.own_features import OwnFeatures  # it needs pandas, and prediction does not

    if isinstance(features, str | PathLike):
        if not Path(features).suffix:
            raise Refusal(f"{features} is not a feature set. Choose from {', '.join(FEATURE_SETS)}, or name a table.")
        return OwnFeatures(Path(features).expanduser())
    return features if isinstance(features, OwnFeatures) else OwnFeatures(features)
