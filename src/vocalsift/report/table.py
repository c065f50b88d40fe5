"""A table, with what must be said wherever it appears."""

from dataclasses import dataclass, field
from typing import Any

Cell = str | int | float | None


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    about: dict[str, Any] = field(default_factory=dict)  # overall rates and provenance
    caveats: list[str] = field(default_factory=list)  # keys of `CAVEATS`
    decimals: int = 2

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Table":
        own = {name: values.pop(name) for name in ("title", "columns", "rows", "notes", "caveats", "decimals")}
        return cls(**own, about=values)

    @property
    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    @property
    def warnings(self) -> list[str]:
        return [CAVEATS[caveat] for caveat in self.caveats]

    def text(self, cell: Cell) -> str:
        return "" if cell is None else f"{cell:.{self.decimals}f}" if isinstance(cell, float) else str(cell)


CAVEATS = {
    "synthetic": "Synthetic corpus: this says nothing about real speech.",
    "as_published": "as_published: selection saw the test data, so this is optimistic.",
    "standardise_speakers": "standardise_speakers: each speaker is standardised by their own audio, an easier task.",
    "published": "Published figures, quoted and not computed here.",
}


def label_columns(labels: list[str], others: list[str]) -> list[str]:
    """Return `labels` as column names that differ from `others`: a label may well be "n" or "true"."""
    return [f"{label} (label)" if label in others else label for label in labels]
