"""A checked corpus: one row for each usable utterance, and what is known of the whole."""

import json
import os
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from vocalsift.base.arrays import BoolArray
from vocalsift.base.files import atomic, digest

# The columns that every corpus has, beside its target and its own. Text is "" where it is unknown.
COLUMNS = (
    "file",  # as results show it
    "start",  # seconds, or NaN for the whole file
    "end",
    "corpus",  # its name among several
    "speaker",
    "text",
    "take",  # the repetition, where it makes a replica of its own
    "id",  # a digest of the samples, under which features are stored
    "origin",  # shared by the utterances that share audio, which no split may separate
    "path",
    "signature",  # of the file, when it was checked
    "seconds",
    "fingerprint",  # bytes by which a copy of it is recognised
)
# A table may also have a `channel`, counted from 1, and this column: the starts and ends of the row's turns, as JSON.
TURNS = "kept_turns"
ANYONE = "(all)"  # the speaker of a corpus that names none, among others that do


@dataclass(eq=False)
class Corpus:
    """`table[target]` holds floats if the target is a number, and then there are no `labels`."""

    table: pd.DataFrame = field(repr=False)
    name: str
    format: str
    target: str
    labels: list[str]
    neutral: str | None
    rate: int  # of the analysis
    band: int | None  # Hz at which every file is low-pass filtered, where their sources differ
    peaks: dict[str, float | None]  # for each value of the column `corpus`, what its files are normalised to
    synthetic: bool = False
    formats: dict[str, str] = field(default_factory=dict)  # of each corpus, where it pools several
    # Each label as it was first typed, in the order of corpus.labels or else of the sheet.
    spellings: dict[str, str] = field(default_factory=dict)
    raters: list[str] = field(default_factory=list)
    other_labels: dict[str, int] = field(default_factory=dict)  # how many recordings of each were left out
    skips: list[tuple[str, str, str]] = field(default_factory=list, repr=False)  # file, kind of reason, and detail
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    companion: "Corpus | None" = field(default=None, repr=False)  # read with this one, and never pooled with it

    @property
    def own_columns(self) -> list[str]:
        """The corpus's other columns, which hold text as it was typed."""
        return [column for column in self.table if column not in (*COLUMNS, TURNS, self.target)]

    @property
    def names(self) -> list[str]:
        """Those of the corpora that it pools, if there are several."""
        return list(self.peaks) if len(self.peaks) > 1 else []

    @property
    def skipped(self) -> list[tuple[str, str]]:
        """Each file that was skipped, and why."""
        return [(file, f"{reason}: {detail}" if detail else reason) for file, reason, detail in self.skips]

    @cached_property
    def speakers(self) -> list[str]:
        return sorted(set(self.table["speaker"]) - {""})

    @cached_property
    def texts(self) -> list[str]:
        return sorted(set(self.table["text"]) - {""})

    @property
    def minutes(self) -> float:
        return float(self.table["seconds"].sum() / 60)

    @property
    def facts(self) -> dict[str, object]:
        """Everything but the tables, as plain values."""
        return {own.name: getattr(self, own.name) for own in fields(self) if own.name not in ("table", "companion")}

    @cached_property
    def digest(self) -> str:
        """A digest of every utterance's samples, target, speaker and text, in order, but not of the file names."""
        columns = ["id", "origin", self.target, "corpus", "speaker", "text", "take"]
        companion = self.companion and self.companion.digest
        return digest(self.labels, [self.table[column].tolist() for column in columns], companion)

    @cached_property
    def identity(self) -> str:
        """A digest of everything that a result can show about the corpus, without its files' locations or dates."""
        shown = self.table.drop(columns=["path", "signature", "fingerprint"])
        return digest(self.facts, self.digest, list(shown), pd.util.hash_pandas_object(shown, index=False).tolist())

    def speakers_by_format(self, rows: BoolArray) -> dict[str, list[str]]:
        """Return the speakers of some rows, without the names of their corpora."""
        found: dict[str, set[str]] = {}
        for corpus, speaker in self.table.loc[rows, ["corpus", "speaker"]].drop_duplicates().to_numpy():
            name = speaker.partition("/")[2] if corpus else speaker
            found.setdefault(self.formats.get(corpus, self.format), set()).update({name} - {"", ANYONE})
        return {format: sorted(names) for format, names in found.items()}

    def provenance(self) -> dict[str, object]:
        """What a result records of the corpus that it came from."""
        return {
            "name": self.name,
            "format": self.format,
            "digest": self.digest,
            "synthetic": self.synthetic,
            "rate": self.rate,
            "band": self.band,
            "n_utterances": len(self.table),
            "n_speakers": len(self.speakers),
        }

    def save(self, path: Path) -> None:
        """Write one file, in which the rows of a companion follow the corpus's own."""
        corpora = [self, self.companion] if self.companion else [self]
        stored = pd.concat([corpus.table for corpus in corpora], ignore_index=True)
        stored["path"] = list(map(os.fsencode, stored["path"]))  # a path need not be UTF-8, as text in parquet must
        stored.attrs = {"corpora": json.dumps([(len(corpus.table), corpus.facts) for corpus in corpora])}
        with atomic(path) as temporary:
            stored.to_parquet(temporary)

    @classmethod
    def load(cls, path: Path) -> Self:
        table = pd.read_parquet(path, use_threads=False)
        (n_rows, facts), *beside = json.loads(table.attrs.pop("corpora"))
        table["path"] = pd.Series(list(map(os.fsdecode, table["path"])), dtype=object)
        companion = cls(table[n_rows:].reset_index(drop=True), **beside[0][1]) if beside else None
        return cls(table[:n_rows].copy(), **facts, companion=companion)
