"""A table, with what must be said wherever it appears."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from vocalsift.base.caveats import Caveat


@dataclass
class Table:
    title: str
    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    about: dict[str, Any] = field(default_factory=dict)  # overall rates and provenance, for its JSON
    caveats: list[Caveat] = field(default_factory=list)
    decimals: int = 2
    # For each row, the settings that change what its numbers mean. They go into the CSV, which is often copied alone.
    procedures: list[str] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        return [caveat.value for caveat in self.caveats]

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    @cached_property
    def rows(self) -> list[list[Any]]:
        """The cells as plain values, with None for a missing one."""
        return self.frame.astype(object).to_numpy(na_value=None).tolist()

    @property
    def in_words(self) -> pd.DataFrame:
        """The frame with plain words for the names of splits, conditions or measures, which `about` has by column."""
        words = {column: titles for column, titles in self.about.get("words", {}).items() if column in self.frame}
        return self.frame.assign(**{column: self.frame[column].map(titles) for column, titles in words.items()})

    @cached_property
    def texts(self) -> list[list[str]]:
        """The header and the rows as text."""
        return [list(map(self._text, row)) for row in [self.columns, *self.rows]]

    def _text(self, cell: object) -> str:
        if cell is None:
            return ""
        return f"{cell:.{self.decimals}f}" if isinstance(cell, float) else str(cell)
