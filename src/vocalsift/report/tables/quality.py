"""A system's results in detail: by label, by predicted probability, and for each number that it predicts."""

import numpy as np
import pandas as pd

from vocalsift.base.errors import Refusal
from vocalsift.evaluation.predictions import Predictions
from vocalsift.evaluation.statistics.intervals import estimate
from vocalsift.evaluation.statistics.metrics import F1, Precision, Recall
from vocalsift.evaluation.study import Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.report.definitions import Draft, TableDefinition, about_labels, for_compared
from vocalsift.report.table import Table
from vocalsift.systems.system import System

MOST_BINS = 10
FEWEST_IN_A_BIN = 40
INNER_FOLDS, TRAINING_UTTERANCES, NOTHING = "inner folds", "training utterances", "nothing"


def _by_label(compared: list[Evaluated]) -> Table:
    rows = []
    for found in compared:
        decided = found.decisions
        for number, label in enumerate(found.target.names):
            row = {"system": found.system, "label": label}
            for name, metric in {"precision": Precision, "recall": Recall, "f1": F1}.items():
                row |= estimate(metric(number), decided).named(name)
            rows.append(row | {"n": decided.where(decided.truth == number).n})
    return Table("Precision, recall and F1 by label, percent", pd.DataFrame(rows))


def _reliability(compared: list[Evaluated]) -> Table:
    parts = {
        found.system: reliability_bins(found.first).assign(calibrated_on=_calibration(found.experiment.system))
        for found in compared
    }
    frame = pd.concat(parts, names=["system"]).reset_index("system")
    notes = []
    if roughly := frame["system"][frame["calibrated_on"] == TRAINING_UTTERANCES].unique().tolist():
        notes.append(
            "These systems are calibrated only on their own training utterances, so expect them to be overconfident: "
            f"{', '.join(roughly)}."
        )
    return Table("Calibration of the probabilities", frame, notes)


def reliability_bins(found: Predictions) -> pd.DataFrame:
    """Return the mean confidence and the accuracy, in percent, in bins that hold about equally many decisions."""
    confidence = 100 * found.probabilities.max(axis=1)
    n_bins = np.clip(found.n // FEWEST_IN_A_BIN, 2, MOST_BINS)
    edges = np.quantile(confidence, np.arange(1, n_bins) / n_bins)
    decided = pd.DataFrame({"confidence": confidence, "accuracy": 100.0 * (found.predicted == found.truth)})
    binned = decided.groupby(np.searchsorted(edges, confidence))
    bins = binned.mean().assign(decisions=binned.size())
    error = np.average((bins["confidence"] - bins["accuracy"]).abs(), weights=bins["decisions"])
    return bins.assign(calibration_error=error)


def _calibration(system: System) -> str:
    """Return what the system's probabilities were tuned on. A user's model that has its own keeps them."""
    if not system.model.is_calibrated:
        return TRAINING_UTTERANCES
    return INNER_FOLDS if system.model.is_storable else NOTHING


def scatter(study: Study) -> Draft:
    if study.target.names:
        raise Refusal(f"That table is about numbers, and the target {study.target.column} holds labels.")
    return for_compared(_scatter, study, seeds=1)


def _scatter(compared: list[Evaluated]) -> Table:
    parts = [found.first.table.assign(system=found.system) for found in compared]
    frame, target = pd.concat(parts)[["system", "file", "speaker", "true", "predicted"]], compared[0].target.column
    return Table(f"Predicted against given {target}", frame, about={"target": target}, decimals=4)


TABLES = {
    "by_label": about_labels(_by_label),
    "reliability": about_labels(_reliability, seeds=1),
    "scatter": TableDefinition(scatter, lambda study: not study.target.names),
}
