"""The paper's figures, and those of its searches."""

from vocalsift.base.errors import counted
from vocalsift.report.definitions import FigureDefinition, of_their_tables
from vocalsift.report.figures.canvas import (
    COLOURS,
    DOTTED,
    Figure,
    legend_above,
    look,
    name_rows,
    new_figure,
    offset,
    plot_series,
    short,
)
from vocalsift.report.table import Table

MOST_COMPONENTS = 48


def generations(table: Table) -> Figure:
    figure, axes = new_figure(table.title, height=3.0)
    frame, unit = table.frame, table.columns[0]
    plot_series(axes, frame[unit], frame["j1"], 0, marker="" if len(frame) > 50 else "o")
    axes.set(xlabel=unit.capitalize(), ylabel="Best J1 so far")
    return figure


def pairwise(table: Table) -> Figure:
    tested = table.frame[table.frame["n"] > 0]
    pairs, overall = tested["pair"].unique().tolist(), table.about["uar_over_pairs"]
    figure, axes = new_figure(table.title, height=1.7 + 0.55 * (len(pairs) + 1))
    for number, (system, rows) in enumerate(tested.groupby("system", sort=False)):
        shift = offset(number, len(overall))
        places = rows["pair"].map(pairs.index) + shift
        axes.plot(rows["uar"], places, label=system, linestyle="", markersize=5, **look(number))
        spread = overall[system]
        axes.errorbar(spread["mean"], len(pairs) + shift, xerr=spread["deviation"], markersize=5, **look(number))
    for row in range(0, len(pairs) + 1, 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", zorder=0)
    axes.axvline(50, **DOTTED)
    name_rows(axes, [*map(short, pairs), "mean ± deviation"])
    axes.set(xlabel="Unweighted average recall, %; chance is 50", xlim=(min([50, *tested["uar"]]) - 3, 101))
    axes.grid(True, axis="x")
    if overall:
        legend_above(axes, 5, handletextpad=0, columnspacing=0.8)
    return figure


def searches(table: Table) -> Figure:
    figure, axes = new_figure(table.title)
    for number, (method, rows) in enumerate(table.in_words.groupby("method", sort=False)):
        plot_series(axes, rows["m"], rows["j1"], number, method, linewidth=1.1)
    axes.axvline(table.about["m"], **DOTTED, label=f"m = {table.about['m']}")
    axes.set(xlabel="Components, m", ylabel="J1")
    axes.legend(loc="lower right")
    return figure


def uar_by_m(table: Table) -> Figure:
    figure, axes = new_figure(table.title)
    frame = table.frame
    axes.fill_between(
        frame["m"], frame["uar_low"], frame["uar_high"], color=COLOURS[0], alpha=0.15, linewidth=0, label="95% interval"
    )
    plot_series(axes, frame["m"], frame["uar"], 0, "UAR")
    axes.set(xlabel="Components, m", ylabel="Unweighted average recall, %", xticks=frame["m"])
    axes.legend()
    return figure


def stability(table: Table) -> Figure:
    commonest = table.frame.head(MOST_COMPONENTS)
    places = range(len(commonest))
    figure, axes = new_figure(f"{table.title}: the first {len(commonest)}")
    axes.bar(places, commonest["percent"], color=COLOURS[0])
    axes.set_xticks(places, commonest["component"].str.replace("_", " "), rotation=90, fontsize=7.5)
    axes.set(ylabel=f"Percent of {counted(table.about['n_folds'], 'fold')}", ylim=(0, 100), xlim=(-1, len(commonest)))
    axes.grid(True, axis="y")
    return figure


FIGURES = {
    "fig4": FigureDefinition("generations", generations),
    "fig5": FigureDefinition("pairwise_text_dependent", pairwise),
    "fig6": FigureDefinition("pairwise_text_independent", pairwise),
    **of_their_tables(searches, uar_by_m, stability),
}
