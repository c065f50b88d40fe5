"""The paper's figures, and those of its searches."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vocalsift.report.figures.canvas import COLOURS, GREY, MARKERS, new_figure, plot_series, short
from vocalsift.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_COMPONENTS = 48


def generations(table: Table) -> Figure:
    figure, axes = new_figure(table.title, height=3.0)
    steps, values = zip(*table.rows, strict=True)
    plot_series(axes, steps, values, 0, marker="" if len(steps) > 50 else "o")
    axes.set(xlabel=table.columns[0].capitalize(), ylabel="Best J1 so far")
    return figure


def pairwise(table: Table) -> Figure:
    records = [record for record in table.records if record["n"]]
    pairs, overall = list(dict.fromkeys(record["pair"] for record in records)), table.about["uar_over_pairs"]
    figure, axes = new_figure(table.title, height=1.7 + 0.55 * (len(pairs) + 1))
    for number, (system, spread) in enumerate(overall.items()):
        own = [record for record in records if record["system"] == system]
        offset = 0.15 * (number - (len(overall) - 1) / 2)
        places = [pairs.index(record["pair"]) + offset for record in own]
        plot_series(
            axes,
            [record["uar"] for record in own],
            places,
            number,
            system,
            linestyle="",
            markersize=5,
            clip_on=False,
        )
        axes.errorbar(
            spread["mean"],
            len(pairs) + offset,
            xerr=spread["deviation"],
            fmt=MARKERS[number],
            color=COLOURS[number],
            markersize=5,
        )
    for row in range(0, len(pairs) + 1, 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", zorder=0)
    axes.axvline(50, color=GREY, linestyle=":")
    axes.set(
        yticks=range(len(pairs) + 1),
        yticklabels=[*map(short, pairs), "mean ± deviation"],
        ylim=(len(pairs) + 0.5, -0.5),
    )
    axes.set(
        xlabel="Unweighted average recall, %; chance is 50",
        xlim=(min([47, *(record["uar"] - 3 for record in records)]), 101),
    )
    axes.grid(False, axis="y")
    if overall:
        axes.legend(loc="lower center", bbox_to_anchor=(0.45, 1), ncols=5, handletextpad=0, columnspacing=0.8)
    return figure


def searches(table: Table) -> Figure:
    figure, axes = new_figure(table.title)
    for number, method in enumerate(dict.fromkeys(record["method"] for record in table.records)):
        own = [record for record in table.records if record["method"] == method]
        plot_series(
            axes,
            [record["m"] for record in own],
            [record["j1"] for record in own],
            number,
            method,
            linewidth=1.1,
        )
    axes.axvline(table.about["m"], color=GREY, linestyle=":", label=f"m = {table.about['m']}")
    axes.set(xlabel="Components, m", ylabel="J1")
    axes.legend(loc="lower right")
    return figure


def uar_by_m(table: Table) -> Figure:
    figure, axes = new_figure(table.title)
    sizes, values, lows, highs, *_ = zip(*table.rows, strict=True)
    axes.fill_between(sizes, lows, highs, color=COLOURS[0], alpha=0.15, linewidth=0, label="95% interval")
    plot_series(axes, sizes, values, 0, "UAR")
    axes.set(xlabel="Components, m", ylabel="Unweighted average recall, %", xticks=sizes)
    axes.legend()
    return figure


def stability(table: Table) -> Figure:
    names, _, percents = zip(*table.rows[:MOST_COMPONENTS], strict=True)
    figure, axes = new_figure(f"The {len(names)} components that were chosen most often")
    axes.bar(range(len(names)), percents, color=COLOURS[0])
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7.5)
    axes.set(ylabel=f"Percent of {table.about['n_folds']} folds", ylim=(0, 100), xlim=(-1, len(names)))
    axes.grid(True, axis="y")
    return figure
