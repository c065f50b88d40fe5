"""Fit a system in every fold, and score that fold's test utterances."""

from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import Arrays, FloatArray, IntArray, nest
from vocalsift.base.parallel import Workers
from vocalsift.evaluation.folds import Folds
from vocalsift.evaluation.rates import Scores
from vocalsift.settings import Settings
from vocalsift.systems import System
from vocalsift.systems.dataset import Dataset


class _Outcome(NamedTuple):
    name: str
    rows: IntArray
    scores: FloatArray
    fitted: Arrays


def cross_validate(
    system: System,
    data: Dataset,
    folds: Folds,
    selections: list[Arrays],
    settings: Settings,
    workers: Workers,
    texts: np.ndarray | None = None,
) -> tuple[Scores, Arrays]:
    """Return the scores, and what each fold fitted. Given `texts`, each text has models of its own.

    `selections` has one entry per fold. An utterance that a selection trimmed is not tested; that can
    only happen when the selection saw the test data, as published.
    """

    def run(fold: int) -> list[_Outcome]:
        tested = folds.test[fold].copy()
        tested[selections[fold].get("trimmed", [])] = False
        parts = [np.ones_like(tested)] if texts is None else [texts == text for text in np.unique(texts[tested])]
        outcomes = []
        for number, part in enumerate(parts):
            train, test = np.flatnonzero(folds.train[fold] & part), np.flatnonzero(tested & part)
            if len(train) and len(test):
                fitted = system.recipe.fit(system, data, train, selections[fold], settings)
                outcomes.append(
                    _Outcome(
                        f"{fold}.{number}",
                        test,
                        system.recipe.score(system, data, test, fitted, settings),
                        fitted,
                    )
                )
        return outcomes

    by_fold = list(workers.map(run, range(len(folds.test)), "folds"))
    outcomes = [outcome for own in by_fold for outcome in own]
    scores = Scores(
        rows=np.concatenate([np.zeros(0, dtype=np.int64), *(outcome.rows for outcome in outcomes)]),
        folds=np.repeat(np.arange(len(by_fold)), [sum(len(outcome.rows) for outcome in own) for own in by_fold]),
        scores=np.vstack([np.zeros((0, data.n_labels)), *(outcome.scores for outcome in outcomes)]),
    )
    return scores, {name: array for outcome in outcomes for name, array in nest(outcome.name, outcome.fitted).items()}
