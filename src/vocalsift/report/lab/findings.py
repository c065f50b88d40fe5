"""The results of tests as sentences, for the terminal and the page. Each function takes rows of a table, in words."""

from typing import Any

import pandas as pd

from vocalsift.report.wording import MISSING, capitalised, change, number, p_value, span


def statistics(row: Any, **effect_size: float) -> str:
    """Return a test as a paper reports it, as in "t(11) = 3.20, adjusted p = 0.017, dz = 0.92"."""
    if pd.isna(row.p_adjusted):
        return "too few participants for a test"
    freedom = number(row.df, 0 if float(row.df).is_integer() else 1)
    parts = {f"t({freedom})": number(row.t, 2), "adjusted p": p_value(row.p_adjusted)}
    parts |= {name: number(size, 2) for name, size in effect_size.items()}
    return ", ".join(f"{name} = {value}" for name, value in parts.items() if value != MISSING).replace("= <", "< ")


def change_lines(effects: pd.DataFrame) -> list[str]:
    return ["Mean changes within speakers, with 95% confidence intervals:"] + [
        f"{capitalised(row.measure)} in {row.label}, against {row.reference}: "
        f"{_change(row)}, {statistics(row, dz=row.dz)}, n = {row.speakers}"
        for row in _by_measure(effects)
    ]


def group_lines(group_effects: pd.DataFrame) -> list[str]:
    return ["Differences between groups in that change (Welch's t-test):"] + [
        f"{capitalised(row.measure)} in {row.label}, {row.group} minus {row.versus}: "
        f"{_change(row)}, {statistics(row, g=row.g)}, n = {row.n_group} and {row.n_versus}"
        for row in _by_measure(group_effects)
    ]


def association_lines(associations: pd.DataFrame) -> list[str]:
    lines = ["Correlations of that change with the covariates (Pearson's r):"]
    for row in _by_measure(associations):
        covariate = f"the change in {row.covariate}" if row.against == "change" else row.covariate
        found = f"r = {number(row.r, 2)} ({span(row.low, row.high, 2)}), {statistics(row)}"
        if pd.isna(row.r):
            found = "too few participants with different values for a test"
        lines.append(f"{capitalised(row.measure)} in {row.label}, with {covariate}: {found}, n = {row.n}")
    return lines


def _by_measure(rows: pd.DataFrame) -> list[Any]:
    """Arousal sums the other measures up, so it comes first."""
    return sorted(rows.itertuples(), key=lambda row: row.measure != "arousal")


def _change(row: Any) -> str:
    return "not measured" if pd.isna(row.difference) else change(row.difference, row.low, row.high, row.unit)
