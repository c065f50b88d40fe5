"""A table as the page shows it: in plain words, and with each interval beside its figure."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from vocalsift.report.table import Table
from vocalsift.report.wording import number, p_value, span

# Any other column is headed by its name, with spaces for underscores.
HEADINGS = {
    "uar": "UAR",
    "ccc": "CCC",
    "macro_f1": "Macro F1",
    "pearson": "Correlation",
    "mae": "Mean absolute error",
    "n": "Utterances",
    "std": "Standard deviation",
    "true": "True label",
    "split": "Validation",
    "second_split": "Second validation",
    "versus": "Compared with",
    "train": "Trained on",
    "test": "Tested on",
    "column": "Grouped by",
    "value": "Group",
    "cost": "Loss",
    "p_adjusted": "Adjusted p",
    **{name: name for name in ("p", "t", "df", "r", "dz")},
    "g": "Hedges' g",
    "unchanged": "Predictions unchanged, %",
    "n_train": "Training utterances",
    "n_test": "Test utterances",
    "f0_mean_semitones": "Mean pitch, semitones",
    "intensity_mean": "Mean level, dB",
    "speech_rate": "Speech rate, syllables/s",
    "published_uar": "Published UAR",
    "as_published": "Selection on all the data",
    "nested": "Selection on training data",
    "speaker_independent": "The same, speaker-independent",
    "detected_stressed": "Not predicted neutral",
    "delta": "First difference",
    "delta2": "Second difference",
}


class GridColumn(NamedTuple):
    heading: str
    is_number: bool
    cells: list[str]
    intervals: list[str]  # one for each cell, or none


def grid_columns(
    table: Table, frame: pd.DataFrame, decimals: int, verbatim: list[str], headings: dict[str, str]
) -> Iterator[GridColumn]:
    """`frame` holds the rows and columns of `table` to show. Those that users named are `verbatim`."""
    headings = HEADINGS | headings
    frame = replace(table, frame=frame).in_words
    names = [name for name in frame if name in verbatim or name.rpartition("_")[2] not in ("low", "high")]
    for name in names:
        heading = name if name in verbatim else headings.get(name, name.replace("_", " ").capitalize())
        following = frame.columns[frame.columns.get_loc(name) + 1 :][:2]
        intervals = []
        if len(following) == 2 and following[0] not in names:
            heading += " (95% CI)"
            ends = frame[following].to_numpy()
            intervals = ["" if pd.isna(low) else f"({span(low, high, decimals)})" for low, high in ends]
        cells = [p_value(cell) if name in ("p", "p_adjusted") else _text(cell, decimals) for cell in frame[name]]
        yield GridColumn(heading, pd.api.types.is_numeric_dtype(frame[name]), cells, intervals)


def _text(cell: Any, decimals: int) -> str:
    return number(cell, decimals) if isinstance(cell, float) or pd.isna(cell) else str(cell)
