"""Figures of the speech itself: what changes in the voice, and one utterance."""

import numpy as np
import pandas as pd

from vocalsift.report.definitions import of_their_tables
from vocalsift.report.figures.canvas import COLOURS, GREY, Axes, Figure, name_rows, new_figure, new_panels, short
from vocalsift.report.table import Table
from vocalsift.report.wording import SIGNIFICANT

ROW_INCHES = 0.19
# An interval that reaches further than this many standard deviations beyond every dot runs off the axis.
WIDEST = 2
KEY = f"Lines are 95% confidence intervals. A filled dot has a Holm-adjusted p under {SIGNIFICANT}."


def effects(table: Table) -> Figure:
    frame = table.in_words
    if "label" in frame:
        return _differences(table.title, frame)
    figure, axes = new_figure(table.title, height=1.3 + ROW_INCHES * len(frame))
    _forest(axes, frame[["correlation", "low", "high"]], frame["p_adjusted"])
    name_rows(axes, frame["measure"].tolist())
    axes.set(xlim=(-1, 1), xlabel=f"Correlation within speakers\n{KEY}")
    return figure


def _differences(title: str, frame: pd.DataFrame) -> Figure:
    """The measures have different units, so each is drawn in its own standard deviations."""
    scaled = frame[["difference", "low", "high"]].div(frame["sd"].where(frame["sd"] > 0), axis=0)
    furthest_end, furthest_dot = scaled.abs().max(axis=None), scaled["difference"].abs().max()
    reach = 1.05 * np.nanmax([1, np.fmin(furthest_end, furthest_dot + WIDEST)])
    xlabel = f"Standard deviations of each measure\n{KEY}"
    by_label, measures = frame.groupby("label", sort=False), frame["measure"].unique().tolist()
    figure, panels = new_panels(title, xlabel, len(by_label), 7, (1.15, 0.6 + ROW_INCHES * len(measures)), beside=1.6)
    step = int(reach * 0.8) or 1
    for axes, (label, rows) in zip(panels, by_label, strict=True):
        _forest(axes, scaled.loc[rows.index], rows["p_adjusted"])
        axes.set(xlim=(-reach, reach), xticks=[-step, 0, step], yticks=[], ylim=(len(measures) - 0.5, -0.5))
        axes.set_title(short(label, 14))
        if axes.get_subplotspec().is_first_col():
            name_rows(axes, measures)
    return figure


def _forest(axes: Axes, estimates: pd.DataFrame, p_adjusted: pd.Series) -> None:
    """`estimates` has three columns: the value, and the ends of its interval."""
    values, lows, highs = estimates.to_numpy(dtype=float).T
    places, holds = np.arange(len(values)), p_adjusted < SIGNIFICANT
    colours = np.where(holds, COLOURS[0], GREY).tolist()
    axes.hlines(places[::2], 0, 1, transform=axes.get_yaxis_transform(), color="#f2f2f2", linewidth=13, zorder=0)
    axes.axvline(0, color=GREY, linewidth=0.7)
    axes.hlines(places, lows, highs, color=colours, linewidth=1.2)
    axes.scatter(values, places, s=18, facecolors=np.where(holds, COLOURS[0], "white"), edgecolors=colours, zorder=3)
    axes.spines["left"].set_visible(False)


def example(table: Table) -> Figure:
    frames, time = table.frame, table.frame["time"]
    figure, (wave, energy, pitch) = new_figure(table.title, height=4.2, nrows=3, sharex=True)
    wave.fill_between(time, frames["lowest_sample"], frames["highest_sample"], color=GREY, linewidth=0)
    energy.plot(time, frames["decibels"], color=GREY)
    pitch.plot(time, frames["f0"], color=COLOURS[1], marker=".", markersize=2.5, linewidth=0.8)
    shade = {"step": "mid", "color": COLOURS[5], "alpha": 0.2, "linewidth": 0, "zorder": 0}
    for axes, name in [(wave, "Waveform"), (energy, "Energy, dB"), (pitch, "Pitch, Hz")]:
        axes.fill_between(time, 0, frames["kept"], transform=axes.get_xaxis_transform(), **shade)
        axes.set_ylabel(name)
    pitch.set_xlabel("Seconds. The shaded segments are voiced")
    figure.align_ylabels()
    return figure


FIGURES = of_their_tables(effects, example)
