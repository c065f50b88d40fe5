"""A corpus on its way from a reader to the check: one table of text, and what has been found out about it."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from vocalsift.base.files import digest
from vocalsift.corpus.problems import Problem
from vocalsift.corpus.tables.cells import text_table
from vocalsift.corpus.tables.columns import Roles, final_names, find_column, no_such_column, role_of

ROW = "(row)"  # where a table lists the utterance
PROBLEM = "(problem)"  # a Problem or None, which counts only if the settings keep the row
# The columns that every listing has, and what they hold until a reader says more. NaN is the file's start or end.
BLANK = {"file": "", "path": "", "start": np.nan, "end": np.nan, "corpus": "", "take": "", ROW: "", PROBLEM: None}

Mask = Any  # one truth value for each row, in their order


class Skip(NamedTuple):
    file: str
    reason: str  # the same for all that are skipped for one cause
    detail: str = ""
    path: str = ""


@dataclass(eq=False)
class Listing:
    """`table` has a row for each utterance. The steps of reading and checking change a listing in place."""

    table: pd.DataFrame
    format: str
    typed: dict[str, str] = field(default_factory=dict)  # each column's name now, by its name as typed
    sources: list[str] = field(default_factory=list)  # every table, annotation or file of turns that was read
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # The rest is known once the target is settled.
    target: str = "label"  # its column, which holds tidy labels, or numbers as `float` reads them
    numeric: bool = False
    raters: list[str] = field(default_factory=list)  # the columns that hold single listeners' answers
    became: dict[str, str] = field(default_factory=dict)  # each label now, by the label as it was read
    spellings: dict[str, str] = field(default_factory=dict)  # each label as first typed, in that order
    labels: list[str] = field(default_factory=list)  # those that are kept, in the order of the tables
    other_labels: dict[str, int] = field(default_factory=dict)  # how many recordings of each were left out
    formats: dict[str, str] = field(default_factory=dict)  # of each corpus, where it pools several
    companion: "Listing | None" = None  # read with this one, and never pooled with it
    name: str = ""  # of a companion, as its notes call it

    @classmethod
    def of(cls, format: str, rows: Any, **facts: Any) -> Self:
        """Return a listing of `rows`, which have some of the columns of `BLANK`."""
        given = pd.DataFrame(rows, dtype=object).reset_index(drop=True)
        table = pd.DataFrame({name: given.get(name, BLANK[name]) for name in BLANK}, given.index, dtype=object)
        return cls(table.astype({"start": float, "end": float}), format, **facts)

    # What it holds

    @property
    def paths(self) -> list[str]:
        beside = self.companion.paths if self.companion else []
        return list(dict.fromkeys([*self["path"], *beside]))

    @property
    def own_columns(self) -> list[str]:
        return [column for column in self.table if column not in BLANK]

    @property
    def searched(self) -> set[str]:
        """The names of the corpora whose folders were searched for audio."""
        return set(self["corpus"][self[ROW] == ""])

    @property
    def digest(self) -> str:
        facts = vars(self) | {"table": list(self.table), "companion": self.companion and self.companion.digest}
        return digest(repr(facts), [self[column].tolist() for column in self.table])

    @property
    def present(self) -> set[str]:
        """The labels that some row has."""
        return set() if self.numeric else set(self[self.target])

    def as_typed(self, column: str) -> str:
        """Return the name that a column had in the table that gave it last."""
        return {name: typed for typed, name in self.typed.items()}.get(column, column)

    def meant_by(self, name: str, setting: str) -> str:
        """Return the column that a setting means, by its name now or as it was typed."""
        columns = self.own_columns
        as_typed = self.typed.get(find_column(name, self.typed) or "")
        for candidate in (name, as_typed, find_column(name, columns), role_of(name)):
            if candidate in columns:
                return candidate
        raise no_such_column(setting, name, columns)

    def keeping(self, mask: Mask) -> Self:
        """Return a copy with only the rows of `mask`."""
        listing = replace(self, **{name: copy(value) for name, value in vars(self).items()})
        listing.keep(mask)
        return listing

    def __contains__(self, column: object) -> bool:
        return column in self.table

    def __getitem__(self, column: str) -> pd.Series:
        """Return a column, or empty text if there is none."""
        return self.table[column] if column in self else self._for_each_row("")

    def _for_each_row(self, values: Any) -> pd.Series:
        return pd.Series(values, self.table.index, dtype=object)

    # Changes

    def __setitem__(self, column: str, values: Any) -> None:
        """Set a column to one value, or to one for each row."""
        self.table = self.table.copy(deep=False)  # it may be a view of another listing's
        self.table[column] = self._for_each_row(values)

    def add_cells(self, cells: Any, chosen: Roles) -> None:
        """Add a row of `cells` to each row. The columns that play a role get its name."""
        cells = text_table(cells)
        for typed, name in final_names(cells, chosen).items():
            self[name], self.typed[typed] = cells[typed].tolist(), name

    def change(self, column: str, function: Callable[[str], str]) -> None:
        """Replace each cell of a column, if there is one, calling `function` once for each distinct value."""
        if column in self:
            self[column] = list(map(cache(function), self[column].tolist()))

    def keep(self, mask: Mask) -> None:
        self.table = self.table[np.asarray(mask, bool)]

    def skip(self, mask: Mask, reason: Any, detail: Any = "") -> None:
        """Leave out and name the rows of `mask`. The reason and detail hold for all, or are one for each row."""
        mask = np.asarray(mask, bool)
        reasons, details, rows = self._for_each_row(reason)[mask], self._for_each_row(detail)[mask], self.table[mask]
        self.skipped += map(Skip, titles(rows), reasons, details, rows["path"])
        self.keep(~mask)

    def fault(self, mask: Mask, cause: str, remedy: str = "", detail: Any = "") -> None:
        """Give the rows of `mask` a problem, unless they have one."""
        problems = self[PROBLEM].to_numpy(copy=True)
        mask = np.asarray(mask, bool) & pd.isna(problems)
        found = zip(places(self.table[mask]), self._for_each_row(detail)[mask], strict=True)
        problems[mask] = [Problem(cause, f"{place} ({own})" if own else place, remedy) for place, own in found]
        self[PROBLEM] = problems

    def drop_faulty(self, among: Mask = True) -> None:
        """Leave out the rows that have a problem, which then becomes the listing's."""
        is_faulty = self[PROBLEM].notna() & among
        self.problems.extend(self[PROBLEM][is_faulty])
        self.keep(~is_faulty)

    def note(self, *notes: str) -> None:
        self.notes = list(dict.fromkeys([*self.notes, *notes]))

    def warn(self, *warnings: str) -> None:
        self.warnings = list(dict.fromkeys([*self.warnings, *warnings]))


def stacked(parts: Sequence[Listing]) -> Listing:
    """Return the first of `parts`, with the rows and findings of the others added to it."""
    columns = dict.fromkeys(column for part in parts for column in part.table)
    tables = [pd.DataFrame({column: part[column] for column in columns}) for part in parts]
    whole, *others = parts
    whole.table = pd.concat(tables, ignore_index=True)
    for part in others:
        whole.typed |= part.typed
        whole.spellings |= part.spellings
        whole.sources += part.sources
        whole.warnings += part.warnings
        whole.skipped += part.skipped
        whole.problems += part.problems
        whole.note(*part.notes)
    return whole


def title(file: str, start: float, end: float, channel: object = None) -> str:
    """Return a row's file, and the part of it if it is not used whole. An `end` of NaN is that of the file."""
    parts = [f"channel {channel}"] if channel else []
    if not np.isnan(end):
        parts.append(f"{start:g} s to {end:g} s")
    elif start > 0:
        parts.append(f"{start:g} s to the end")
    return f"{file} ({', '.join(parts)})" if parts else file


def titles(table: pd.DataFrame) -> list[str]:
    return list(map(title, table["file"], table["start"].fillna(0), table["end"]))


def places(table: pd.DataFrame) -> list[str]:
    """Return each row's title, after the row of the table that lists it."""
    return [": ".join(filter(None, parts)) for parts in zip(table[ROW], titles(table), strict=True)]
