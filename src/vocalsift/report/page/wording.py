"""Numbers and lists as the page writes them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from vocalsift.evaluation.targets import Target

MISSING = "–"


def series(items: Iterable[str], last: str = "and") -> str:
    """Return "a, b and c"."""
    *first, final = items
    return f"{', '.join(first)} {last} {final}" if first else final


def number(value: Any, decimals: int = 1) -> str:
    return MISSING if pd.isna(value) else f"{value:z.{decimals}f}".replace("-", "−")


def change(value: float, unit: str) -> str:
    """Return a signed difference to about two digits. One of percentages is in points."""
    decimals = 0 if abs(value) >= 10 else 1 if abs(value) >= 1 else 2
    return f"{value:+.{decimals}f} {'points' if unit == '%' else unit}".replace("-", "−")


def p_value(value: Any) -> str:
    return "<0.001" if pd.notna(value) and value < 0.001 else number(value, 3)


@dataclass(frozen=True)
class Scale:
    """How the target's headline metric is written: UAR in percent to one decimal, and CCC to two."""

    target: Target

    @property
    def name(self) -> str:
        return self.target.headline_title

    def __call__(self, value: Any) -> str:
        return number(value, self.target.decimals - 1)

    def score(self, value: float) -> str:
        return f"{self(value)}% UAR" if self.target.names else f"a CCC of {self(value)}"

    def gap(self, value: float) -> str:
        return f"{self(value)} points" if self.target.names else self(value)

    def span(self, low: Any, high: Any) -> str:
        return MISSING if pd.isna(low) else f"{self(low)} to {self(high)}"

    def interval(self, row: pd.Series) -> str:
        return self.span(row[f"{self.target.headline}_low"], row[f"{self.target.headline}_high"])
