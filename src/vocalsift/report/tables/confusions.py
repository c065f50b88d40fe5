"""Confusion tables, and the decisions behind them."""

import numpy as np

from vocalsift.evaluation.rates import accuracy, uar
from vocalsift.report.evidence import Evidence
from vocalsift.report.table import Cell, Table, label_columns
from vocalsift.systems import SYSTEMS

NEUTRAL_COLUMNS = ["detected_neutral", "detected_stressed"]


def _overall(evidence: Evidence) -> dict[str, object]:
    counts = evidence.counts("scores")
    rates = {
        "uar": round(uar(counts), 2),
        "accuracy": round(accuracy(counts), 2),
        "n": evidence.scores("scores").n,
    }
    return {"system": evidence.arguments["system"], **rates}


def paper_table(evidence: Evidence) -> Table:
    """Tables 2 to 6, II and III: the percent of each true label that was given each label."""
    system, labels, counts = (
        SYSTEMS[evidence.arguments["system"]],
        evidence.design.label_names,
        evidence.counts("scores"),
    )
    neutral = evidence.corpus.neutral if system.uses_frames else None
    sizes = np.bincount(evidence.design.labels[np.unique(evidence.scores("scores").rows)], minlength=len(labels))
    rows: list[list[Cell]] = []
    for label, own, size in zip(labels, counts, sizes.tolist(), strict=True):
        rates = (100 * own / max(own.sum(), 1)).tolist()
        detected = [rates[labels.index(neutral)], 100 - rates[labels.index(neutral)]] if neutral else []
        rows.append([label, *rates, *detected, size])
    columns = [
        "true",
        *label_columns(labels, ["true", "n", "procedure", *NEUTRAL_COLUMNS]),
        *(NEUTRAL_COLUMNS if neutral else []),
        "n",
    ]
    return Table(f"{system.title}: percent of each true label", columns, rows, about=_overall(evidence))


def predictions(evidence: Evidence) -> Table:
    scores, labels, utterances = evidence.scores("scores"), evidence.design.label_names, evidence.utterances
    times = ["start", "end"] if any(u.start or u.end for u in utterances) else []
    rows: list[list[Cell]] = []
    for row, fold, predicted in zip(
        scores.rows.tolist(), scores.folds.tolist(), scores.predicted.tolist(), strict=True
    ):
        own = utterances[row]
        rows.append(
            [
                own.file,
                own.speaker,
                fold + 1,
                own.label,
                labels[predicted],
                *(getattr(own, time) for time in times),
            ]
        )
    columns = ["file", "speaker", "fold", "true", "predicted", *times]
    return Table(f"Decisions of {evidence.arguments['system']}", columns, rows, about=_overall(evidence), decimals=3)


def counts(evidence: Evidence) -> Table:
    labels, rows = evidence.design.label_names, []
    for name, entry in zip(evidence.results, evidence.arguments["entries"], strict=True):
        for true, own in zip(labels, evidence.counts(name).tolist(), strict=True):
            rows += [
                [entry["system"], entry["split"], true, given, n, 100 * n / max(sum(own), 1)]
                for given, n in zip(labels, own, strict=True)
            ]
    return Table("Confusions of every system", ["system", "split", "true", "predicted", "count", "percent"], rows)
