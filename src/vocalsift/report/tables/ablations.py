"""Would more speakers help, and which features carry the result? Both are costly, and are made on request."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from vocalsift.evaluation.ablation import family_entries, learning_curve, training_speakers
from vocalsift.evaluation.statistics.intervals import estimate, paired_difference
from vocalsift.evaluation.study import Entry, Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.report.definitions import Builder, Draft, TableDefinition, for_systems, score_table
from vocalsift.report.table import Table

BY_DEFAULT = ["acoustic"]


def _plan(vary: Callable[[Study, Entry], Any], build: Builder, study: Study) -> Draft:
    protocol = study.protocols[0]

    def varied(system: str) -> list[Any]:
        entry = study.entry(system, protocol)
        return [entry, vary(study, entry)]

    return for_systems(build, study.settings.report.systems or BY_DEFAULT, varied, protocol)


def _learning_curve(by_system: dict[str, tuple[Evaluated, list[Evaluated]]]) -> Table:
    rows = []
    for system, (whole, points) in by_system.items():
        target = whole.target
        for point in points:
            sizes = {
                "speakers": round(np.mean(training_speakers(point.experiment))),
                "utterances": round(np.mean([fold.train.sum() for fold in point.experiment.folds])),
            }
            rows.append({"system": system} | sizes | point.with_interval())
    note = (
        "The test folds are those of the summary. Each fold is trained on its own random choice of speakers, and the "
        "numbers of speakers and utterances are means over the folds."
    )
    return score_table(target, f"{target.headline_title} by the number of training speakers", rows, note)


def _families(by_system: dict[str, tuple[Evaluated, dict[str, tuple[Evaluated, Evaluated]]]]) -> Table:
    rows = []
    for system, (whole, families) in by_system.items():
        target = whole.target
        own_rows = [
            {"system": system, "family": family}
            | estimate(target.metric, alone.decisions).named("alone")
            | {"without": without.score, "all": whole.score}
            | paired_difference(target.metric, whole.decisions, without.decisions).named("loss")
            for family, (alone, without) in families.items()
        ]
        rows += sorted(own_rows, key=lambda row: row["alone"], reverse=True)
    note = (
        "The system is trained again on the summary's folds for each cell. The loss is its score with all families "
        "minus its score without this one, paired on the same utterances. Families are partly redundant, so one can do "
        "well alone and still not be missed. The confidence intervals are not corrected for multiple comparisons."
    )
    return score_table(
        target, f"{target.headline_title} with each family of features alone, and without it", rows, note
    )


TABLES = {
    "learning_curve": TableDefinition(partial(_plan, learning_curve, _learning_curve), on_request=True),
    "families": TableDefinition(partial(_plan, family_entries, _families), on_request=True),
}
