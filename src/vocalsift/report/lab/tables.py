"""A lab study's tests between participants, and the means of its primary measures."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from vocalsift.base.errors import Refusal
from vocalsift.corpus.table import ANYONE
from vocalsift.evaluation.statistics import between
from vocalsift.evaluation.statistics.intervals import Variance
from vocalsift.evaluation.study import Study
from vocalsift.report.definitions import Builder, Draft, TableDefinition
from vocalsift.report.lab.design import Design
from vocalsift.report.lab.findings import association_lines, group_lines
from vocalsift.report.lab.measured import UNITS, Measured, Measurements
from vocalsift.report.scope import is_lab_study, varies_within_speakers
from vocalsift.report.table import Table
from vocalsift.report.wording import holm_note


def lab_draft(build: Builder, study: Study) -> Draft:
    _design_of(study)
    return Draft(build, [Measured.of(study)])


def _design_of(study: Study) -> Design:
    if not is_lab_study(study):
        raise Refusal(
            "That table belongs to a lab study, whose sheet has a column speaker and a column phase. See docs/lab.md."
        )
    return Design.of(study.corpus, study.settings.lab)


def _has_changes(study: Study) -> bool:
    return is_lab_study(study) and varies_within_speakers(study.corpus)


def _plan_groups(study: Study) -> Draft:
    design = _design_of(study)
    if not design.groups:
        raise Refusal(" ".join(design.notes) or "There are no groups to compare. lab.group names their column.")
    return Draft(_group_effects, [Measured.within_speakers(study)])


def _group_effects(measured: Measurements) -> Table:
    design, changes = measured.design, measured.changes(measured.comparable)
    frame = between.group_effects(changes, measured.labels, design.groups, design.group_order, design.primary)
    frame.insert(1, "unit", frame["measure"].map(UNITS))
    notes = ["Each test is Welch's t-test on the participants' changes, and g is Hedges' g.", holm_note(frame)]
    if (frame[["n_group", "n_versus"]].min(axis=1)[frame["primary"] == "yes"] < 2).any():
        notes.append("A test needs at least two participants with a change in each group.")
    title = f"Differences between groups in the change from {measured.reference_title}"
    return _with_headline(measured.table(title, frame, *notes), group_lines, changes)


def _plan_associations(study: Study) -> Draft:
    if not _design_of(study).covariates:
        raise Refusal("There are no covariates to correlate with. lab.covariates names their columns.")
    return Draft(_associations, [Measured.within_speakers(study)])


def _associations(measured: Measurements) -> Table:
    design, changes = measured.design, measured.changes(measured.comparable)
    frame = between.associations(changes, measured.labels, measured.covariates(changes.index), design.primary)
    frame.insert(3, "against", frame["covariate"].map(design.covariates))
    notes = ["Each is Pearson's correlation between participants.", holm_note(frame)]
    if design.groups:
        notes.append("The groups are pooled, so a difference between them in both variables makes a correlation too.")
    title = f"Correlations of the change from {measured.reference_title} with the covariates"
    return _with_headline(measured.table(title, frame, *notes), association_lines, changes)


def _with_headline(table: Table, lines: Callable[[pd.DataFrame], list[str]], changes: pd.DataFrame) -> Table:
    table.about["headline"] = lines(table.in_words.query("primary == 'yes'")) if changes.count().any() else []
    return table


def _means(measured: Measurements) -> Table:
    corpus, design = measured.corpus, measured.design
    means = measured.comparable[design.primary].groupby([measured.speakers, measured.targets]).mean()
    means = means.reindex(list(corpus.spellings), level=1)
    own = (
        means.rename_axis(["speaker", "label"])
        .reset_index()
        .melt(["speaker", "label"], var_name="measure", value_name="mean")
    )
    own["group"] = [design.groups.get(speaker, "") for speaker in own["speaker"]]
    by_group = own.groupby(["measure", "group", "label"], sort=False, as_index=False)["mean"]
    together = by_group.agg(mean="mean", error="sem", n="count")
    margins = Variance(together["error"] ** 2, together["n"] - 1).margin  # NaN for fewer than two
    together = together.assign(speaker=ANYONE, low=together["mean"] - margins, high=together["mean"] + margins)
    frame = pd.concat([together, own.assign(n=own["mean"].notna().astype(int))])
    frame = frame.assign(unit=frame["measure"].map(UNITS))
    columns = ["measure", "unit", "group", "speaker", "label", "mean", "low", "high", "n"]
    title = f"The primary measures by {corpus.target}" + (f" and {design.group_column}" if design.groups else "")
    note = "The confidence intervals include the differences between people's voices, which the tests of change remove."
    return measured.table(title, frame[columns], note, groups=design.group_order)


TABLES = {
    "means": TableDefinition(partial(lab_draft, _means), is_lab_study),
    "group_effects": TableDefinition(_plan_groups, lambda study: _has_changes(study) and _design_of(study).groups),
    "associations": TableDefinition(
        _plan_associations, lambda study: _has_changes(study) and _design_of(study).covariates
    ),
}
