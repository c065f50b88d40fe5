"""What SFFS chose, and what the adaptive GA removed."""

import itertools
from collections import Counter

import numpy as np

from vocalsift.base.arrays import unnest
from vocalsift.features.utterance_names import NAMES
from vocalsift.report.evidence import Evidence
from vocalsift.report.table import Cell, Table


def _tally(evidence: Evidence, system: str, what: str) -> Counter[int]:
    return Counter(
        item for fold in evidence.by_fold(system) for item in np.asarray(fold.get(what, []), dtype=int).tolist()
    )


def features(evidence: Evidence) -> Table:
    rows: list[list[Cell]] = []
    for system in evidence.results:
        chosen, removed, n_folds = (
            _tally(evidence, system, "features"),
            _tally(evidence, system, "removed"),
            len(evidence.by_fold(system)),
        )
        for feature in sorted({*chosen, *removed}, key=lambda f: (-chosen[f], -removed[f], f)):
            rows.append(
                [
                    system,
                    feature + 1,
                    NAMES[feature].partition("_")[2],
                    chosen[feature],
                    removed[feature],
                    n_folds,
                ]
            )
    title = "In how many folds each utterance feature was chosen by SFFS or removed by the GA"
    return Table(title, ["system", "number", "feature", "chosen", "removed", "folds"], rows)


def recordings(evidence: Evidence) -> Table:
    trimmed, n_folds = _tally(evidence, "bayes-ga-sffs", "trimmed"), len(evidence.by_fold("bayes-ga-sffs"))
    rows: list[list[Cell]] = [
        [own.title, own.speaker, own.label, trimmed[row], n_folds]
        for row in sorted(trimmed, key=lambda row: (-trimmed[row], row))
        for own in [evidence.utterances[row]]
    ]
    note = "A recording that is trimmed again and again may be mislabelled, so listen to it. It is still tested."
    return Table(
        "Recordings that the GA trimmed from training",
        ["file", "speaker", "label", "trimmed", "folds"],
        rows,
        [note],
    )


def diversity(evidence: Evidence) -> Table:
    rows: list[list[Cell]] = []
    notes = ["The GA ran on the whole corpus. A search stops early when its diversity reaches 0."]
    for stage in ("features", "utterances"):
        fixed, adaptive = (trace.tolist() for trace in unnest(stage, evidence.results["diversity"]).values())
        rows += [[stage, generation, *pair] for generation, pair in enumerate(itertools.zip_longest(fixed, adaptive))]
        if fixed and fixed == adaptive:
            notes.append(f"Over {stage} the two are identical: diversity never fell enough for the rates to adapt.")
    columns = ["stage", "generation", "fixed", "adaptive"]
    return Table("Diversity of the population, relative to the first", columns, rows, notes, decimals=4)
