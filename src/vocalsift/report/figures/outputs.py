"""A system's outputs against the truth: the calibration of its probabilities, or its predicted numbers."""

from vocalsift.report.definitions import of_their_tables
from vocalsift.report.figures.canvas import COLOURS, DOTTED, Figure, new_figure, new_panels, plot_series, short
from vocalsift.report.table import Table

# More dots than this are faint, and go into an SVG as one picture.
MANY_DOTS = 1000


def reliability(table: Table) -> Figure:
    figure, axes = new_figure(table.title, height=4.4)
    axes.plot([0, 100], [0, 100], **DOTTED, label="Perfect calibration")
    for number, (system, bins) in enumerate(table.frame.groupby("system", sort=False)):
        label = f"{short(system)}, ECE {bins['calibration_error'].iloc[0]:.1f}"
        plot_series(axes, bins["confidence"], bins["accuracy"], number, label, linewidth=1.2)
    axes.set(
        xlabel="Probability of the predicted label, %", ylabel="Correct predictions, %", xlim=(0, 102), ylim=(0, 102)
    )
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def scatter(table: Table) -> Figure:
    by_system, target = table.frame.groupby("system", sort=False), short(table.about["target"])
    side = 4.6 if len(by_system) == 1 else 3.2
    figure, panels = new_panels(table.title, f"Given {target}", len(by_system), 3, (side, side))
    numbers = table.frame[["true", "predicted"]].to_numpy()
    ends = [numbers.min(), numbers.max()]
    for axes, (system, rows) in zip(panels, by_system, strict=True):
        are_many = len(rows) > MANY_DOTS
        dots = {"alpha": 0.15 if are_many else 0.45, "rasterized": are_many, "markeredgewidth": 0}
        axes.plot(rows["true"], rows["predicted"], "o", color=COLOURS[0], **dots)
        axes.plot(ends, ends, **DOTTED)
        axes.set(title=short(system), ylabel=f"Predicted {target}")
        axes.grid(True)
    return figure


FIGURES = of_their_tables(reliability, scatter)
