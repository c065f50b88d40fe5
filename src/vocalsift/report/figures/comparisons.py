"""Figures that compare systems."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from vocalsift.report.figures.canvas import COLOURS, GREY, MARKERS, new_figure
from vocalsift.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
