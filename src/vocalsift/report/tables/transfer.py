"""Cross-corpus results, and robustness to degraded audio."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from vocalsift.audio.conditions.condition import TEST_CONDITIONS
from vocalsift.base.errors import Refusal
from vocalsift.evaluation.splits import CorpusIndependent, EachCorpusAlone, WithinEachCorpus, column
from vocalsift.evaluation.stages import Scores
from vocalsift.evaluation.statistics.intervals import Decisions, Estimate, paired_difference
from vocalsift.evaluation.study import Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.evaluation.targets import Target
from vocalsift.report.definitions import Draft, TableDefinition, for_systems, score_table
from vocalsift.report.scope import compares_systems
from vocalsift.report.table import Table
from vocalsift.results.extraction import CLEAN

OTHERS = "others"
ROBUST_BY_DEFAULT = ("acoustic", "encoder")


def cross_corpus(study: Study) -> Draft:
    def transfers(system: str) -> list[Scores]:
        def scores(kind: type) -> Scores:
            return study.scores(study.experiment(system, study.first_split(kind)))

        runs = [scores(CorpusIndependent), scores(EachCorpusAlone)]
        with suppress(Refusal):  # the corpora need not name their speakers
            runs.append(scores(WithinEachCorpus))
        return runs

    return for_systems(_cross_corpus, study.settings.report.compared, transfers)


def _cross_corpus(by_system: dict[str, list[Evaluated]]) -> Table:
    rows = []
    for system, (together, *alone) in by_system.items():
        target = together.target
        cells = dict(sorted(cell for found in alone for cell in _cells(found))) | dict(_cells(together))
        for (train, test), cell in cells.items():
            record = {"system": system, "train": train, "test": test, **together.with_interval(cell), "n": cell.n}
            rows.append(record | _cost(target, cell, cells.get((test, test))))
    notes = [
        f"{OTHERS} is every corpus but the one that is tested. Within one corpus, the test is speaker-independent.",
        "The loss (the column cost) is the drop from that within-corpus score, paired on the same utterances.",
        "A confidence interval covers the test corpus's speakers, and not the choice of corpora.",
    ]
    return score_table(target, f"{target.headline_title} from one corpus to another", rows, *notes)


def _cells(found: Evaluated) -> Iterator[tuple[tuple[str, str], Decisions]]:
    """Yield the decisions in order, under the corpus that was trained on and the one that was tested."""
    corpora = column(found.corpus, "corpus")
    is_pooled = isinstance(found.split, CorpusIndependent)
    sources = np.array([OTHERS if is_pooled else corpora[fold.train][0] for fold in found.experiment.folds])
    trained, tested = sources[found.first.folds], corpora[found.first.rows]
    for train, test in np.unique([trained, tested], axis=1).T.tolist():
        yield (train, test), found.decisions.where((trained == train) & (tested == test))


def _cost(target: Target, changed: Decisions, usual: Decisions | None) -> dict[str, float]:
    """Return how much lower the score is than `usual`, with its paired confidence interval."""
    loss = paired_difference(target.metric, usual, changed) if usual and usual is not changed else Estimate()
    return loss.named("cost")


def robust_systems(study: Study) -> list[str]:
    report = study.settings.report
    if report.robustness is None:
        return [system for system in report.compared if system in ROBUST_BY_DEFAULT]
    return report.robustness


def robustness(study: Study) -> Draft:
    def degraded(system: str) -> Scores:
        clean = study.experiment(system, study.split(system, study.protocols[0]))
        return study.scores(replace(clean, name=f"{clean.name}/degraded", conditions=tuple(TEST_CONDITIONS)))

    if not robust_systems(study):
        raise Refusal("Name the systems to test on degraded audio in report.robustness.")
    return for_systems(_robustness, robust_systems(study), degraded, study.protocols[0])


def _robustness(by_system: dict[str, Evaluated]) -> Table:
    rows, titles = [], {each.name: each.title for each in TEST_CONDITIONS} | {CLEAN.name: "the original audio"}
    for system, found in by_system.items():
        seen = {CLEAN.name: True} | {
            each.name: each.kind_in_training and found.experiment.copies for each in TEST_CONDITIONS
        }
        by_condition = {name: found.decisions.where(found.first.conditions == name) for name in seen}
        target, clean = found.target, by_condition[CLEAN.name]
        for name, degraded in by_condition.items():
            row = {"system": system, "condition": name} | found.with_interval(degraded)
            if target.names:
                row["unchanged"] = 100 * np.mean(degraded.predicted == clean.predicted)
            else:
                row["mean_change"] = np.mean(abs(degraded.predicted - clean.predicted))
            rows.append(row | {"kind_in_training": "yes" if seen[name] else "no"} | _cost(target, degraded, clean))
    notes = [
        "Only the test audio is degraded, synthetically. The loss (the column cost) is the drop from the score on "
        "the original audio, paired on the same utterances. Expect a larger loss from real noises and rooms."
    ]
    return score_table(target, f"{target.headline_title} on degraded audio", rows, *notes, words={"condition": titles})


TABLES = {
    "cross_corpus": TableDefinition(cross_corpus, lambda study: study.corpus.names and compares_systems(study)),
    "robustness": TableDefinition(robustness, lambda study: robust_systems(study) and compares_systems(study)),
}
