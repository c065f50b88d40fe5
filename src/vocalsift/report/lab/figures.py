"""A lab study's figures: the primary measures by phase and group, and arousal over time."""

import numpy as np
import pandas as pd

from vocalsift.corpus.table import ANYONE
from vocalsift.measurement.study import OTHER
from vocalsift.report.definitions import of_their_tables
from vocalsift.report.figures.canvas import GREY, Axes, Figure, look, new_panels, offset, short
from vocalsift.report.table import Table

MOST_COURSES = 48
MARGIN = 0.1  # of arousal, above and below the phrases
# The groups of one phase stand this far apart, where phases are 1 apart.
GROUP_SHIFT = 0.08


def means(table: Table) -> Figure:
    frame = table.in_words
    phases = [phase for phase in table.about["words"]["label"].values() if phase in set(frame["label"])]
    groups = [group for group in [*table.about["groups"], ""] if group in set(frame["group"])]
    by_measure = frame.groupby(["measure", "unit"], sort=False)
    xlabel = "Thin lines are participants. Markers are means, with 95% confidence intervals."
    figure, panels = new_panels(table.title, xlabel, len(by_measure), 2, (max(3.6, 0.7 * len(phases)), 3.2))
    for axes, ((measure, unit), rows) in zip(panels, by_measure, strict=True):
        for number, group in enumerate(groups):
            places = np.arange(len(phases)) + offset(number, len(groups), GROUP_SHIFT)
            own = rows[rows["group"] == group]
            _group(axes, own.pivot(index="label", columns="speaker").reindex(phases), places, look(number))
        axes.set_xticks(range(len(phases)), [short(phase, 14) for phase in phases], rotation=20 * (len(phases) > 3))
        axes.set(xlim=(-0.4, len(phases) - 0.6), ylabel=f"{measure}, {unit}" if unit else measure)
    if table.about["groups"]:
        names = [short(group) or "no group" for group in groups]
        figure.legend(panels[0].containers, names, loc="outside right upper")
    return figure


def _group(axes: Axes, by_phase: pd.DataFrame, places: np.ndarray, style: dict) -> None:
    """`by_phase` has a column for each statistic and speaker."""
    mean, high = (by_phase[name, ANYONE].to_numpy(float) for name in ("mean", "high"))
    participants = by_phase["mean"].drop(columns=ANYONE).to_numpy(float)
    axes.plot(places, participants, color=style["color"], alpha=0.3, linewidth=0.7, marker=".", markersize=2)
    axes.errorbar(places, mean, high - mean, **style, markersize=6, linewidth=2, capsize=3, zorder=3)


def course(table: Table) -> Figure:
    """Each speaker has a panel, with a mark for each phrase, and a shaded band and a line for each row."""
    frame, phases = table.in_words, list(table.about["words"]["label"].values())
    frame["seconds"] = frame["end"] - frame["start"]
    by_speaker, title = list(frame.groupby("speaker")), table.title
    if len(by_speaker) > MOST_COURSES:
        title += f", for the first {MOST_COURSES} of {len(by_speaker)} speakers"
        by_speaker = by_speaker[:MOST_COURSES]
    xlabel = "Seconds. A dot is a phrase, and a line is the mean of the participant's phrases in a row of the sheet."
    across, width = (1, 7.0) if len(by_speaker) <= 4 else (2, 4.2)
    figure, panels = new_panels(title, xlabel, len(by_speaker) or 1, across, (width, 1.5))
    # The panels get the same limits, and few ticks. Shared axes would take time with the square of their number.
    limits = frame["arousal"].min() - MARGIN, frame["arousal"].max() + MARGIN
    key = {}
    for axes, (speaker, phrases) in zip(panels, by_speaker, strict=False):
        rows, labels, times, seconds, arousal = (
            phrases[name].to_numpy() for name in ("row", "label", "time", "seconds", "arousal")
        )
        middles, is_own = times + seconds / 2, phrases["voice"].to_numpy() != OTHER
        for row in np.unique(rows):
            in_row, measured = rows == row, (rows == row) & is_own
            phase, ends = labels[in_row][0], [times[in_row].min(), (times + seconds)[in_row].max()]
            colour = look(phases.index(phase))["color"]
            key[phase] = axes.axvspan(*ends, color=colour, alpha=0.18, linewidth=0)
            if measured.any():
                axes.hlines(np.average(arousal[measured], weights=seconds[measured]), *ends, colour, linewidth=2)
        axes.plot(middles[is_own], arousal[is_own], ".", color="#222222")
        if not is_own.all():
            [key[None]] = axes.plot(middles[~is_own], arousal[~is_own], "x", color=GREY, markeredgewidth=0.7)
        axes.set_title(f"Speaker {short(speaker)}", loc="left")
        axes.set_ylim(limits)
        axes.locator_params(nbins=4)
    shown = [name for name in [*phases, None] if name in key]
    names = [short(name) if name else "another voice,\nremoved" for name in shown]
    figure.legend([key[name] for name in shown], names, loc="outside right upper")
    figure.supylabel("Arousal, from calm to agitated")
    return figure


FIGURES = of_their_tables(means, course)
