"""Every decision of an experiment. All tables of results are made from these."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pyarrow.parquet import ParquetFile

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray, with_rows
from vocalsift.base.columns import free_names
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.experiment import Outcome
from vocalsift.evaluation.splits import column
from vocalsift.evaluation.statistics.intervals import Decisions
from vocalsift.evaluation.targets import Target


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry for each decision. Under repeated splits or several conditions, a row of the corpus has many."""

    corpus: Corpus
    target: Target
    rows: IntArray
    folds: IntArray
    conditions: np.ndarray
    scores: FloatArray  # (decisions, labels), or one column of numbers
    probabilities: FloatArray

    @classmethod
    def of(cls, corpus: Corpus, target: Target, by_fold: Sequence[Sequence[Outcome]]) -> Self:
        outcomes = [outcome for own in by_fold for outcome in own]
        sizes = [len(outcome.rows) for outcome in outcomes]
        nothing = np.zeros((0, len(target.names) or 1))
        return cls(
            corpus,
            target,
            rows=np.concatenate([np.zeros(0, dtype=np.int64), *(outcome.rows for outcome in outcomes)]),
            folds=np.repeat([fold for fold, own in enumerate(by_fold) for _ in own], sizes),
            conditions=np.repeat([outcome.condition for outcome in outcomes], sizes),
            scores=np.vstack([nothing, *(outcome.scored.scores for outcome in outcomes)]),
            probabilities=np.vstack([nothing, *(outcome.scored.probabilities for outcome in outcomes)]),
        )

    def save(self, path: Path) -> None:
        decided = pd.DataFrame({"row": self.rows, "fold": self.folds, "condition": self.conditions})
        scores, probabilities = pd.DataFrame(self.scores), pd.DataFrame(self.probabilities)
        pd.concat([decided, scores.add_prefix("score_"), probabilities.add_prefix("p_")], axis=1).to_parquet(path)

    @classmethod
    def load(cls, path: Path, corpus: Corpus, target: Target) -> Self:
        stored = ParquetFile(path).read(use_threads=False)  # several times as fast as pandas, for so small a file
        rows, folds, conditions, *numbers = (own.to_numpy() for own in stored.columns)
        return cls(corpus, target, rows, folds, conditions.astype(str), *np.hsplit(np.column_stack(numbers), 2))

    def where(self, mask: BoolArray) -> Self:
        return with_rows(self, mask)

    @cached_property
    def truth(self) -> np.ndarray:
        return self.target.values(self.corpus.table)[self.rows]

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.target.decided(self.scores)

    @property
    def n(self) -> int:
        """The number of distinct utterances."""
        return len(np.unique(self.rows))

    def column(self, name: str) -> np.ndarray:
        """Return a column of the corpus, as text, for each decision."""
        return column(self.corpus, name)[self.rows]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The decisions, then a probability for each label, then the corpus's other columns."""
        source = self.corpus.table.iloc[self.rows].reset_index(drop=True)
        table = source[["file", "speaker"]].assign(
            fold=self.folds + 1, true=self.target.shown(self.truth), predicted=self.target.shown(self.predicted)
        )
        if (self.corpus.table["start"] > 0).any() or self.corpus.table["end"].notna().any():
            table[["start", "end"]] = source[["start", "end"]].round(3)
        for number, label in enumerate(self.target.names):
            table[f"p_{label}"] = self.probabilities[:, number]
        known = [name for name in ("corpus", "text") if (self.corpus.table[name] != "").any()]
        for given, name in free_names([*known, *self.corpus.own_columns], [*table, "procedure"]).items():
            table[name] = source[given]
        return table


def decisions(runs: Sequence[Predictions]) -> Decisions:
    """Return what the intervals need of one system's runs, one for each seed."""
    return Decisions(
        rows=np.concatenate([run.rows for run in runs]),
        units=np.concatenate([run.column("speaker") for run in runs]),
        truth=np.concatenate([run.truth for run in runs]),
        predicted=np.concatenate([run.predicted for run in runs]),
        seeds=np.repeat(np.arange(len(runs)), [len(run.rows) for run in runs]),
    )
