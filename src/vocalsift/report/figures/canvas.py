"""The look that all figures share, and their rendering. matplotlib is imported only when one is drawn."""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

from vocalsift.report.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
else:
    Axes = Figure = Any

# Okabe and Ito's palette, which the common colour deficiencies can tell apart. Markers differ as well.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
MARKERS = "os^DvP*X"
GREY = "#666666"
DOTTED: dict[str, Any] = {"color": GREY, "linestyle": ":"}  # for chance level and other lines of reference
USUAL_FONT = "DejaVu Sans"
STYLE: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": [USUAL_FONT],
    "font.size": 9.5,
    "text.parse_math": False,  # a label such as $x_1$ stays text
    "svg.fonttype": "none",
    "svg.hashsalt": "vocalsift",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "axes.titley": 1,  # or matplotlib would measure all the ticks again to place each title
    "lines.markersize": 4,
    "legend.fontsize": 8.5,
    "figure.labelsize": "medium",
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "figure.dpi": 180,
    "savefig.dpi": "figure",
}
NO_FONT = "Boxes stand for characters that no installed font has. The SVG of this figure keeps them as text."
# Compressing a PNG harder takes as long as drawing it.
_SAVING: dict[str, dict[str, Any]] = {"png": {"pil_kwargs": {"compress_level": 1}}, "svg": {"metadata": {"Date": None}}}


def _titled(title: str, width: float, height: float) -> Figure:
    from matplotlib.figure import Figure

    figure = Figure((width, height))
    figure.suptitle(textwrap.fill(title, int(width * 11)), fontsize=10.5, fontweight="bold")
    return figure


def new_figure(title: str, width: float = 7.0, height: float = 3.6, **grid: Any) -> tuple[Figure, Any]:
    figure = _titled(title, width, height)
    return figure, figure.subplots(**grid)


def new_panels(
    title: str, xlabel: str, count: int, most_across: int, size: tuple[float, float], beside: float = 0, **grid: Any
) -> tuple[Figure, list[Any]]:
    """Return `count` panels of about `size` inches in even rows, with `beside` inches more for the rows' names."""
    n_rows = ceil(count / most_across)
    n_columns = ceil(count / n_rows)
    figure = _titled(title, max(beside + n_columns * size[0], 6.5), 0.9 + n_rows * size[1])
    body: Any = figure.subfigures()  # the figure's own label below is kept for its caveats
    body.supxlabel(xlabel)
    panels = list(body.subplots(n_rows, n_columns, squeeze=False, **grid).flat)
    for axes in panels[count:]:
        axes.remove()
    return figure, panels[:count]


def short(name: object, most: int = 24) -> str:
    text = str(name)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def look(number: int) -> dict[str, Any]:
    """Return the colour and marker of a series. Both repeat in new combinations, so that 64 series differ."""
    rounds, place = divmod(number, len(COLOURS))
    return {"color": COLOURS[place], "marker": MARKERS[(place + rounds) % len(MARKERS)]}


def offset(number: int, count: int, step: float = 0) -> float:
    """Return where a series lies within its row or column, so that `count` of them do not hide each other."""
    return (step or min(0.3, 0.8 / count)) * (number - (count - 1) / 2)


def plot_series(axes: Axes, x: Any, y: Any, number: int, label: str | None = None, **options: Any) -> None:
    axes.plot(x, y, label=label, **look(number) | options)
    axes.grid(True)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Put the names at 0, 1, 2 and so on, from the top down."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def legend_above(axes: Axes, columns: int, **options: Any) -> None:
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=columns, **options)


def rendered(draw: Callable[[], Figure], table: Table, formats: list[str]) -> list[bytes]:
    """Draw a figure with its table's caveats beneath, and return it in each format, without a date."""
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    from vocalsift.report.figures.fonts import fonts_for

    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the figure itself says so
        figure = draw()
        families, missing = fonts_for(figure, USUAL_FONT)
        if families:
            matplotlib.rcParams["font.family"] = [USUAL_FONT, *families, "sans-serif"]
            figure = draw()
        caveats = table.warnings + table.about.get("cautions", [])
        remarks = [*caveats, NO_FONT] if missing else caveats
        footer = figure.supxlabel(_wrapped(remarks, figure), fontsize=8, color=COLOURS[1]) if remarks else None
        # Place everything once. If the figure had a layout engine of its own, saving would draw each format twice.
        FigureCanvasAgg(figure)
        ConstrainedLayoutEngine().execute(figure)
        images = []
        for kind in formats:
            if footer:  # an SVG's text is set in the viewer's fonts
                footer.set_text(_wrapped(caveats if kind == "svg" else remarks, figure))
            image = io.BytesIO()
            figure.savefig(image, format=kind, **_SAVING.get(kind, {}))
            images.append(image.getvalue())
    return images


def _wrapped(remarks: list[str], figure: Figure) -> str:
    return "\n".join(textwrap.fill(remark, int(figure.get_figwidth() * 15)) for remark in remarks)
