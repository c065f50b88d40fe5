"""The voice and its arousal in each row, and how they change with the label or the rating."""

import numpy as np
import pandas as pd

from vocalsift.base.columns import free_names
from vocalsift.base.errors import counted
from vocalsift.corpus.problems import examples
from vocalsift.evaluation.statistics.effects import label_effects, number_effects
from vocalsift.evaluation.study import Study
from vocalsift.report.definitions import Draft, TableDefinition
from vocalsift.report.lab.findings import change_lines
from vocalsift.report.lab.measured import UNITS, Measured, Measurements
from vocalsift.report.scope import always, varies_within_speakers
from vocalsift.report.table import Table
from vocalsift.report.tables.corpus import part_columns, title_of
from vocalsift.report.wording import holm_note

PITCHES = ["f0_mean", "f0_median", "f0_low", "f0_high"]


def _measures(measured: Measurements) -> Table:
    corpus, measures = measured.corpus, measured.rows
    rows = corpus.table.reset_index(drop=True)
    known = [name for name in ("corpus", "speaker", "text", "take") if (rows[name] != "").any()]
    given = rows[list(dict.fromkeys(["file", *part_columns(corpus), *known, corpus.target, *corpus.own_columns]))]
    given = given.rename(columns=free_names(given.columns, measures))
    notes = []
    if empty := [title_of(row) for row in rows[measures["speech_seconds"] == 0].to_dict("records")]:
        notes.append(
            f"No speech by the speaker was found in {counted(len(empty), 'row')}, left empty: {examples(empty)}."
        )
    return measured.table("Each row's voice measures and arousal", given.join(measures), *notes, headline=notes)


def _semitones(measures: pd.DataFrame) -> pd.DataFrame:
    return 12 * np.log2(measures[PITCHES])


def _plan_changes(study: Study) -> Draft:
    study.require_labels()
    return Draft(_changes, [Measured.within_speakers(study)])


def _changes(measured: Measurements) -> Table:
    corpus, measures = measured.corpus, measured.comparable
    changes = measured.changes(measures.join(_semitones(measures).add_suffix("_semitones")))
    rows = corpus.table.groupby(["speaker", corpus.target])[corpus.own_columns]
    # Where a speaker's rows of one label disagree in a column, it has no value.
    own = rows.first().where(rows.nunique() == 1, "").reindex(changes.index)
    design = measured.design
    own[list(design.covariates)] = measured.covariates(changes.index)
    if design.group_column:
        own[design.group_column] = [design.groups.get(speaker, "") for speaker, _ in changes.index]
    changes.insert(0, "reference", measured.reference)
    renamed = free_names([*own, corpus.target], changes)
    frame = changes.join(own.rename(columns=renamed))
    frame = frame.rename_axis(["speaker", renamed[corpus.target]]).reset_index()
    return measured.table(f"Each speaker's change from {measured.reference_title}", frame)


def _effects(measured: Measurements) -> Table:
    corpus, measures = measured.corpus, measured.comparable
    target, speakers = measured.targets, measured.speakers
    if corpus.labels:
        deviations = (measures - measures.groupby(speakers).transform("mean")).std()
        frame = label_effects(measures, target, speakers, corpus.neutral, measured.design.primary, measured.labels)
        frame = frame.assign(reference=measured.reference, sd=frame["measure"].map(deviations))
        # These are the same comparisons in another unit, and no further tests.
        pitches = label_effects(_semitones(measures), target, speakers, corpus.neutral)
        in_semitones = {"difference": "semitones", "low": "semitones_low", "high": "semitones_high"}
        frame = frame.merge(pitches[["measure", "label", *in_semitones]].rename(columns=in_semitones), how="left")
        title = f"Each {corpus.target}'s difference from {measured.reference_title} within speakers"
    else:
        frame = number_effects(measures, target, speakers)
        title = f"Each measure's correlation with {corpus.target} within speakers"
    notes = [holm_note(frame)]
    if not frame["by_speaker"][frame["low"].notna()].all():
        notes.append("Where fewer than three speakers take part, a result holds for those speakers only.")
    if corpus.names:
        notes.append("The speakers of all corpora are pooled, and a change need not be the same in each.")
    problems = _reference_problems(measured)
    frame.insert(1, "unit", frame["measure"].map(UNITS))
    frame["by_speaker"] = frame["by_speaker"].map({True: "yes", False: "no"})
    table = measured.table(title, frame, *problems, *notes, problems=problems)
    if corpus.labels:
        shown = table.in_words[frame["measure"].isin(measured.design.primary or ["arousal"])]
        table.about["headline"] = problems or [*change_lines(shown), *table.about["cautions"]]
    return table


def _reference_problems(measured: Measurements) -> list[str]:
    spoken = set(measured.targets[measured.rows["arousal"].notna()])
    if measured.corpus.neutral in {None, *spoken}:
        return []
    others = [label for label in measured.labels if label in spoken]
    choice = f", such as {others[0]}" if len(others) > 1 else ""
    way_out = f"Set corpus.neutral to another reference, in which people speak{choice}."
    return [f"The reference, {measured.reference_title}, has no speech, so no change can be measured. {way_out}"]


TABLES = {
    "measures": TableDefinition(lambda study: Draft(_measures, [Measured.of(study)]), always),
    "changes": TableDefinition(
        _plan_changes, lambda study: study.target.names and varies_within_speakers(study.corpus)
    ),
    "effects": TableDefinition(lambda study: Draft(_effects, [Measured.within_speakers(study)]), always),
}
