"""The diversity of the genetic algorithm's population."""

from vocalsift.report.definitions import of_their_tables
from vocalsift.report.figures.canvas import Figure, new_figure, plot_series
from vocalsift.report.table import Table


def diversity(table: Table) -> Figure:
    figure, panels = new_figure(table.title, height=3.2, ncols=2, sharey=True)
    for axes, stage in zip(panels, ("features", "utterances"), strict=True):
        rows = table.frame[table.frame["stage"] == stage]
        plot_series(axes, rows["generation"], rows["adaptive"], 0, "Adaptive probabilities", marker="", linewidth=2.5)
        plot_series(axes, rows["generation"], rows["fixed"], 4, "Fixed probabilities", marker="", linestyle="--")
        axes.set(xlabel="Generation", title=f"Over {stage}")
    panels[0].set(ylabel="Diversity", ylim=(0, None))
    panels[1].legend(loc="lower left")
    return figure


FIGURES = of_their_tables(diversity)
