"""Arousal phrase by phrase."""

import pandas as pd

from vocalsift.evaluation.study import Study
from vocalsift.measurement import arousal
from vocalsift.measurement.overlap import TrainingOverlap
from vocalsift.measurement.phrases import SpokenPhrases
from vocalsift.measurement.study import Phrases, voices_of
from vocalsift.report.definitions import Draft, TableDefinition, draft
from vocalsift.report.lab.measured import cautions
from vocalsift.report.scope import is_lab_study
from vocalsift.report.table import Table
from vocalsift.results.cache import Cache


def _plan(study: Study) -> Draft:
    study.require_labels()
    voices = voices_of(study.corpus, study.shards, study.settings, is_lab_study=is_lab_study(study))
    return draft(
        _course, Phrases(study.corpus, list(map(SpokenPhrases, study.shards)), voices), TrainingOverlap(study.corpus)
    )


def _course(cache: Cache, found: Phrases, overlap: TrainingOverlap) -> Table:
    """`start` and `end` are seconds of the file. In `time`, a speaker's files follow in the phases' order."""
    corpus, phrases = found.corpus, found.load(cache)
    rows = corpus.table.reset_index(drop=True)
    places = {label: place for place, label in enumerate(corpus.spellings)}
    last_heard = phrases.groupby("row")["end"].max().reindex(rows.index).fillna(0)
    ends = rows["end"].fillna(rows["start"].fillna(0) + rows["seconds"]).clip(lower=last_heard)
    in_order = rows.assign(end=ends).sort_values(corpus.target, key=lambda labels: labels.map(places), kind="stable")
    lengths = in_order.groupby(["speaker", "file"], sort=False)["end"].max()
    offsets = (lengths.groupby(level=0).cumsum() - lengths).rename("offset")
    own = rows.join(offsets, on=["speaker", "file"]).iloc[phrases["row"]].reset_index(drop=True)
    frame = pd.DataFrame({
        "file": own["file"], "speaker": own["speaker"], "label": own[corpus.target], "row": phrases["row"] + 1,
        "start": phrases["start"], "end": phrases["end"], "time": own["offset"] + phrases["start"],
        "arousal": phrases["arousal"], "voice": phrases["voice"],
    })  # fmt: skip
    frame = frame.sort_values(["speaker", "time"], kind="stable", ignore_index=True)
    warnings = cautions(cache, overlap, found.voices)
    about = {"cautions": warnings, "words": {"label": corpus.spellings}}
    return Table("Arousal over time", frame, [arousal.NOTE, *warnings], about, decimals=4)


TABLES = {"course": TableDefinition(_plan, is_lab_study)}
