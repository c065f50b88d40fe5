"""Where the errors are: every decision, confusions, and recall by speaker."""

import numpy as np
import pandas as pd

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.base.spreadsheets import label_columns
from vocalsift.evaluation.predictions import Predictions
from vocalsift.evaluation.statistics.metrics import UAR, confusion_counts
from vocalsift.evaluation.study import Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.report.definitions import Draft, about_labels
from vocalsift.report.table import Table

PROBABILITY_DECIMALS = 6


def counts_of(predictions: Predictions) -> IntArray:
    return confusion_counts(predictions.truth, predictions.predicted, len(predictions.target.names))


def recalls_of(predictions: Predictions) -> FloatArray:
    """Return each label's recall in percent, or NaN for one that was not tested."""
    counts = counts_of(predictions)
    return 100 * np.diag(counts) / np.where(counts.any(axis=1), counts.sum(axis=1), np.nan)


def overall(found: Evaluated) -> dict[str, object]:
    """Return what the JSON of one system's table says of its result."""
    target = found.target
    scores = {name: round(found.decisions.score(metric), target.decimals) for name, metric in target.metrics.items()}
    return {"system": found.system, **scores, "n": found.decisions.n}


def predictions(study: Study, system: str, protocol: str | None) -> Draft:
    return Draft(
        _predictions, [study.scores(study.experiment(system, study.split(system, protocol)))], protocol=protocol
    )


def _predictions(found: Evaluated) -> Table:
    return Table(f"Decisions of {found.system}", found.first.table, about=overall(found), decimals=PROBABILITY_DECIMALS)


def percents_of(counts: IntArray) -> FloatArray:
    return 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _confusions(compared: list[Evaluated]) -> Table:
    rows = []
    for found in compared:
        counts, labels = counts_of(found.first), found.target.names
        for (true, predicted), percent in np.ndenumerate(percents_of(counts)):
            rows.append(
                [found.system, found.split.name, labels[true], labels[predicted], counts[true, predicted], percent]
            )
    columns = ["system", "split", "true", "predicted", "count", "percent"]
    return Table("Confusions of every system", pd.DataFrame(rows, columns=columns))


def _speaker_recall(compared: list[Evaluated]) -> Table:
    rows = []
    for found in compared:
        speakers = found.decisions.units
        for speaker in np.unique(speakers).tolist():
            said = found.first.where(speakers == speaker)
            rows.append([found.system, speaker or "(all)", *recalls_of(said), UAR(said.truth, said.predicted), said.n])
    labels = label_columns(found.target.names, ["system", "speaker", "uar", "n"])
    return Table("Recall by speaker, percent", pd.DataFrame(rows, columns=["system", "speaker", *labels, "uar", "n"]))


TABLES = {"confusions": about_labels(_confusions, seeds=1), "speaker_recall": about_labels(_speaker_recall, seeds=1)}
