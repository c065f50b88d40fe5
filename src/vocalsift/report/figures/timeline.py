"""A timeline as a picture: one row per label."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from vocalsift.report.figures.canvas import COLOURS, GREY, new_figure, rendered, short
from vocalsift.report.table import Table
from vocalsift.report.textgrid import intervals
from vocalsift.systems.timeline import SILENCE, Segment

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def timeline_image(segments: list[Segment], labels: list[str], title: str, caveats: list[str], kind: str) -> bytes:
    def draw() -> Figure:
        names, stretches = [*labels, SILENCE], intervals(segments)
        figure, axes = new_figure(title, 9, 1.3 + 0.45 * len(names))
        centres = [(segment.start + segment.end) / 2 for segment in segments]
        for row, name in enumerate(names):
            colour = GREY if name == SILENCE else COLOURS[row % 6]
            spans = [(start, end - start) for start, end, label in stretches if label == name]
            axes.broken_barh(spans, (row - 0.42, 0.84), color=colour, alpha=0.25, linewidth=0)
            chances = np.array([segment.probabilities.get(name, np.nan) for segment in segments])
            axes.plot(
                centres,
                row + 0.42 - 0.84 * chances,
                color=colour,
                marker="." if len(segments) < 200 else "",
                linewidth=1,
            )
        axes.set(
            yticks=range(len(names)),
            yticklabels=map(short, names),
            ylim=(len(names) - 0.5, -0.5),
            xlim=(0, segments[-1].end),
        )
        axes.set_xlabel(
            "Seconds. Shading marks the winning label, and each line is its label's probability from 0 to 1"
        )
        return figure

    return rendered(draw, Table(title, [], [], caveats=caveats), [kind])[0]
