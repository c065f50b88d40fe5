"""Draw contour.png, which shows how a made-up pitch contour is divided."""

from pathlib import Path

import numpy as np
import pandas as pd

from vocalsift.features.utterance.contours import FALLING, FLAT, PLATEAU, RISING, contour_parts
from vocalsift.report.figures.canvas import new_figure, plot_series, rendered
from vocalsift.report.table import Table


def draw():
    frames = np.r_[0:72, 82:120]
    semitones = np.interp(frames, [0, 10, 20, 32, 48, 62, 72, 82, 98, 120], [0, 3, 3.2, 8, 8.3, 1, 0.8, 2, 6, -1])
    contour = np.full(120, np.nan)
    contour[frames] = semitones
    kinds = contour_parts(contour, smoothing=5, threshold=10)[0][frames]
    figure, axes = new_figure("The parts of a pitch contour with two voiced runs", height=2.8)
    parts = [(RISING, 0, "Rising"), (PLATEAU, 1, "Plateau at a maximum"), (FALLING, 2, "Falling"), (FLAT, 7, "None")]
    for kind, colour, name in parts:
        inside = kinds == kind
        plot_series(axes, frames[inside] / 100, 120 * 2 ** (semitones[inside] / 12), colour, name, linestyle="")
    axes.set(xlabel="Seconds", ylabel="F0, Hz")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
    return figure


Path(__file__).with_name("contour.png").write_bytes(rendered(draw, Table("", pd.DataFrame()), ["png"])[0])
