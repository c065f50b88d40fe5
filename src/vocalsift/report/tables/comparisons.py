"""Which system is best, whether the difference is real, and whether it holds for new speakers."""

import itertools

import numpy as np

from vocalsift.evaluation.rates import confusion_counts, uar
from vocalsift.report.evidence import Evidence
from vocalsift.report.table import Cell, Table, label_columns


def summary(evidence: Evidence) -> Table:
    chance = 100 / len(evidence.design.label_names)
    records = [
        {
            "system": entry["system"],
            "protocol": entry["protocol"],
            **evidence.rates(name, entry["split"]),
            "split": entry["split"],
            "chance": chance,
        }
        for name, entry in zip(evidence.results, evidence.arguments["entries"], strict=True)
    ]
    note = "95% intervals are jackknifed over speakers, or over utterances where they hold for these speakers only."
    rows = [list(record.values()) for record in records]
    return Table("Unweighted average recall and accuracy, percent", list(records[0]), rows, [note])


def differences(evidence: Evidence) -> Table:
    entries = [
        (entry, evidence.jackknife(name))
        for name, entry in zip(evidence.results, evidence.arguments["entries"], strict=True)
    ]
    protocols = [entry["protocol"] for entry, _ in entries]
    entries.sort(key=lambda pair: (protocols.index(pair[0]["protocol"]), -pair[1].value))
    rows: list[list[Cell]] = []
    for (first, better), (second, worse) in itertools.combinations(entries, 2):
        if (first["protocol"], first["split"]) == (second["protocol"], second["split"]):
            value, low, high, _ = better.minus(worse)
            rows.append(
                [
                    first["protocol"],
                    first["system"],
                    second["system"],
                    value,
                    low,
                    high,
                    "yes" if low > 0 else "no",
                ]
            )
    note = "Systems are paired on the same folds. The intervals are not corrected for the number of comparisons."
    columns = ["protocol", "system", "versus", "difference", "low", "high", "excludes_zero"]
    return Table("Paired differences in UAR, with 95% intervals", columns, rows, [note])


def speaker_recall(evidence: Evidence) -> Table:
    design, rows = evidence.design, []
    for name, entry in zip(evidence.results, evidence.arguments["entries"], strict=True):
        scores = evidence.scores(name)
        speakers, predicted = design.speakers[scores.rows], scores.predicted
        for speaker in np.unique(speakers).tolist():
            own = speakers == speaker
            counts = confusion_counts(design.labels[scores.rows[own]], predicted[own], len(design.label_names))
            recalls = [float(100 * row[label] / row.sum()) if row.sum() else None for label, row in enumerate(counts)]
            rows.append([entry["system"], speaker or "(all)", *recalls, uar(counts), len(np.unique(scores.rows[own]))])
    columns = [
        "system",
        "speaker",
        *label_columns(design.label_names, ["system", "speaker", "uar", "n", "procedure"]),
        "uar",
        "n",
    ]
    return Table("Recall by speaker, percent", columns, rows)


def optimism(evidence: Evidence) -> Table:
    columns = ["as_published", "nested", "speaker_independent"]
    rows: list[list[Cell]] = [
        [
            system,
            *(
                uar(evidence.counts(name)) if (name := f"{system} {column}") in evidence.results else None
                for column in columns
            ),
        ]
        for system in dict.fromkeys(name.split()[0] for name in evidence.results)
    ]
    notes = [
        "as_published lets selection and trimming see all the data. nested is the same split with test data unseen.",
        "For the HMM systems, as_published is an upper bound on optimism and not that paper's own procedure.",
    ]
    return Table("UAR with and without test data in the selection, percent", ["system", *columns], rows, notes)
