"""The look that all figures share, and their rendering. matplotlib is imported only when one is drawn."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from vocalsift.report.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which the common colour deficiencies can tell apart. Markers differ as well.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
MARKERS = "os^DvP*X"
GREY = "#666666"
STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.parse_math": False,  # a label such as $x_1$ stays text
    "svg.fonttype": "none",
    "svg.hashsalt": "vocalsift",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "savefig.dpi": 180,
}
_WIDE_FONTS = (
    "Noto Sans CJK JP",
    "Arial Unicode MS",
    "Noto Sans Devanagari",
    "Noto Sans Bengali",
    "Noto Sans Thai",
)


def new_figure(title: str, width: float = 7.0, height: float = 3.6, **grid: Any) -> tuple[Figure, Any]:
    from matplotlib.figure import Figure

    figure = Figure((width, height), layout="constrained")
    figure.suptitle(textwrap.fill(title, int(width * 11)), fontsize=10.5, fontweight="bold")
    return figure, figure.subplots(**grid)


def short(text: str) -> str:
    return text if len(text) <= 24 else f"{text[:23]}…"


def plot_series(axes: Axes, x: Any, y: Any, number: int, label: str | None = None, **options: Any) -> None:
    axes.plot(x, y, color=COLOURS[number], label=label, **{"marker": MARKERS[number], "markersize": 4, **options})
    axes.grid(True)


def rendered(draw: Callable[[], Figure], table: Table, formats: list[str]) -> list[bytes]:
    """Draw a figure with its table's caveats beneath, and return it in each format, without a date."""
    import matplotlib
    from matplotlib import font_manager

    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed), "sans-serif"]
    images = []
    with matplotlib.rc_context(STYLE | {"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG keeps the text, for the viewer's fonts
        figure = draw()
        if table.caveats:
            lines = [textwrap.fill(warning, int(figure.get_figwidth() * 15)) for warning in table.warnings]
            figure.supxlabel("\n".join(lines), fontsize=8, color=COLOURS[1])
        for kind in formats:
            image = io.BytesIO()
            figure.savefig(image, format=kind, metadata={"Date": None} if kind == "svg" else None)
            figure.set_layout_engine("none")  # the first pass has placed everything
            images.append(image.getvalue())
    return images
