"""Figures of UAR."""

import numpy as np
from matplotlib.figure import Figure

from vocalsift.report.figures.canvas import COLOURS, GREY, MARKERS, new_figure, plot_series, short
from vocalsift.report.table import Table

PROTOCOLS = {"speaker-independent": "Speakers unseen", "paper": "The papers' splits"}


def summary(table: Table) -> Figure:
    records = table.records
    protocols = list(dict.fromkeys(record["protocol"] for record in records))
    ranked = sorted(records, key=lambda record: (protocols.index(record["protocol"]), -record["uar"]))
    systems = list(dict.fromkeys(record["system"] for record in ranked))
    figure, axes = new_figure(
        f"UAR with 95% intervals on {table.about['corpus']['name']}", height=1.6 + 0.4 * len(systems)
    )
    for number, protocol in enumerate(protocols):
        own = [record for record in records if record["protocol"] == protocol]
        places = [systems.index(record["system"]) + 0.3 * (number - (len(protocols) - 1) / 2) for record in own]
        values, lows, highs = (
            np.array([record[column] for record in own]) for column in ("uar", "uar_low", "uar_high")
        )
        colour = [COLOURS[0], COLOURS[4]][number]
        axes.errorbar(
            values,
            places,
            xerr=[values - lows, highs - values],
            fmt=MARKERS[number],
            color=colour,
            label=PROTOCOLS.get(protocol, protocol),
            markersize=6 - 2 * number,
        )
        for place, value, high in zip(places, values, highs, strict=True) if number == 0 else []:
            axes.annotate(
                f"{value:.1f}",
                (high, place),
                xytext=(4, 0),
                textcoords="offset points",
                va="center",
                color=colour,
                annotation_clip=False,
            )
    axes.axvline(records[0]["chance"], color=GREY, linestyle=":", label="Chance")
    axes.set(
        yticks=range(len(systems)),
        yticklabels=systems,
        xlim=(0, 100),
        xlabel="Unweighted average recall, %",
        ylim=(len(systems) - 0.5, -0.5),
    )
    axes.grid(True, axis="x")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return figure


def pairwise(table: Table) -> Figure:
    records = [record for record in table.records if record["n"]]
    pairs, overall = list(dict.fromkeys(record["pair"] for record in records)), table.about["uar_over_pairs"]
    figure, axes = new_figure(table.title, height=1.7 + 0.55 * (len(pairs) + 1))
    for number, (system, spread) in enumerate(overall.items()):
        own = [record for record in records if record["system"] == system]
        offset = 0.15 * (number - (len(overall) - 1) / 2)
        places = [pairs.index(record["pair"]) + offset for record in own]
        plot_series(
            axes,
            [record["uar"] for record in own],
            places,
            number,
            system,
            linestyle="",
            markersize=5,
            clip_on=False,
        )
        axes.errorbar(
            spread["mean"],
            len(pairs) + offset,
            xerr=spread["deviation"],
            fmt=MARKERS[number],
            color=COLOURS[number],
            markersize=5,
        )
    for row in range(0, len(pairs) + 1, 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", zorder=0)
    axes.axvline(50, color=GREY, linestyle=":")
    axes.set(
        yticks=range(len(pairs) + 1),
        yticklabels=[*map(short, pairs), "mean ± deviation"],
        ylim=(len(pairs) + 0.5, -0.5),
    )
    axes.set(
        xlabel="Unweighted average recall, %; chance is 50",
        xlim=(min([47, *(record["uar"] - 3 for record in records)]), 101),
    )
    axes.grid(False, axis="y")
    if overall:
        axes.legend(loc="lower center", bbox_to_anchor=(0.45, 1), ncols=5, handletextpad=0, columnspacing=0.8)
    return figure


def uar_by_m(table: Table) -> Figure:
    figure, axes = new_figure(table.title)
    sizes, values, lows, highs, *_ = zip(*table.rows, strict=True)
    axes.fill_between(sizes, lows, highs, color=COLOURS[0], alpha=0.15, linewidth=0, label="95% interval")
    plot_series(axes, sizes, values, 0, "UAR")
    axes.set(xlabel="Components, m", ylabel="Unweighted average recall, %", xticks=sizes)
    axes.legend()
    return figure
