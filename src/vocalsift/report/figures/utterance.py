"""One utterance, as the features see it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vocalsift.report.figures.canvas import COLOURS, GREY, new_figure
from vocalsift.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def example(table: Table) -> Figure:
    frames = table.frame.astype(float)
    time = frames["time"]
    figure, (wave, energy, pitch) = new_figure(table.title, height=4.2, nrows=3, sharex=True)
    wave.fill_between(time, frames["lowest_sample"], frames["highest_sample"], color=GREY, linewidth=0)
    energy.plot(time, frames["decibels"], color=GREY)
    pitch.plot(time, frames["f0"], color=COLOURS[1], marker=".", markersize=2.5, linewidth=0.8)
    for axes, name in [(wave, "Waveform"), (energy, "Energy, dB"), (pitch, "F0, Hz")]:
        axes.fill_between(
            time,
            0,
            frames["kept"],
            step="mid",
            transform=axes.get_xaxis_transform(),
            color=COLOURS[5],
            alpha=0.2,
            linewidth=0,
            zorder=0,
        )
        axes.set_ylabel(name)
    pitch.set_xlabel("Seconds. The shaded segments are voiced")
    figure.align_ylabels()
    return figure
