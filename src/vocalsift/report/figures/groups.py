"""One system's result in each group of utterances."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from vocalsift.base.errors import counted
from vocalsift.report.figures.canvas import GREY, name_rows, new_figure, short
from vocalsift.report.figures.comparisons import plot_estimates, scale_for
from vocalsift.report.figures.heat_maps import heat_map
from vocalsift.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def groups(table: Table) -> Figure:
    """Show the leading system's estimates and, beside them, its recall of each label."""
    system, metric, labels = table.about["leading"], table.about["metric"], table.about["recall_columns"]
    rows = table.frame[table.frame["system"] == system]
    widths = [3.2, max(0.42 * len(labels), 1.4)] if labels else [4.8]
    figure, panels = new_figure(
        f"{system}: {table.title}",
        width=2.2 + sum(widths),
        height=1.6 + 0.42 * len(rows),
        ncols=len(widths),
        width_ratios=widths,
        squeeze=False,
    )
    axes = panels[0, 0]
    plot_estimates(axes, rows, metric, np.arange(len(rows)))
    scale_for(axes, table, table.about["chance"])
    axes.set_title("Lines are 95% intervals; the dotted one is chance", fontsize=9)
    name_rows(axes, [_name(row.column, row.value, row.speakers, row.n) for row in rows.itertuples()])
    for first in np.flatnonzero(~rows["column"].duplicated())[1:]:
        axes.axhline(first - 0.5, color=GREY, linewidth=0.6)
    if labels:
        heat_map(panels[0, 1], rows.set_index("value")[labels])
        panels[0, 1].set_yticks([])
        panels[0, 1].set_title("Recall, %", fontsize=9)
    return figure


def _name(column: str, value: str, n_speakers: int, n_utterances: int) -> str:
    size = counted(n_speakers, "speaker") if n_speakers else counted(n_utterances, "utterance")
    return f"{short(column, 14)}: {short(value, 18)}\n{size}"
