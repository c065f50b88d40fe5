"""The columns that `predict` and `features` write around their results."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from vocalsift.base.columns import free_names
from vocalsift.batch.files import FileBatch, OutputRow, OutputRows, in_order


class Layout(NamedTuple):
    """The columns around a command's results."""

    places: list[str]  # file, and perhaps channel, start and end
    own: dict[str, str]  # the user's, with the name that each has in the output

    def cells(self, row: OutputRow[Any]) -> dict[str, Any]:
        place = {column: getattr(row, column) for column in self.places}
        return place | {name: row.row.cells.get(column, "") for column, name in self.own.items()}


def laid_out(
    rows: OutputRows, batch: FileBatch, results: Sequence[str], *, in_parts: bool = False
) -> tuple[Layout, OutputRows]:
    """Return the columns that go with `results`, and the same rows. The user's columns give way to ours."""
    has_channels = any(row.channel for row in batch.input_rows)
    if not has_channels and any(encoding.channels > 1 for encoding in batch.encodings.values()):
        has_channels, rows = _look_for_channels(rows)
    places = ["file"]
    if has_channels:
        places.append("channel")
    if in_parts or batch.has_times:
        places += ["start", "end"]
    own = list(dict.fromkeys(column for row in batch.input_rows for column in row.cells))
    return Layout(places, free_names(own, {*places, *results})), rows


def _look_for_channels(rows: OutputRows) -> tuple[bool, OutputRows]:
    """Only its audio tells whether a file's channels get rows of their own. Until one does, the rows wait on disk."""
    has_channels = False

    def until_one_has() -> OutputRows:
        nonlocal has_channels
        for row in rows:
            yield row
            if isinstance(row, OutputRow) and row.channel:
                has_channels = True
                return

    waiting = in_order(until_one_has())
    return has_channels, chain(waiting, rows)
