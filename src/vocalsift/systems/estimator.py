"""A user's own learner: any scikit-learn classifier or regressor, or a model of sequences of frames."""

import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from vocalsift.base.arrays import Arrays, FloatArray, IntArray
from vocalsift.base.errors import Refusal
from vocalsift.models.scaling import Scaling
from vocalsift.systems.dataset import FRAMES, Dataset
from vocalsift.systems.parts import Learner
from vocalsift.systems.training import Training

LEAST_PROBABILITY = 1e-12


class FittedEstimator(NamedTuple):
    scaling: Scaling
    estimator: Any
    n_labels: int
    components: IntArray | None = None  # of the frames, if a selector chose some


@dataclass(frozen=True, eq=False)
class Estimator(Learner[FittedEstimator]):
    """Each fold fits a clone of `estimator` to imputed and standardised vectors, with labels counted from 0.

    On frames, it gets a list with an array shaped (frames, features) for each utterance.

    `source` is the name and the options of one of scikit-learn's own classes. Any other code may read
    anything, and an object may change between two calls, so their results are never taken from a cache.
    """

    name = "estimator"
    is_storable = False
    libraries = ("scikit-learn",)
    estimator: Any
    source: str | None = None

    def __post_init__(self) -> None:
        can_predict = hasattr(self.estimator, "predict") or hasattr(self.estimator, "predict_proba")
        if isinstance(self.estimator, type) or not (hasattr(self.estimator, "fit") and can_predict):
            raise Refusal(
                f"{self.estimator!r} is not an estimator: give an object with fit, and predict or predict_proba."
            )
        super().__post_init__()

    @classmethod
    def named(cls, dotted_name: str, options: Mapping[str, Any]) -> Self:
        """Import a class from an installed package, or from a file in the working folder."""
        module, _, name = dotted_name.rpartition(".")
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        try:
            estimator = getattr(import_module(module), name)(**options)
        except Exception as error:  # it is the user's code, which can fail in any way
            raise Refusal(f"The model {dotted_name} cannot be made: {type(error).__name__}: {error}") from None
        return cls(estimator, f"{dotted_name}{options!r}" if module.startswith("sklearn.") else None)

    @property
    def can_be_keyed(self) -> bool:
        return self.source is not None

    @property
    def identity(self) -> object:
        return [self.source, self.settings.plain()]

    @property
    def title(self) -> str:
        return type(self.estimator).__name__

    @property
    def takes_sequences(self) -> bool:
        """scikit-learn's own models take vectors, but a pipeline can begin with a step that makes those."""
        return not type(self.estimator).__module__.startswith("sklearn.") or hasattr(self.estimator, "steps")

    @property
    def _parameters(self) -> dict[str, Any]:
        return self.estimator.get_params() if hasattr(self.estimator, "get_params") else {}

    @property
    def _unset_seeds(self) -> list[str]:
        return [name for name, value in self._parameters.items() if name.endswith("random_state") and value is None]

    def keys_read(self) -> tuple[str, ...]:
        return ("seed",) if self._unset_seeds else ()

    @property
    def predicts_numbers(self) -> bool:
        from sklearn.base import is_regressor

        return hasattr(self.estimator, "__sklearn_tags__") and is_regressor(self.estimator)

    @property
    def predicts_labels(self) -> bool:
        return not self.predicts_numbers

    @property
    def is_calibrated(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def fit(self, training: Training, selection: Arrays) -> FittedEstimator:
        from sklearn.base import clone

        # With three labels there are also three pairs, so the shape of the scores would not show this.
        for name, value in self._parameters.items():
            if name.endswith("decision_function_shape") and value == "ovo" and training.n_labels > 2:
                raise Refusal(
                    f'{name}="ovo" gives a score for each pair of labels, but one for each label is needed. '
                    'Use the default, "ovr", which fits the same model and makes the same predictions.'
                )
        components = selection.get("components")
        if FRAMES in training.data.readers:
            sequences = [own for data in (training.data, *training.copies) for own in data.sequences(components)]
            scaling = Scaling.fit_parts(sequences)
            inputs: Any = [scaling(frames).astype(np.float32) for frames in sequences]
        else:
            stacked = training.vectors(*training.data.readers)
            scaling = Scaling.fit(vectors := stacked[np.arange(stacked.shape[0])])
            inputs = scaling(vectors)
        try:
            estimator = clone(self.estimator, safe=False)
            if self._unset_seeds:
                estimator.set_params(**dict.fromkeys(self._unset_seeds, self.settings.seed % 2**32))
            _fit(estimator, inputs, training)
        except Exception as error:
            raise Refusal(f"{self.title} could not be fitted: {type(error).__name__}: {error}") from error
        return FittedEstimator(scaling, estimator, training.n_labels, components)

    def scores(self, fitted: FittedEstimator, data: Dataset) -> FloatArray:
        scaling, estimator, n_labels, components = fitted
        if FRAMES in data.readers:
            inputs: Any = [scaling(frames).astype(np.float32) for frames in data.sequences(components)]
        else:
            inputs = scaling(data.side_by_side(data.readers))
        predicted = np.ravel(estimator.predict(inputs)) if hasattr(estimator, "predict") else None
        if not n_labels:
            return np.array(predicted, np.float64)[:, None]
        if hasattr(estimator, "predict_proba"):
            scores = np.log(np.maximum(np.asarray(estimator.predict_proba(inputs)), LEAST_PROBABILITY))
        elif hasattr(estimator, "decision_function"):
            margins = estimator.decision_function(inputs)
            scores = np.outer(margins, [-0.5, 0.5]) if margins.ndim == 1 else margins
        else:
            scores = np.zeros((len(data), n_labels))
        scores = np.array(scores, dtype=np.float64)
        if scores.shape != (len(data), n_labels) or np.isnan(scores).any():
            raise Refusal(
                f"{self.title} gives scores shaped {scores.shape}, but needs a row for each utterance, "
                f"one column for each of the {n_labels} labels, and no NaN."
            )
        if predicted is not None:  # keep its prediction, even where its scores tie or disagree
            scores[np.arange(len(data)), predicted.astype(int)] = scores.max(axis=1) + 1e-9
        return scores


def _fit(estimator: Any, vectors: FloatArray, training: Training) -> None:
    """Fit to the utterances and their copies, so that the estimator's own validation can keep those together."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    last_step, prefix = estimator, ""
    while isinstance(last_step, Pipeline):
        name, last_step = last_step.steps[-1]
        prefix += f"{name}__"
    versions = 1 + len(training.copies)
    groups = training.speaker_groups if training.speaker_groups.max() > 0 else training.origins
    splitter = getattr(last_step, "cv", False)
    is_number_of_folds = splitter is None or type(splitter) is int
    if hasattr(splitter, "split") or (is_number_of_folds and versions > 1):
        last_step.cv = _folds_with_copies(splitter, vectors, training, groups)
    takes_groups = has_fit_parameter(last_step, "groups")
    arguments = {f"{prefix}groups": np.tile(groups, versions)} if takes_groups else {}
    estimator.fit(vectors, np.tile(training.targets, versions), **arguments)


def _folds_with_copies(
    splitter: Any, vectors: FloatArray, training: Training, groups: IntArray
) -> list[tuple[IntArray, IntArray]]:
    """Let the user's splitter share out the utterances, and put each copy on the side of its original."""
    from sklearn.model_selection import check_cv

    targets = training.targets
    splitter = check_cv(splitter, targets, classifier=training.n_labels > 0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        folds = list(splitter.split(vectors[: len(targets)], targets, groups))
    rows = np.arange(len(vectors)).reshape(-1, len(targets))
    return [(rows[:, train].ravel(), rows[:, test].ravel()) for train, test in folds]
