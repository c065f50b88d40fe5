"""The diversity of the genetic algorithm's population."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from vocalsift.report.figures.canvas import new_figure, plot_series
from vocalsift.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
