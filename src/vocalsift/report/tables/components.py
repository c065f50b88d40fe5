"""The frame components that were chosen, and the searches that chose them."""

import itertools
from collections import Counter

import numpy as np

from vocalsift.features.components import FAMILIES, NAMES, PARTS
from vocalsift.report.evidence import Evidence
from vocalsift.report.table import Cell, Table

WHOLE_CORPUS = "This selection was made on the whole corpus, for the final model. It scores nothing."


def chosen(evidence: Evidence) -> Table:
    parts = [PARTS[component] for component in evidence.by_fold("selection")[0]["components"]]
    rows: list[list[Cell]] = []
    for family in FAMILIES:
        indices = [
            [str(index) for name, index, order in parts if (name, order) == (family, wanted)] for wanted in range(3)
        ]
        rows.append([family, *map(" ".join, indices), sum(map(len, indices))])
    title = f"The {len(parts)} components chosen by {evidence.arguments['method']}"
    return Table(title, ["family", "static", "delta", "delta2", "count"], rows, [WHOLE_CORPUS])


def generations(evidence: Evidence) -> Table:
    method, history = evidence.arguments["method"], evidence.by_fold("selection")[0]["history"].tolist()
    column = "generation" if method == "ga" else "step"
    rows: list[list[Cell]] = [[step, value] for step, value in enumerate(history, method == "forward")]
    return Table(f"J1 by {column} of {method}", [column, "j1"], rows, [WHOLE_CORPUS], decimals=4)


def searches(evidence: Evidence) -> Table:
    columns, m = ["method", "m", "j1"], evidence.arguments["m"]
    rows = [
        list(row) for row in zip(*(evidence.results["searches"][column].tolist() for column in columns), strict=True)
    ]
    at_m = {method: j1 for method, size, j1 in rows if size == m}
    verdict = "beats" if at_m["forward"] > at_m["ga"] + 5e-5 else "does not beat"
    notes = [
        f"At m = {m}, plain forward selection {verdict} the paper's GA: "
        f"J1 is {at_m['forward']:.4f} against {at_m['ga']:.4f}.",
        "J1 is measured on the whole corpus. A higher J1 need not give a higher UAR.",
    ]
    return Table("The separability J1 that each search reaches", columns, rows, notes, {"m": m}, decimals=4)


def uar_by_m(evidence: Evidence) -> Table:
    columns = ["uar", "uar_low", "uar_high", "accuracy", "n"]
    rows = [
        [int(m), *map(evidence.rates(m, evidence.arguments["split"]).__getitem__, columns)] for m in evidence.results
    ]
    note = "Choosing m by this table, and then quoting its UAR, lets the test data in again."
    return Table("UAR of hmm-ga by the number of components", ["m", *columns], rows, [note])


def stability(evidence: Evidence) -> Table:
    subsets = [set(fold["components"].tolist()) for fold in evidence.by_fold("hmm-ga")]
    counts = Counter(component for subset in subsets for component in sorted(subset))
    ranked = sorted(counts, key=lambda component: (-counts[component], component))
    rows: list[list[Cell]] = [
        [NAMES[component], counts[component], 100 * counts[component] / len(subsets)] for component in ranked
    ]
    shared = [100 * len(first & second) / len(first) for first, second in itertools.combinations(subsets, 2)]
    note = "This split has one fold, so there is nothing to compare."
    if shared:
        note = f"On average two folds share {np.mean(shared):.1f}% of their components. Many have near copies."
    about = {"n_folds": len(subsets), "shared_percent": round(float(np.mean(shared)), 1) if shared else None}
    return Table("How often each component was chosen", ["component", "folds", "percent"], rows, [note], about)
