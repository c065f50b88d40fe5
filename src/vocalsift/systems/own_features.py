"""A user's own features: a table with a row for each utterance."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal, counted
from vocalsift.base.files import digest, file_digest
from vocalsift.corpus.matching import matching_rows
from vocalsift.corpus.problems import examples
from vocalsift.corpus.table import COLUMNS, Corpus
from vocalsift.corpus.tables.cells import read_sheet
from vocalsift.corpus.tables.columns import key, role_of
from vocalsift.corpus.vocabulary import is_missing
from vocalsift.settings.part import Part
from vocalsift.systems.giveaways import coding_labels, counts_rows, repeating


@dataclass(frozen=True, eq=False)
class OwnFeatures(Part):
    """Its `file` column names recordings by any end of their path, and `start` tells segments of one apart.

    Row numbers and the columns that the corpus has too, such as its labels or ratings, are never features.
    """

    has_frames = False
    source: Path | pd.DataFrame

    @property
    def name(self) -> str:
        return "the table of features" if isinstance(self.source, pd.DataFrame) else str(self.source)

    @cached_property
    def identity(self) -> object:
        if isinstance(self.source, pd.DataFrame):
            return digest(list(map(str, self.source.columns)), pd.util.hash_pandas_object(self.source).tolist())
        if not self.source.is_file():
            raise Refusal(f"The table of features {self.source} does not exist.")
        return file_digest(self.source)

    def vectors(self, corpus: Corpus) -> FloatArray:
        """Return a row for each of the corpus's."""
        cells = self._cells()
        rows = self._rows_of(cells, corpus)
        of_the_corpus = {key(column) for column in (*COLUMNS, "label", "channel", *corpus.table)}
        candidates = [column for column in cells if not {key(column), role_of(column)} & of_the_corpus]
        numbers = {column: self._numbers(cells[column]) for column in candidates}
        features = pd.DataFrame({column: values[rows] for column, values in numbers.items() if not counts_rows(values)})
        if not features.columns.empty:
            self._refuse_the_target(features, corpus)
            own_numbers = corpus.table[["speaker", "text", *corpus.own_columns]].apply(_typed_numbers)
            features = features.drop(columns=repeating(features, own_numbers.dropna(axis=1, how="all")))
        if features.columns.empty:
            raise Refusal(f"{self.name} has no columns beside row numbers and those of the corpus.")
        said = f"{self.name} gives {counted(features.shape[1], 'feature')}: {examples(list(features))}."
        if unused := [column for column in cells if column not in (*features, "file", "start", "end")]:
            said += f" Row numbers and the corpus's own columns are left out: {', '.join(unused)}."
        logging.getLogger("vocalsift").warning(said)
        return features.to_numpy()

    def _refuse_the_target(self, features: pd.DataFrame, corpus: Corpus) -> None:
        target = corpus.table[[corpus.target]]
        found = coding_labels(features, target.to_numpy()[:, 0]) if corpus.labels else repeating(features, target)
        if found:
            raise Refusal(
                f"{self.name} repeats the target, {corpus.target}, in {examples(found)}, which would give the "
                "answers away. Delete that from the table."
            )

    def _cells(self) -> pd.DataFrame:
        if isinstance(self.source, pd.DataFrame):
            cells = self.source.reset_index() if "file" in self.source.index.names else self.source
        else:
            cells = read_sheet(self.source).sound_cells()
        cells = cells.rename(columns=lambda column: str(column).strip().lower())
        if "file" not in cells:
            raise Refusal(f"{self.name} needs a column named file, but has {examples(list(cells))}.")
        if cells.columns.has_duplicates:
            raise Refusal(f"{self.name} has the column {cells.columns[cells.columns.duplicated()][0]} twice.")
        return cells

    def _rows_of(self, cells: pd.DataFrame, corpus: Corpus) -> list[int]:
        named = pd.DataFrame({"file": cells["file"].astype(str).str.strip().str.removeprefix("'").to_numpy()})
        if "start" in cells:
            named["start"] = _seconds(cells["start"])
        if "channel" in cells:
            named["channel"] = _typed_numbers(cells["channel"]).to_numpy()
        matches = matching_rows(corpus.table, named, loose=True)
        rows = [found[0] for found in matches if found]
        problems = [file for file, found in zip(corpus.table["file"], matches, strict=True) if len(found) != 1]
        if not problems and len(set(rows)) < len(rows):
            problems = corpus.table["file"][pd.Series(rows).duplicated(keep=False).to_numpy()].tolist()
        if problems:
            raise Refusal(
                f"{self.name} does not have one row each for {counted(len(problems), 'utterance')}: "
                f"{examples(problems)}. Name each file as the corpus does, and give segments their start."
            )
        return rows

    def _numbers(self, column: pd.Series) -> FloatArray:
        if not pd.api.types.is_numeric_dtype(column):
            text = column.fillna("").astype(str).str.strip()
            if not text.str.contains(r"\.\d").any():
                text = text.str.replace(",", ".")
            column = pd.to_numeric(text, errors="coerce")
            if words := [word for word in text[column.isna()].unique() if not is_missing(word)]:
                raise Refusal(f"{self.name}: the column {column.name} should hold numbers, not {examples(words)}.")
        numbers = column.to_numpy(np.float64, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)


def _typed_numbers(column: pd.Series) -> pd.Series:
    """Read what numbers a column of text holds, with a decimal point or comma. The rest becomes NaN."""
    return pd.to_numeric(column.astype(str).str.replace(",", "."), errors="coerce")


def _seconds(column: pd.Series) -> FloatArray:
    """Read seconds, or the timedeltas that openSMILE writes."""
    seconds = _typed_numbers(column)
    timedeltas = pd.to_timedelta(column.astype(str).where(seconds.isna()), errors="coerce")
    return seconds.fillna(timedeltas.dt.total_seconds()).fillna(0).to_numpy()
