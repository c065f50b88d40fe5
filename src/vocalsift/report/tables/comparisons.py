"""Which system is best, and whether the difference is significant."""

import itertools
from functools import partial

import pandas as pd

from vocalsift.evaluation.statistics.intervals import paired_difference
from vocalsift.evaluation.study import Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.report.definitions import Builder, Draft, TableDefinition, score_table
from vocalsift.report.table import Table


def _under_every_protocol(build: Builder, study: Study) -> Draft:
    entries, left_out = study.compared(study.protocols)
    return Draft(build, [entries], left_out)


def _summary(compared: list[Evaluated]) -> Table:
    target = compared[0].target
    note = (
        "The 95% confidence intervals come from a jackknife over speakers, "
        "or over utterances if there are fewer than three speakers."
    )
    titles = {found.system: found.experiment.system.title for found in compared}
    return score_table(target, target.summary_title, map(Evaluated.summary_row, compared), note, titles=titles)


def differences(compared: list[Evaluated]) -> Table:
    target, rows = compared[0].target, []
    for protocol, systems in itertools.groupby(compared, lambda found: found.protocol):
        for first, second in itertools.combinations(sorted(systems, key=lambda found: -found.score), 2):
            if first.split.name == second.split.name:
                lead = paired_difference(target.metric, first.decisions, second.decisions)
                excludes_zero = "yes" if lead.low > 0 or lead.high < 0 else "no"
                rows.append(
                    [protocol, first.system, second.system, *lead[:3], excludes_zero, lead.seed_low, lead.seed_high]
                )
    columns = ["protocol", "system", "versus", "difference", "low", "high", "excludes_zero", "seed_low", "seed_high"]
    note = "Systems are paired on the same folds. The confidence intervals are not corrected for multiple comparisons."
    title = f"Paired differences in {target.headline_title}, with 95% confidence intervals"
    return score_table(target, title, pd.DataFrame(rows, columns=columns), note)


TABLES = {
    "summary": TableDefinition(partial(_under_every_protocol, _summary)),
    "differences": TableDefinition(partial(_under_every_protocol, differences)),
}
