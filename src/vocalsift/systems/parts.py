"""What a selector and a learner must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from vocalsift.base.arrays import Arrays, FloatArray
from vocalsift.base.parallel import Workers
from vocalsift.settings.part import Part
from vocalsift.systems.dataset import FRAMES, Dataset
from vocalsift.systems.training import Training

Fitted = TypeVar("Fitted")


@dataclass(frozen=True, eq=False)
class Selector(Part, ABC):
    """Chooses features, or training utterances, before the learner is fitted."""

    @abstractmethod
    def select(self, trainings: Sequence[Training], workers: Workers) -> list[Arrays]:
        """Return a selection for each training set, which depends on that set and the seed alone.

        The entry `trimmed`, if there is one, holds the rows of the corpus that the learner is to leave out.
        """

    def require_usable_settings(self) -> None:
        """Refuse settings that only this selector cannot work with."""


@dataclass(frozen=True, eq=False)
class Learner(Part, ABC, Generic[Fitted]):
    """Fits a model of the target. What it fits can be stored in a model file if that is `Arrays`."""

    name: ClassVar[str]  # in `systems` and in model files
    needs: ClassVar[tuple[str, ...]] = ()  # the feature sets that it works on, if it cannot take any vectors
    fewest_per_label: ClassVar[int] = 1  # training utterances
    is_storable: ClassVar[bool] = True

    @property
    def title(self) -> str:
        return self.name

    @property
    def takes_sequences(self) -> bool:
        return FRAMES in self.needs

    @property
    def predicts_labels(self) -> bool:
        return True

    @property
    def predicts_numbers(self) -> bool:
        return False

    @property
    def is_calibrated(self) -> bool:
        """Whether the softmax of its scores is a probability as it stands."""
        return False

    @abstractmethod
    def fit(self, training: Training, selection: Arrays) -> Fitted:
        """Return everything that `scores` needs."""

    @abstractmethod
    def scores(self, fitted: Fitted, data: Dataset) -> FloatArray:
        """Return a row for each utterance: a score for each label, of which the highest wins, or one number."""
