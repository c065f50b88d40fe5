"""The corpus itself: its make-up, what was skipped, its folds and one utterance."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vocalsift.base.spreadsheets import label_columns
from vocalsift.corpus import listing
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.splits import Split, column
from vocalsift.evaluation.study import Study
from vocalsift.features.sets import Voice
from vocalsift.report.definitions import Draft, TableDefinition
from vocalsift.report.scope import always
from vocalsift.report.table import Table
from vocalsift.results.extraction import found_speech
from vocalsift.results.speech_store import SpeechStore

MOST_FRAMES = 1500


def by_speaker(corpus: Corpus) -> Table:
    """Return the utterances of each label, or the target's mean and range, for each speaker and for all."""
    table = corpus.table
    rows = pd.concat([table[table["speaker"] != ""], table.assign(speaker="(all)")], ignore_index=True)
    values = rows.groupby("speaker", sort=False)[corpus.target]
    if corpus.labels:
        frame = values.value_counts().unstack(fill_value=0).reindex(columns=corpus.labels, fill_value=0)
        frame.columns = label_columns(corpus.labels, ["speaker", "n"])
    else:
        frame = values.agg(["mean", "std", "min", "max"])
    frame = frame.assign(n=values.size()).loc[[*corpus.speakers, "(all)"]].reset_index()
    title = "Utterances by speaker and label" if corpus.labels else f"{corpus.target} by speaker"
    return Table(title, frame, list(corpus.notes), {"minutes": round(corpus.minutes, 2), "n_texts": len(corpus.texts)})


def _skipped(corpus: Corpus) -> Table:
    return Table("Skipped files", pd.DataFrame(corpus.skipped, columns=["file", "reason"]))


def folds(study: Study) -> Draft:
    entries, _ = study.compared(study.protocols)
    splits = {entry.experiment.split.name: entry.experiment.split for entry in entries}
    return Draft(_folds, [study.corpus, splits])


def _folds(corpus: Corpus, splits: dict[str, Split]) -> Table:
    rows = []
    speakers = column(corpus, "speaker")
    for name, split in splits.items():
        for number, fold in enumerate(split.folds(corpus), 1):
            tested = np.unique(speakers[fold.test & (speakers != "")])
            seen = np.isin(tested, speakers[fold.train]).sum()
            rows.append([name, number, fold.held_out, fold.train.sum(), fold.test.sum(), len(tested), seen])
    columns = ["split", "fold", "held_out", "n_train", "n_test", "test_speakers", "of_them_in_training"]
    words = {"split": {name: split.description for name, split in splits.items()}}
    note = "The files in tables/predictions name every fold's test recordings."
    return Table("The cross-validation folds", pd.DataFrame(rows, columns=columns), [note], {"words": words})


def _plan_example(study: Study) -> Draft:
    """The example is the utterance of median length."""
    table = study.corpus.table
    row = int(np.argsort(table["seconds"].to_numpy(), kind="stable")[len(table) // 2])
    shard = next(shard for shard in study.shards if table.index[row] in shard.table.index)
    return Draft(_example, [study.corpus, row, found_speech(shard, Voice(settings=study.settings))])


def _example(corpus: Corpus, row: int, speech_file: Path) -> Table:
    from vocalsift.dsp.framing import frame_times, hop_length

    utterance = corpus.table.iloc[row]
    speech = SpeechStore([speech_file], corpus.rate).utterance(utterance["id"])
    voicing, hop = speech.voicing, hop_length(corpus.rate)
    n_frames = min(len(voicing.kept), MOST_FRAMES)
    middles = speech.signal[hop : hop * (n_frames + 1)].reshape(n_frames, hop)
    contours = {
        "time": frame_times(np.arange(n_frames) + speech.first_frame),
        "lowest_sample": middles.min(axis=1),
        "highest_sample": middles.max(axis=1),
        "decibels": voicing.decibels[:n_frames],
        "f0": np.where(voicing.voiced, voicing.f0, np.nan)[:n_frames],
        "kept": (voicing.kept | voicing.creaky)[:n_frames].astype(int),
    }
    title = f"{title_of(utterance)}, with the {corpus.target} {utterance[corpus.target]}"
    return Table(title, pd.DataFrame(contours), decimals=4)


def part_columns(corpus: Corpus) -> list[str]:
    """Return the columns that say which part of its file a row is, where any row is less than a whole file."""
    table = corpus.table
    times = ["start", "end"] if (table["start"] > 0).any() or table["end"].notna().any() else []
    return [*times, *table.columns.intersection(["channel"])]


def title_of(utterance: Any) -> str:
    """Return an utterance's file, and the part of it if it is not used whole."""
    return listing.title(
        utterance["file"], np.nan_to_num(utterance["start"]), utterance["end"], utterance.get("channel")
    )


TABLES = {
    "corpus": TableDefinition(lambda study: Draft(by_speaker, [study.corpus]), always),
    "skipped": TableDefinition(lambda study: Draft(_skipped, [study.corpus]), always),
    "folds": TableDefinition(folds),
    "example": TableDefinition(_plan_example, always),
}
