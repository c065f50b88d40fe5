"""What is predicted: a label or a number. A target owns its metrics, and says what a fold must hold."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.base.errors import Refusal
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.statistics.metrics import ACCURACY, CCC, MACRO_F1, MAE, PEARSON, UAR, Metric
from vocalsift.systems.system import System


@dataclass(frozen=True)
class Labels:
    column: str
    names: tuple[str, ...]

    headline = "uar"  # the metric that ranks systems, and has a confidence interval
    metric = UAR
    headline_title = "UAR"
    summary_title = "Unweighted average recall, accuracy and macro F1, percent"
    metrics: ClassVar = {"uar": UAR, "accuracy": ACCURACY, "macro_f1": MACRO_F1}
    decimals = 2

    @property
    def chance(self) -> float:
        """What the headline metric is for a system that has learnt nothing."""
        return 100 / len(self.names)

    def values(self, table: pd.DataFrame) -> IntArray:
        """Return what systems are trained on: labels counted from 0."""
        return pd.Index(self.names).get_indexer(table[self.column])

    # The classes that every training set needs, and that random splits keep in proportion.
    strata = values

    def decided(self, scores: FloatArray) -> IntArray:
        return scores.argmax(axis=1)

    def shown(self, values: np.ndarray) -> np.ndarray:
        """Return `values` as tables show them."""
        return np.array(self.names)[values]

    def require_suitable(self, system: System) -> None:
        if not system.model.predicts_labels:
            raise Refusal(f"{system.name} predicts numbers, and the target {self.column} holds labels.")

    def stratum_name(self, stratum: int) -> str:
        return f"{self.names[stratum]} utterance"


@dataclass(frozen=True)
class Numbers:
    """It has the attributes and methods of `Labels`, with all utterances in one stratum."""

    column: str
    names: tuple[str, ...] = ()

    headline = "ccc"
    metric: ClassVar[Metric] = CCC
    headline_title = "CCC"
    summary_title = "Concordance (CCC), correlation and mean absolute error"
    metrics: ClassVar = {"ccc": CCC, "pearson": PEARSON, "mae": MAE}
    decimals = 3
    chance = 0.0

    def values(self, table: pd.DataFrame) -> np.ndarray:
        return table[self.column].to_numpy(np.float64)

    def strata(self, table: pd.DataFrame) -> IntArray:
        return np.zeros(len(table), dtype=np.int64)

    def decided(self, scores: FloatArray) -> FloatArray:
        return scores[:, 0]

    def shown(self, values: np.ndarray) -> np.ndarray:
        return values

    def require_suitable(self, system: System) -> None:
        if not system.model.predicts_numbers:
            raise Refusal(f"A classifier cannot predict {self.column}, which is a number.")

    def stratum_name(self, stratum: int) -> str:
        return "utterance"


Target = Labels | Numbers


def target_of(corpus: Corpus) -> Target:
    return Labels(corpus.target, tuple(corpus.labels)) if corpus.labels else Numbers(corpus.target)
