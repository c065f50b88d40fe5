"""For whom a system works: its result by gender, language or any other column, and the gaps between groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from vocalsift.base.errors import Refusal, counted
from vocalsift.base.spreadsheets import label_columns
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.predictions import Predictions, decisions
from vocalsift.evaluation.statistics.effects import holm
from vocalsift.evaluation.statistics.intervals import (
    FEWEST_SPEAKERS,
    Decisions,
    estimate,
    group_difference,
)
from vocalsift.evaluation.statistics.metrics import MAE, Metric, Recall
from vocalsift.evaluation.study import Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.evaluation.targets import Target
from vocalsift.report.definitions import Builder, Draft, TableDefinition, for_compared, score_table
from vocalsift.report.grouping import USUAL_COLUMNS, group_columns, groups_of
from vocalsift.report.scope import compares_systems
from vocalsift.report.table import Table
from vocalsift.report.wording import series

THE_REST = "the rest"
GAP_COLUMNS = ["column", "value", "versus", "label", "own", "theirs", "difference", "low", "high", "p_adjusted"]


def _columns(study: Study) -> list[str]:
    return group_columns(study.corpus, study.settings.report.groups)


def _plan(build: Builder, study: Study) -> Draft:
    if not (columns := _columns(study)):
        usual = series(USUAL_COLUMNS, "or")
        raise Refusal(f"Name the columns to group by in report.groups. By default that is a {usual} that varies.")
    draft = for_compared(build, study, columns)
    tested = np.any([fold.test for fold in draft.experiments[0].folds], axis=0)
    if (study.corpus.table.loc[tested, columns] == "").all(axis=None):
        raise Refusal(f"No test utterance has a {' or '.join(columns)}.")
    return draft


def _groups_in(
    corpus: Corpus, decided: Decisions, columns: list[str]
) -> Iterator[tuple[str, str, Decisions, str, Decisions]]:
    """Yield each group's column, value and decisions, and then the name and decisions of what it is compared with.

    Two groups are compared once, so the second's comparison has no name. Of more, each is compared with the rest.
    """
    decided = replace(decided, units=pd.factorize(decided.units)[0])  # numbers sort much faster than names
    for column in columns:
        groups = groups_of(corpus, column)[decided.rows].remove_unused_categories()
        values = groups.categories.tolist()
        versus = [values[1], ""] if len(values) == 2 else [THE_REST] * len(values)
        for code, value in enumerate(values):
            is_member = groups.codes == code
            others = decided.where(~is_member & groups.notna())
            yield column, value, decided.where(is_member), versus[code], others


def _groups(compared: list[Evaluated], columns: list[str]) -> Table:
    corpus, target = compared[0].corpus, compared[0].target
    name = target.headline
    first_columns = ["system", "column", "value", name, f"{name}_low", f"{name}_high", "n", "speakers"]
    recall_columns = label_columns(target.names, first_columns)
    recalls: dict[str, Metric] = {column: Recall(label) for label, column in enumerate(recall_columns)}
    further = recalls or {"mae": MAE}
    rows = []
    for found in compared:
        for column, value, members, *_ in _groups_in(corpus, found.decisions, columns):
            n_speakers = len(np.unique(members.units)) if corpus.speakers else 0
            scores = map(members.score, further.values())
            rows.append(
                [found.system, column, value, *estimate(target.metric, members)[:3], members.n, n_speakers, *scores]
            )
    frame = pd.DataFrame(rows, columns=[*first_columns, *further])
    notes = [
        f"{column} is unknown for {counted(n_unknown, 'utterance')}, left out here."
        for column in columns
        if (n_unknown := sum(corpus.table[column] == ""))
    ]
    if (frame["speakers"] < FEWEST_SPEAKERS).any():
        notes.append("The confidence interval of a group with under three speakers applies to those speakers only.")
    if frame[recall_columns].isna().any(axis=None):
        notes.append("Some groups lack a label. Their UAR is over the labels that they have.")
    leading = max(compared, key=lambda found: np.nan_to_num(found.score, nan=-np.inf)).system
    title = f"{target.headline_title} by group"
    return score_table(target, title, frame, *notes, leading=leading, recall_columns=recall_columns)


def _gaps(compared: list[Evaluated], columns: list[str]) -> Table:
    frame = pd.concat({found.system: gaps_of(found.runs, columns) for found in compared}, names=["system"])
    notes = [
        "Each pair of groups is compared by UAR over the labels that both have, and then by the recall of each label."
        if compared[0].target.names
        else "The groups are compared by CCC.",
        "The p-values are Holm-adjusted over all of a system's comparisons. The confidence intervals are not.",
        "A difference is tested only if both groups have three speakers or more.",
    ]
    return Table("Differences between groups", frame.reset_index("system"), notes, decimals=4)


def gaps_of(runs: list[Predictions], columns: list[str]) -> pd.DataFrame:
    """Return one system's gaps in the headline metric and in each label's recall."""
    target, rows = runs[0].target, []
    for column, value, members, versus, others in _groups_in(runs[0].corpus, decisions(runs), columns):
        for label, metric, sides in _comparisons(target, members, others) if versus else []:
            gap = group_difference(metric, *sides)
            # They are rounded as in the table of groups, or the page could round one figure in two ways.
            scores = [round(side.score(metric), target.decimals) for side in sides]
            rows.append([column, value, versus, label, *scores, *gap[:3], gap.p])
    frame = pd.DataFrame(rows, columns=GAP_COLUMNS)
    return frame.assign(p_adjusted=holm(frame["p_adjusted"].astype(float)))


def _comparisons(target: Target, *sides: Decisions) -> Iterator[tuple[str, Metric, Sequence[Decisions]]]:
    """Yield the headline metric over the labels that both sides have, and then the recall of each of those."""
    shared = np.intersect1d(sides[0].truth, sides[1].truth).tolist() if target.names else []
    if target.names:
        sides = tuple(side.where(np.isin(side.truth, shared)) for side in sides)
    if all(side.n for side in sides):
        yield "", target.metric, sides
    for label in shared:
        yield target.names[label], Recall(label), [side.where(side.truth == label) for side in sides]


def _has_groups(study: Study) -> object:
    """The columns are looked up first, so that a wrong name in `report.groups` always stops the run before any work."""
    return _columns(study) and compares_systems(study)


TABLES = {
    "groups": TableDefinition(partial(_plan, _groups), _has_groups),
    "gaps": TableDefinition(partial(_plan, _gaps), _has_groups),
}
