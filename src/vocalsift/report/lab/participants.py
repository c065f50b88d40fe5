"""Whose speech a lab study measured: how much of it, how much was somebody else's, and who was left out and why."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from vocalsift.base.errors import counted
from vocalsift.corpus.problems import examples
from vocalsift.measurement.rows import SECONDS
from vocalsift.report.definitions import TableDefinition
from vocalsift.report.lab.measured import Measurements
from vocalsift.report.lab.tables import lab_draft
from vocalsift.report.scope import is_lab_study
from vocalsift.report.table import Table
from vocalsift.report.wording import series


def _participants(measured: Measurements) -> Table:
    corpus, design = measured.corpus, measured.design
    by_phase = measured.rows[SECONDS].groupby([measured.speakers, measured.targets]).sum()
    covariates = measured.covariates(measured.changes(measured.rows[["arousal"]]).dropna().index)

    def gaps(speaker: str) -> Iterator[str]:
        """Yield what keeps a participant out of some of the tests."""
        for label, phase in corpus.spellings.items():
            if (speaker, label) not in by_phase.index:
                yield f"no usable recording of {phase}"
            elif not by_phase.loc[(speaker, label), "speech_seconds"]:
                is_other = by_phase.loc[(speaker, label), "other_voice_seconds"] > 0
                yield f"only another person's voice in {phase}" if is_other else f"no speech in {phase}"
        if design.groups and speaker not in design.groups:
            yield f"no {design.group_column}"
        for name, values in covariates.items():
            if phases := [corpus.spellings[label] for who, label in values.index[values.isna()] if who == speaker]:
                yield f"{name} is missing for {series(phases)}"

    frame = by_phase.groupby(level=0).sum().loc[corpus.speakers].rename_axis("speaker").reset_index()
    if design.groups:
        frame.insert(1, "group", [design.groups.get(speaker, "") for speaker in corpus.speakers])
    frame["left_out"] = ["; ".join(gaps(speaker)) for speaker in corpus.speakers]
    evidence, has_examples = measured.evidence, bool(measured.voices and measured.voices.examples)
    voices, left_out = _other_voices(frame, evidence, has_examples), _left_out(frame, len(corpus.skips))
    note = "A participant is left out only of the tests that need what is missing."
    about = {"evidence": evidence, "has_examples": has_examples, "other_voices": voices, "left_out": left_out}
    headline = [voices, *left_out, *design.notes]
    return Table("The speech of each participant", frame, [note, *design.notes], about | {"headline": headline})


def _other_voices(frame: pd.DataFrame, evidence: str | None, has_examples: bool) -> str:
    if evidence is None:
        return "Other voices were not looked for, as corpus.other_voices is keep."
    removed, whose = frame["other_voice_seconds"], "The voice of the examples" if has_examples else "Another voice"
    if not removed.any():
        searched = (
            "The voice of the examples was not found" if has_examples else "No voice clearly recurs across participants"
        )
        return f"{searched}, so no speech was removed."
    share = removed.sum() / frame[SECONDS].to_numpy().sum()
    return (
        f"{whose} was found with {(removed > 0).sum()} of {counted(len(frame), 'participant')} and removed: "
        f"{removed.sum():,.0f} s, or {share:.0%} of all speech."
    )


def _left_out(frame: pd.DataFrame, n_skipped: int) -> list[str]:
    by_reason = frame[frame["left_out"] != ""].groupby("left_out", sort=False)["speaker"]
    lines = [f"Left out of some tests ({reason}): {examples(list(speakers))}." for reason, speakers in by_reason]
    if n_skipped:
        lines.append(f"Recordings or rows of the sheet that were skipped: {n_skipped}. tables/skipped.csv says why.")
    return lines


TABLES = {"participants": TableDefinition(partial(lab_draft, _participants), is_lab_study)}
