"""Arousal phrase by phrase."""

import pandas as pd

from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.study import Study
from vocalsift.measurement import arousal
from vocalsift.measurement.overlap import TrainingOverlap
from vocalsift.measurement.phrases import SpokenPhrases
from vocalsift.measurement.study import Phrases, voices_of
from vocalsift.report.definitions import Draft, TableDefinition
from vocalsift.report.lab.measured import Cautions
from vocalsift.report.scope import is_lab_study
from vocalsift.report.table import Table


def _plan(study: Study) -> Draft:
    study.require_labels()
    corpus = study.corpus
    voices = voices_of(corpus, study.shards, study.settings, is_lab_study=is_lab_study(study))
    phrases = Phrases(corpus, list(map(SpokenPhrases, study.shards)), voices)
    return Draft(_course, [corpus, phrases, Cautions(TrainingOverlap(corpus), voices)])


def _course(corpus: Corpus, phrases: pd.DataFrame, cautions: list[str]) -> Table:
    """`start` and `end` are seconds of the file. In `time`, a speaker's files follow in the phases' order."""
    rows = corpus.table.reset_index(drop=True)
    last_phrase = phrases.groupby("row")["end"].max().reindex(rows.index).fillna(0)
    ends = rows["end"].fillna(rows["start"].fillna(0) + rows["seconds"]).clip(lower=last_phrase)
    in_order = rows.assign(end=ends).sort_values(
        corpus.target, key=pd.Index(corpus.spellings).get_indexer, kind="stable"
    )
    lengths = in_order.groupby(["speaker", "file"], sort=False)["end"].max()
    offsets = (lengths.groupby(level=0).cumsum() - lengths).rename("offset")
    own = rows.join(offsets, on=["speaker", "file"]).iloc[phrases["row"]].reset_index(drop=True)
    frame = pd.DataFrame({
        "file": own["file"], "speaker": own["speaker"], "label": own[corpus.target], "row": phrases["row"] + 1,
        "start": phrases["start"], "end": phrases["end"], "time": own["offset"] + phrases["start"],
        "arousal": phrases["arousal"], "voice": phrases["voice"],
    })  # fmt: skip
    frame = frame.sort_values(["speaker", "time"], kind="stable", ignore_index=True)
    about = {"cautions": cautions, "words": {"label": corpus.spellings}}
    return Table("Arousal over time", frame, [arousal.NOTE, *cautions], about, decimals=4)


TABLES = {"course": TableDefinition(_plan, is_lab_study)}
