"""Figures of the searches."""

import numpy as np
from matplotlib.figure import Figure

from vocalsift.report.figures.canvas import COLOURS, GREY, new_figure, plot_series
from vocalsift.report.table import Table

MOST_COMPONENTS = 48


def generations(table: Table) -> Figure:
    figure, axes = new_figure(table.title, height=3.0)
    steps, values = zip(*table.rows, strict=True)
    plot_series(axes, steps, values, 0, marker="" if len(steps) > 50 else "o")
    axes.set(xlabel=table.columns[0].capitalize(), ylabel="Best J1 so far")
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


def stability(table: Table) -> Figure:
    names, _, percents = zip(*table.rows[:MOST_COMPONENTS], strict=True)
    figure, axes = new_figure(f"The {len(names)} components that were chosen most often")
    axes.bar(range(len(names)), percents, color=COLOURS[0])
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7.5)
    axes.set(ylabel=f"Percent of {table.about['n_folds']} folds", ylim=(0, 100), xlim=(-1, len(names)))
    axes.grid(True, axis="y")
    return figure


def diversity(table: Table) -> Figure:
    figure, panels = new_figure(table.title, height=3.2, ncols=2, sharey=True)
    for axes, stage in zip(panels, ("features", "utterances"), strict=True):
        own = [row[1:] for row in table.rows if row[0] == stage]
        generation, fixed, adaptive = np.array(own, dtype=float).reshape(-1, 3).T
        plot_series(axes, generation, adaptive, 0, "Adaptive probabilities", marker="", linewidth=2.5)
        plot_series(axes, generation, fixed, 4, "Fixed probabilities", marker="", linestyle="--")
        axes.set(xlabel="Generation", title=f"Over {stage}")
    panels[0].set(ylabel="Diversity", ylim=(0, None))
    panels[1].legend(loc="lower left")
    return figure
