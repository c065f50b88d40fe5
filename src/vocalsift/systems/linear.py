"""TEMPORARY"""

from dataclasses import dataclass

from vocalsift.base.arrays import Arrays, FloatArray
from vocalsift.systems.dataset import Dataset
from vocalsift.systems.parts import Learner
from vocalsift.systems.training import Training


@dataclass(frozen=True, eq=False)
class Linear(Learner[Arrays]):
    name = "linear"
    fewest_per_label = 4
    reads = ("linear",)
    is_calibrated = True

    def fit(self, training: Training, selection: Arrays) -> Arrays:
        from vocalsift.models.linear import fit_views

        d = training.data
        return fit_views(
            [d.vectors("acoustic")], training.targets, d.speakers, seed=2007, **vars(self.settings.linear)
        )[0]._asdict()

    def scores(self, fitted: Arrays, data: Dataset) -> FloatArray:
        from vocalsift.models.linear import Linear

        return Linear(**fitted).scores(data.vectors("acoustic"))


class EncoderHead(Linear):
    name = "encoder"
