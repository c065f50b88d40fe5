"""Neutral against each other label, as in Figs. 5 and 6 of the first paper."""

import numpy as np

from vocalsift.base.arrays import BoolArray
from vocalsift.base.errors import counted
from vocalsift.corpus.recordings import MAIN
from vocalsift.evaluation.folds import Design
from vocalsift.evaluation.protocols import TEXT_DEPENDENT
from vocalsift.evaluation.rates import accuracy, confusion_counts, uar
from vocalsift.report.evidence import Evidence
from vocalsift.report.table import Cell, Table


def pairwise(evidence: Evidence) -> Table:
    """A pair's decision compares only its own two models."""
    rows: list[list[Cell]] = []
    left_out: dict[str, str] = {}
    for name in evidence.results:
        system, domain = name.split()
        if system == "folds":
            continue
        design, scores = evidence.design_of(domain), evidence.scores(name)
        neutral = design.label_names.index(str(evidence.corpus.neutral) if domain == MAIN else "neutral")
        for other, label in enumerate(design.label_names):
            if other == neutral:
                continue
            pair, member = f"{design.label_names[neutral]}-{label}", np.isin(design.labels, [neutral, other])
            if evidence.arguments["split"] == TEXT_DEPENDENT:
                thin = member & _thin_texts(design, evidence.results[f"folds {domain}"]["test"], neutral, other)
                if thin.any():
                    texts = np.unique(design.texts[thin])
                    left_out[pair] = (
                        f"{pair} leaves out {counted(int(thin.sum()), 'utterance')} of {counted(len(texts), 'text')} "
                        "that too few speakers say in one of its labels: "
                        f"{', '.join(texts[:30])}{'...' if len(texts) > 30 else ''}."
                    )
                member &= ~thin
            tested = member[scores.rows]
            decisions = scores.scores[tested, other] > scores.scores[tested, neutral]
            counts = confusion_counts(
                (design.labels[scores.rows[tested]] == other).astype(int), decisions.astype(int), 2
            )
            rates = [accuracy(counts), uar(counts)] if tested.any() else [None, None]
            rows.append([system, pair, *rates, len(np.unique(scores.rows[tested]))])
    table = Table(
        "Neutral against each other label",
        ["system", "pair", "accuracy", "uar", "n"],
        rows,
        list(left_out.values()),
    )
    uars: dict[str, list[float]] = {}
    for record in table.records:
        if record["n"]:
            uars.setdefault(record["system"], []).append(record["uar"])
    spread = {
        system: {"mean": round(float(np.mean(own)), 2), "deviation": round(float(np.std(own)), 2)}
        for system, own in uars.items()
    }
    table.about = {"uar_over_pairs": spread, "protocol": evidence.arguments["split"]}
    return table


def _thin_texts(design: Design, tested: BoolArray, *labels: int) -> BoolArray:
    """Mark the tested utterances of texts for which some fold would leave a label without a model."""
    texts = np.unique(design.texts, return_inverse=True)[1]
    thin = np.zeros(texts.max() + 1, dtype=bool)
    for label in labels:
        thin |= sum(np.bincount(texts[fold & (design.labels == label)], minlength=len(thin)) > 0 for fold in tested) < 2
    return thin[texts] & tested.any(axis=0)
