"""Grids of rates, with the number written in each cell."""

from math import ceil

import numpy as np
import pandas as pd

from vocalsift.report.definitions import FigureDefinition, of_their_tables
from vocalsift.report.figures.canvas import Axes, Figure, new_figure, new_panels, short
from vocalsift.report.table import Table
from vocalsift.report.wording import number, span

MOST_WRITTEN_CELLS = 900
MOST_NAMED_ROWS = 160
# White text is easier to read from this share of the darkest shade.
DARK = 0.62


def grid_of(cells: pd.DataFrame, rows: str, columns: str, values: str) -> pd.DataFrame:
    """Return `values` by `rows` and `columns`, each in the order in which they first appear."""
    grid = cells.pivot(index=rows, columns=columns, values=values)
    return grid.reindex(index=cells[rows].unique(), columns=cells[columns].unique())


def heat_map(axes: Axes, values: pd.DataFrame, texts: pd.DataFrame | None = None, highest: float = 100) -> None:
    """Shade `values` from 0 to `highest`, and write `texts` or else the values. A missing value stays blank."""
    shares = values.to_numpy(dtype=float) / highest
    written = (values.astype(float).map("{:.0f}".format) if texts is None else texts).to_numpy()
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    if shares.size <= MOST_WRITTEN_CELLS:
        for row, column in np.argwhere(~np.isnan(shares)):
            colour = "white" if shares[row, column] > DARK else "black"
            axes.text(
                column + 0.5,
                row + 0.5,
                written[row, column],
                color=colour,
                fontsize=8.5,
                ha="center",
                va="center",
                in_layout=False,
            )
    n_rows, n_columns = shares.shape
    names = map(short, values.columns)
    axes.set_xticks(np.arange(n_columns) + 0.5, names, rotation=30, ha="right", rotation_mode="anchor")
    named = slice(None, None, ceil(n_rows / MOST_NAMED_ROWS))
    axes.set_yticks(np.arange(n_rows)[named] + 0.5, map(short, values.index[named]))
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def confusion(table: Table, system: str) -> Figure:
    cells = table.in_words[table.frame["system"] == system]
    cells = cells.assign(
        text=[f"{cell['count']}\n{cell['percent']:.0f}%" if cell["count"] else "0" for cell in cells.to_dict("records")]
    )
    side = min(2.0 + 0.45 * cells["true"].nunique(), 20)
    figure, axes = new_figure(f"{system} ({cells['split'].iloc[0]})", side + 0.4, side)
    heat_map(axes, grid_of(cells, "true", "predicted", "percent"), grid_of(cells, "true", "predicted", "text"))
    axes.set(xlabel="Predicted label", ylabel="True label")
    return figure


def speaker_recall(table: Table) -> Figure:
    rates = grid_of(table.frame, "speaker", "system", "uar")
    figure, axes = new_figure(table.title.replace("Recall", "UAR"), height=min(1.6 + 0.24 * len(rates), 40))
    heat_map(axes, rates)
    axes.set(ylabel="Speaker")
    return figure


def cross_corpus(table: Table) -> Figure:
    """Each system has a grid, with a row for each source of training data and a column for each test corpus."""
    metric, frame = table.about["metric"], table.frame
    decimals = table.decimals - 1
    texts = [
        f"{number(value, decimals)}\n{span(low, high, decimals)}"
        for value, low, high in frame[[metric, f"{metric}_low", f"{metric}_high"]].to_numpy()
    ]
    by_system = frame.assign(text=texts).groupby("system", sort=False)
    n_corpora = frame["test"].nunique()
    size = (1.1 + 1.0 * n_corpora, 1.5 + 0.42 * n_corpora)
    figure, panels = new_panels(
        table.title, "Tested on, with 95% confidence intervals", len(by_system), 2 if n_corpora <= 4 else 1, size
    )
    for axes, (system, cells) in zip(panels, by_system, strict=True):
        values, written = (grid_of(cells, "train", "test", name).sort_index(axis=1) for name in (metric, "text"))
        heat_map(axes, values, written, highest=100 if metric == "uar" else 1)
        axes.set(title=system, ylabel="Trained on")
    return figure


FIGURES = {
    "confusion": FigureDefinition("confusions", confusion, per_system=True),
    **of_their_tables(speaker_recall, cross_corpus),
}
