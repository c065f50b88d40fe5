"""The unit of a table's times, checked against the lengths of its recordings."""

import math
from collections.abc import Iterable
from statistics import median_low
from typing import NamedTuple

from vocalsift.base.errors import Refusal

# Times in their right unit usually reach at least this share of a recording.
LEAST_REACH = 0.1
# Whisper hears windows of this many seconds, and may place a turn anywhere in the last one.
OVERRUN_SECONDS = 30
# Minutes that were read off a player or a stopwatch may pass the end of the recording by this factor.
ROUNDED_UP = 1.1


class Notation(NamedTuple):
    """Which other readings than seconds the cells of a table's times allow. By default there are none."""

    milliseconds: bool = False  # numbers without a unit
    minutes: bool = False  # the same, short enough to have been typed: 1.30 for 1:30, or 1.5
    hours_for_minutes: bool = False  # a spreadsheet stores 0:18 as 0:18:00


def checked_unit(table: str, notation: Notation, reaches: Iterable[tuple[float, float]]) -> tuple[int, list[str]]:
    """Return how many of the table's units make a second, and notes. Stop where the times seem to be misread.

    `reaches` holds for each recording the table's last time in it, and its length (infinite if that is not known).
    The median recording decides, so that one which was cut short does not. Times that fit in no unit are left as
    seconds, and are reported as passing the end.
    """
    known = [(end / length, end, length) for end, length in reaches if 0 < length < math.inf]
    if not known:
        return 1, []
    share, end, length = median_low(known)
    if notation.milliseconds and LEAST_REACH * length <= end / 1000 <= length + OVERRUN_SECONDS:
        return 1000, [f"The times in {table} were read as milliseconds, as only those fit the recording."]
    found = f"The times in {table} reach {end:g} s in a recording of {length:.1f} s."
    if notation.hours_for_minutes and 1 < share <= 60 * ROUNDED_UP and end > length + 60:
        raise Refusal(
            f"{found} They are probably minutes and seconds that a spreadsheet took for hours and minutes: it stores "
            "0:18 as 18 minutes. Type 0:00:18 instead, or the seconds alone."
        )
    if notation.minutes and LEAST_REACH <= 60 * share <= ROUNDED_UP:
        raise Refusal(
            f"{found} They may be minutes. If 1.30 stands for 1:30, type 0:01:30 or 90 instead. Otherwise put the "
            "unit in the columns' names: start_min and end_min for decimal minutes, or start_s and end_s for seconds."
        )
    return 1, []
