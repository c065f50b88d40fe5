"""Forest plots of what changes in the voice."""

from __future__ import annotations

from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from vocalsift.report.figures.canvas import COLOURS, GREY, name_rows, new_figure, short
from vocalsift.report.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SIGNIFICANT = 0.05
MOST_PANELS_ACROSS = 7
ROW_INCHES = 0.19
# An interval that reaches further than this many standard deviations beyond every dot runs off the axis.
WIDEST = 2
KEY = f"Lines are 95% intervals. A filled dot has an adjusted p-value under {SIGNIFICANT}."


def effects(table: Table) -> Figure:
    return _by_label(table) if "label" in table.frame else _correlations(table)


def _correlations(table: Table) -> Figure:
    frame = table.frame
    figure, axes = new_figure(table.title, height=1.3 + ROW_INCHES * len(frame))
    _forest(axes, frame[["correlation", "low", "high"]], frame["p_adjusted"])
    name_rows(axes, frame["measure"].tolist())
    axes.set(xlim=(-1, 1), xlabel=f"Correlation within speakers\n{KEY}")
    return figure


def _by_label(table: Table) -> Figure:
    """The measures have different units, so each is drawn in its own standard deviations."""
    frame = table.frame
    deviations = frame["sd"].astype(float)
    scaled = frame[["difference", "low", "high"]].astype(float).div(deviations.where(deviations > 0), axis=0)
    reach = 1.05 * np.nanmax([1, np.fmin(scaled.abs().max(axis=None), scaled["difference"].abs().max() + WIDEST)])
    by_label, n_measures = frame.groupby("label", sort=False), frame["measure"].nunique()
    n_rows = ceil(len(by_label) / MOST_PANELS_ACROSS)
    n_columns = ceil(len(by_label) / n_rows)
    figure, panels = new_figure(
        table.title,
        width=max(1.6 + 1.15 * n_columns, 7),
        height=1.0 + n_rows * (0.6 + ROW_INCHES * n_measures),
        nrows=n_rows,
        ncols=n_columns,
        squeeze=False,
    )
    step = int(reach * 0.8) or 1
    for number, (axes, (label, rows)) in enumerate(zip(panels.flat, by_label, strict=False)):
        _forest(axes, scaled.loc[rows.index], rows["p_adjusted"])
        axes.set(xlim=(-reach, reach), xticks=[-step, 0, step], yticks=[], ylim=(n_measures - 0.5, -0.5))
        axes.set_title(short(str(label), 14), fontsize=9.5)
        if number % n_columns == 0:
            name_rows(axes, rows["measure"].tolist())
    panels[-1, (n_columns - 1) // 2].set_xlabel(f"Standard deviations of each measure\n{KEY}")
    for axes in panels.flat[len(by_label) :]:
        axes.remove()
    return figure


def _forest(axes: Axes, estimates: pd.DataFrame, p_adjusted: pd.Series) -> None:
    """`estimates` has three columns: the value, and the ends of its interval."""
    values, lows, highs = estimates.to_numpy(dtype=float).T
    places, holds = np.arange(len(values)), p_adjusted.astype(float).to_numpy() < SIGNIFICANT
    colours = np.where(holds, COLOURS[0], GREY).tolist()
    axes.hlines(places[::2], 0, 1, transform=axes.get_yaxis_transform(), color="#f2f2f2", linewidth=13, zorder=0)
    axes.axvline(0, color=GREY, linewidth=0.7)
    axes.hlines(places, lows, highs, color=colours, linewidth=1.2)
    axes.scatter(values, places, s=18, facecolors=np.where(holds, COLOURS[0], "white"), edgecolors=colours, zorder=3)
    axes.spines["left"].set_visible(False)
