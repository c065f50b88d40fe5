"""The corpus itself: its make-up, what was skipped, its folds and one utterance."""

from collections import Counter

import numpy as np

from vocalsift.corpus.recordings import Recording
from vocalsift.evaluation.folds import Folds
from vocalsift.report.evidence import Evidence
from vocalsift.report.table import Cell, Table, label_columns


def counts_by_speaker(recordings: list[Recording], labels: list[str]) -> Table:
    counts = Counter((speaker, r.label) for r in recordings for speaker in {r.speaker, ""})
    rows: list[list[Cell]] = []
    for speaker in [*sorted({r.speaker for r in recordings} - {""}), ""]:
        own = [counts[speaker, label] for label in labels]
        rows.append([speaker or "(all)", *own, sum(own)])
    return Table("Utterances by speaker and label", ["speaker", *label_columns(labels, ["speaker", "n"]), "n"], rows)


def make_up(evidence: Evidence) -> Table:
    table = counts_by_speaker(list(evidence.utterances), evidence.design.label_names)
    table.notes, table.about = (
        list(evidence.corpus.notes),
        {"minutes": evidence.corpus.minutes, "n_texts": evidence.corpus.n_texts},
    )
    return table


def skipped(evidence: Evidence) -> Table:
    return Table("Skipped files", ["file", "reason"], [list(entry) for entry in evidence.corpus.skipped])


def folds(evidence: Evidence) -> Table:
    rows: list[list[Cell]] = []
    speakers = evidence.design.speakers
    for split, arrays in evidence.results.items():
        for number, (train, test, held_out) in enumerate(zip(*Folds(**arrays), strict=True), 1):
            tested = np.unique(speakers[test & (speakers != "")])
            seen = int(np.isin(tested, speakers[train]).sum())
            rows.append([split, number, str(held_out), int(train.sum()), int(test.sum()), len(tested), seen])
    columns = ["split", "fold", "held_out", "n_train", "n_test", "test_speakers", "of_them_in_training"]
    return Table(
        "Who is in each fold",
        columns,
        rows,
        ["The files in tables/predictions name every fold's test recordings."],
    )


def example(evidence: Evidence) -> Table:
    trace = evidence.results["example"]
    utterance = evidence.utterances[int(trace["row"])]
    columns = (trace[name].tolist() for name in ("time", "low", "high", "decibels", "f0", "voiced", "kept"))
    rows: list[list[Cell]] = [
        [*own, f0 if voiced else None, int(kept)] for *own, f0, voiced, kept in zip(*columns, strict=True)
    ]
    title = f"{utterance.title}, labelled {utterance.label}"
    return Table(title, ["time", "lowest_sample", "highest_sample", "decibels", "f0", "kept"], rows, decimals=4)
