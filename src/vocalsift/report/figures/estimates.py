"""Figures that set systems, conditions or groups side by side, each as a dot with its interval."""

from typing import Any

import numpy as np
import pandas as pd

from vocalsift.base.errors import counted
from vocalsift.evaluation.summary import SEEN_SPEAKERS
from vocalsift.report.definitions import of_their_tables
from vocalsift.report.figures.canvas import (
    DOTTED,
    GREY,
    Axes,
    Figure,
    legend_above,
    look,
    name_rows,
    new_figure,
    offset,
    plot_series,
    short,
)
from vocalsift.report.figures.heat_maps import heat_map
from vocalsift.report.table import Table

AXIS_TITLES = {"uar": "Unweighted average recall (UAR), %", "ccc": "Concordance correlation (CCC)"}


def _plot_estimates(axes: Axes, rows: pd.DataFrame, metric: str, places: Any, number: int = 0, **options: Any) -> None:
    """Draw the column `metric` as dots, on lines from its `_low` to its `_high`."""
    axes.hlines(places, rows[f"{metric}_low"], rows[f"{metric}_high"], color=look(number)["color"], linewidth=1.3)
    axes.plot(rows[metric], places, linestyle="", markersize=5.5, clip_on=False, **look(number), **options)


def _scale_for(axes: Axes, table: Table) -> None:
    """Give the horizontal axis the whole range of the table's metric, and mark chance."""
    metric = table.about["metric"]
    lowest = min(0.0, table.frame[f"{metric}_low"].min())
    axes.axvline(table.about["chance"], **DOTTED, label="Chance")
    axes.set(xlabel=AXIS_TITLES[metric], xlim=(0, 100) if metric == "uar" else (lowest - 0.02, 1))
    axes.grid(True, axis="x")


def summary(table: Table) -> Figure:
    frame, metric = table.in_words, table.about["metric"]
    by_protocol = [rows.sort_values(metric, ascending=False) for _, rows in frame.groupby("protocol", sort=False)]
    systems = pd.concat(by_protocol)["system"].unique().tolist()
    title = f"{metric.upper()} with 95% confidence intervals on {table.about['corpus']['name']}"
    figure, axes = new_figure(title, height=1.7 + 0.4 * len(systems))
    for number, rows in enumerate(by_protocol):
        places = rows["system"].map(systems.index) + offset(number, len(by_protocol))
        _plot_estimates(axes, rows, metric, places, number, label=_tested_with(rows))
        if (is_seeded := rows["seeds"] > 1).any():
            spread = (places[is_seeded], rows["seed_low"][is_seeded], rows["seed_high"][is_seeded])
            label = None if number else "Range over random seeds"
            axes.hlines(*spread, color="black", alpha=0.25, linewidth=9, label=label, zorder=1)
        margin = {"transform": axes.get_yaxis_transform(), "va": "center", "color": look(number)["color"]}
        for place, value in zip(places, rows[metric], strict=True):
            axes.text(1.02, place, f"{value:.{table.decimals - 1}f}", fontsize=8.5, **margin)
    _scale_for(axes, table)
    name_rows(axes, list(map(short, systems)))
    legend_above(axes, 2)
    return figure


def _tested_with(rows: pd.DataFrame) -> str:
    if rows["split"].nunique() == 1:
        return rows["split"].iloc[0].capitalize()
    return (
        "The papers' splits, speaker-dependent" if (rows["interval"] == SEEN_SPEAKERS).all() else "The papers' splits"
    )


def robustness(table: Table) -> Figure:
    frame, metric = table.in_words, table.about["metric"]
    conditions, by_system = frame["condition"].unique().tolist(), frame.groupby("system", sort=False)
    figure, axes = new_figure(table.title, height=1.6 + len(conditions) * (0.18 + 0.1 * len(by_system)))
    for number, (system, rows) in enumerate(by_system):
        places = rows["condition"].map(conditions.index) + offset(number, len(by_system))
        is_seen = rows["kind_in_training"] == "yes"
        _plot_estimates(axes, rows[is_seen], metric, places[is_seen], number, label=short(system))
        _plot_estimates(axes, rows[~is_seen], metric, places[~is_seen], number, markerfacecolor="white")
    axes.plot([], [], "o", color=GREY, markerfacecolor="white", label="Unlike the data augmentation")
    _scale_for(axes, table)
    name_rows(axes, conditions)
    legend_above(axes, 2)
    return figure


def groups(table: Table) -> Figure:
    """Show the leading system's estimates and, beside them, its recall of each label."""
    system, metric, labels = table.about["leading"], table.about["metric"], table.about["recall_columns"]
    rows = table.frame[table.frame["system"] == system]
    widths = [3.2, max(0.42 * len(labels), 1.4)] if labels else [4.8]
    title, size = f"{system}: {table.title}", (2.2 + sum(widths), 1.6 + 0.42 * len(rows))
    figure, [panels] = new_figure(title, *size, ncols=len(widths), width_ratios=widths, squeeze=False)
    axes = panels[0]
    _plot_estimates(axes, rows, metric, np.arange(len(rows)))
    _scale_for(axes, table)
    axes.set_title("Lines are 95% CIs; the dotted one is chance")
    name_rows(axes, [_group_name(row) for row in rows.itertuples()])
    for first in np.flatnonzero(~rows["column"].duplicated())[1:]:
        axes.axhline(first - 0.5, color=GREY, linewidth=0.6)
    if labels:
        heat_map(panels[1], rows.set_index("value")[labels])
        panels[1].set_yticks([])
        panels[1].set_title("Recall, %")
    return figure


def _group_name(group: Any) -> str:
    size = counted(group.speakers, "speaker") if group.speakers else counted(group.n, "utterance")
    return f"{short(group.column, 14)}: {short(group.value, 18)}\n{size}"


def learning_curve(table: Table) -> Figure:
    metric = table.about["metric"]
    figure, axes = new_figure(table.title)
    for number, (system, rows) in enumerate(table.frame.groupby("system", sort=False)):
        plot_series(axes, rows["speakers"], rows[metric], number, short(system))
        axes.fill_between(
            rows["speakers"],
            rows[f"{metric}_low"],
            rows[f"{metric}_high"],
            color=look(number)["color"],
            alpha=0.12,
            linewidth=0,
        )
    axes.axhline(table.about["chance"], **DOTTED, label="Chance")
    counts = table.frame["speakers"].unique()
    axes.set(xscale="log", xlabel="Training speakers. Bands are 95% confidence intervals.", ylabel=AXIS_TITLES[metric])
    axes.set_xticks(counts, map(str, counts))
    axes.minorticks_off()
    legend_above(axes, 4)
    return figure


def families(table: Table) -> Figure:
    frame, metric = table.frame, table.about["metric"]
    several = frame["system"].nunique() > 1
    figure, (alone, loss) = new_figure(table.title, 7.5, 1.5 + 0.27 * len(frame), ncols=2, sharey=True)
    for number, (_, rows) in enumerate(frame.groupby("system", sort=False)):
        _plot_estimates(alone, rows, "alone", rows.index, number)
        _plot_estimates(loss, rows, "loss", rows.index, number)
        ends = rows.index[0] - 0.5, rows.index[-1] + 0.5
        alone.vlines(rows["all"].iloc[0], *ends, color=look(number)["color"], linestyle="--", linewidth=1)
    alone.axvline(table.about["chance"], **DOTTED)
    alone.set(title="With this family alone", xlabel=f"{metric.upper()}. Dotted: chance. Dashed: all families.")
    loss.axvline(0, color=GREY, linewidth=0.7)
    loss.set(title="Lost without it", xlabel="Lines are 95% confidence intervals.")
    loss.tick_params(axis="y", length=0)
    name_rows(alone, [f"{short(row.system)}: " * several + short(row.family) for row in frame.itertuples()])
    return figure


FIGURES = of_their_tables(summary, robustness, groups, learning_curve, families)
