"""Figures that set systems side by side, each as a dot with its interval."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from vocalsift.evaluation.summary import SEEN_SPEAKERS
from vocalsift.report.figures.canvas import GREY, legend_above, look, name_rows, new_figure, short
from vocalsift.report.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

AXIS_TITLES = {"uar": "Unweighted average recall (UAR), %", "ccc": "Concordance correlation (CCC)"}


def plot_estimates(axes: Axes, rows: pd.DataFrame, metric: str, places: Any, number: int = 0, **options: Any) -> None:
    """Draw the column `metric` as dots, on lines from its `_low` to its `_high`."""
    style = look(number)
    lows, highs = rows[f"{metric}_low"].astype(float), rows[f"{metric}_high"].astype(float)
    axes.hlines(places, lows, highs, color=style["color"], linewidth=1.3)
    axes.plot(rows[metric].astype(float), places, linestyle="", markersize=5.5, clip_on=False, **style, **options)


def scale_for(axes: Axes, table: Table, chance: float) -> None:
    """Give the horizontal axis the whole range of the table's metric, and mark chance."""
    metric = table.about["metric"]
    lowest = min(0.0, table.frame[f"{metric}_low"].astype(float).min())
    axes.axvline(chance, color=GREY, linestyle=":", label="Chance")
    axes.set(xlabel=AXIS_TITLES[metric], xlim=(0, 100) if metric == "uar" else (lowest - 0.02, 1))
    axes.grid(True, axis="x")


def _offset(number: int, count: int) -> float:
    """Return where a series lies within its row, so that `count` of them do not hide each other."""
    return min(0.3, 0.8 / count) * (number - (count - 1) / 2)


def summary(table: Table) -> Figure:
    frame, metric = table.frame, table.about["metric"]
    by_protocol = [rows.sort_values(metric, ascending=False) for _, rows in frame.groupby("protocol", sort=False)]
    systems = pd.concat(by_protocol)["system"].unique().tolist()
    title = f"{metric.upper()} with 95% intervals on {table.about['corpus']['name']}"
    figure, axes = new_figure(title, height=1.7 + 0.4 * len(systems))
    for number, rows in enumerate(by_protocol):
        places = rows["system"].map(systems.index) + _offset(number, len(by_protocol))
        plot_estimates(axes, rows, metric, places, number, label=_tested_with(rows, table.about["splits"]))
        if (is_seeded := rows["seeds"] > 1).any():
            spread = (places[is_seeded], rows["seed_low"][is_seeded], rows["seed_high"][is_seeded])
            label = None if number else "Lowest to highest seed"
            axes.hlines(*spread, color="black", alpha=0.25, linewidth=9, label=label, zorder=1)
        margin = {"transform": axes.get_yaxis_transform(), "va": "center", "color": look(number)["color"]}
        for place, value in zip(places, rows[metric].astype(float), strict=True):
            axes.text(1.02, place, f"{value:.{table.decimals - 1}f}", fontsize=8.5, **margin)
    scale_for(axes, table, frame["chance"].iloc[0])
    name_rows(axes, [short(system) for system in systems])
    legend_above(axes, 2)
    return figure


def _tested_with(rows: pd.DataFrame, descriptions: dict[str, str]) -> str:
    splits = rows["split"].unique()
    if len(splits) == 1:
        return descriptions[splits[0]].capitalize()
    are_all_seen = (rows["interval"] == SEEN_SPEAKERS).all()
    return "The papers' splits, speakers seen" if are_all_seen else "The papers' splits"


def robustness(table: Table) -> Figure:
    frame, metric = table.frame, table.about["metric"]
    conditions, by_system = frame["condition"].unique().tolist(), frame.groupby("system", sort=False)
    figure, axes = new_figure(table.title, height=1.6 + len(conditions) * (0.18 + 0.1 * len(by_system)))
    for number, (system, rows) in enumerate(by_system):
        places = rows["condition"].map(conditions.index) + _offset(number, len(by_system))
        is_seen = rows["kind_in_training"] == "yes"
        plot_estimates(axes, rows[is_seen], metric, places[is_seen], number, label=short(str(system)))
        plot_estimates(axes, rows[~is_seen], metric, places[~is_seen], number, markerfacecolor="white")
    axes.plot([], [], "o", color=GREY, markerfacecolor="white", label="Hollow: a kind that training never saw")
    scale_for(axes, table, table.about["chance"])
    name_rows(axes, conditions)
    legend_above(axes, 3)
    return figure
