"""Grids of rates, with the number written in each cell."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from vocalsift.report.figures.canvas import new_figure, short
from vocalsift.report.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_WRITTEN_CELLS = 900


def _heat_map(axes: Axes, percents: Any, texts: list[list[str]], rows: list[str], columns: list[str]) -> None:
    axes.pcolormesh(percents, cmap="Blues", vmin=0, vmax=100, edgecolors="white", linewidth=0.5)
    for (row, column), percent in np.ndenumerate(percents) if np.size(percents) <= MOST_WRITTEN_CELLS else []:
        colour = "white" if percent > 62 else "black"
        axes.text(
            column + 0.5,
            row + 0.5,
            texts[row][column],
            ha="center",
            va="center",
            fontsize=8.5,
            color=colour,
            in_layout=False,
        )
    axes.set_xticks(np.arange(len(columns)) + 0.5, map(short, columns), rotation=30, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(rows)) + 0.5, map(short, rows))
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def confusion(table: Table, system: str) -> Figure:
    records = [record for record in table.records if record["system"] == system]
    labels = list(dict.fromkeys(record["true"] for record in records))
    grid = [records[start : start + len(labels)] for start in range(0, len(records), len(labels))]
    side = min(2.0 + 0.45 * len(labels), 20)
    figure, axes = new_figure(f"{system}: {table.about['splits'][records[0]['split']]}", side + 0.4, side)
    texts = [[f"{cell['count']}\n{cell['percent']:.0f}%" if cell["count"] else "0" for cell in row] for row in grid]
    _heat_map(axes, np.array([[cell["percent"] for cell in row] for row in grid]), texts, labels, labels)
    axes.set(xlabel="Predicted", ylabel="True")
    return figure


def speaker_recall(table: Table) -> Figure:
    rates = {(record["speaker"], record["system"]): record["uar"] for record in table.records}
    speakers, systems = (list(dict.fromkeys(key[axis] for key in rates)) for axis in (0, 1))
    percents = np.array([[rates.get((speaker, system), np.nan) for system in systems] for speaker in speakers])
    figure, axes = new_figure("UAR by speaker, %", height=min(1.6 + 0.24 * len(speakers), 40))
    _heat_map(axes, percents, [[f"{rate:.0f}" for rate in row] for row in percents], speakers, systems)
    axes.set(ylabel="Speaker")
    return figure
