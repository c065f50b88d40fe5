"""A timeline or phrases as a picture: one row for each label, or a curve for a number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vocalsift.inference.assessment import NO_SPEECH_LABEL
from vocalsift.report.figures.canvas import COLOURS, GREY, Axes, Figure, new_figure, rendered, short
from vocalsift.report.table import Table
from vocalsift.report.textgrid import Track

MOST_MARKED = 200  # segments


def timeline_image(tracks: Sequence[Track], title: str, kind: str) -> bytes:
    """Draw a panel for each track, one under the other."""

    def draw() -> Figure:
        heights = [0.45 * (len(track.model.labels) + 1) if track.model.labels else 1.7 for track in tracks]
        grid = {"nrows": len(tracks), "sharex": True, "squeeze": False, "height_ratios": heights}
        figure, panels = new_figure(title, 9, 0.9 + sum(heights) + 0.4 * len(tracks), **grid)
        for track, axes in zip(tracks, panels[:, 0], strict=True):
            legend = _labels(axes, track) if track.model.labels else _numbers(axes, track)
            axes.set_title(f"{track.name.capitalize()}. {legend}", loc="left")
        axes.set(xlabel="Seconds", xlim=(0, max(track.segments[-1].end for track in tracks)))
        return figure

    return rendered(draw, Table(title, pd.DataFrame(), caveats=tracks[0].model.caveats), [kind])[0]


def _labels(axes: Axes, track: Track) -> str:
    names = [*track.model.labels, NO_SPEECH_LABEL]
    for row, name in enumerate(names):
        colour = GREY if name == NO_SPEECH_LABEL else COLOURS[row % 6]
        axes.broken_barh(_spans(track, name), (row - 0.42, 0.84), color=colour, alpha=0.25, linewidth=0)
        chances = np.array([segment.probabilities.get(name, np.nan) for segment in track.segments])
        _trace(axes, track, row + 0.42 - 0.84 * chances, colour)
    axes.set(yticks=range(len(names)), yticklabels=map(short, names), ylim=(len(names) - 0.5, -0.5))
    return "Shading marks the winning label, and each line is its label's probability from 0 to 1"


def _numbers(axes: Axes, track: Track) -> str:
    across = axes.get_xaxis_transform()
    axes.broken_barh(_spans(track, NO_SPEECH_LABEL), (0, 1), transform=across, color=GREY, alpha=0.2, linewidth=0)
    numbers = [np.nan if segment.label == NO_SPEECH_LABEL else segment.label for segment in track.segments]
    _trace(axes, track, np.array(numbers), COLOURS[0])
    axes.set_ylabel(short(track.model.description.target))
    return "Shading marks what is not speech" if _spans(track, NO_SPEECH_LABEL) else ""


def _spans(track: Track, name: str) -> list[tuple[float, float]]:
    return [(start, end - start) for start, end, label in track.intervals if label == name]


def _trace(axes: Axes, track: Track, values: np.ndarray, colour: str) -> None:
    centres = [(segment.start + segment.end) / 2 for segment in track.segments]
    axes.plot(centres, values, color=colour, marker="." if len(centres) < MOST_MARKED else "", linewidth=1)
