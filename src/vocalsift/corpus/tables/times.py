"""The stretch of a recording that a table's row means."""

import re
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from vocalsift.base.errors import Refusal
from vocalsift.corpus.problems import Choice, Problem, Unsure
from vocalsift.corpus.tables.columns import TIME_ROLES, Roles, find_column
from vocalsift.corpus.tables.units import Notation
from vocalsift.corpus.vocabulary import by_spelling, is_missing

if TYPE_CHECKING:
    from pandas import DataFrame

_MEANINGS = by_spelling(
    {
        "start": "begin onset from tmin xmin tstart t0",
        "end": "stop finish to tmax xmax tend",
        "duration": "dur length len",
        "offset": "",  # the end after an onset, but the start before a duration
    }
)
_UNITS = by_spelling({"s": "sec secs second seconds", "ms": "msec millis millisec milliseconds", "min": "mins minutes"})
_SECONDS = {"s": 1.0, "ms": 0.001, "min": 60.0}
_COUNTS = {"sample", "samples", "frame", "frames", "index", "idx"}
_FILLERS = {"time", "timestamp", "t", "in", "at", "seg", "segment", "utt", "utterance", "turn", "hh", "mm", "ss"}
_TIME = re.compile(r"(?:(\d+) days? )?(?:(?:(\d+):)?(\d+):)?(\d*[.,]?\d+(?:e[-+]?\d\d?)?|\d+\.) ?(s?)", re.ASCII)
_PLAIN = re.compile(r"\d{1,9}(\.\d+)?", re.ASCII)  # most times, which are read more quickly
_TYPED_NUMBER = re.compile(r"\d*([.,]\d{1,2})?")
_WHOLE_MINUTES = re.compile(r"(\d+:\d\d:00|\d*)([.,]0+)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


class _NotATime(ValueError):
    """Its arguments are the cause, and the text."""


class TimeColumn:
    """A column of times, whose name may state their unit."""

    def __init__(self, name: str, decimal_comma: bool = True) -> None:
        if _COUNTS.intersection(_words(name)):
            raise Refusal(f"The column {name!r} counts samples or frames. Give times in seconds, under another name.")
        self.name = name
        self.stated_units = [_UNITS[word] for word in _words(name) if word in _UNITS]
        self.unit = _SECONDS[self.stated_units[-1]] if self.stated_units else 1.0  # in seconds
        self.decimal_comma = decimal_comma and self.unit >= 1  # whether that in 1,250 is certainly a decimal comma

    def seconds(self, text: str, *, signed: bool = False) -> float | None:
        text = text.strip().lower()
        if signed and text.startswith("-") and (magnitude := self.seconds(text[1:])) is not None:
            return -magnitude
        if _PLAIN.fullmatch(text):
            return round(self.unit * float(text), 9)
        if is_missing(text):
            return None
        if not (match := _TIME.fullmatch(text)):
            raise _NotATime(f"{self.name} is not a time from 0, such as 75.5 or 1:15.5", text)
        if _THOUSANDS.fullmatch(text) and not self.decimal_comma:
            raise _NotATime(f"the comma in {self.name} may mark decimals or thousands; write it without", text)
        days, hours, minutes = (float(part or 0) for part in match.groups()[:3])
        unit = 1.0 if match[3] or match[5] else self.unit
        return round(86400 * days + 3600 * hours + 60 * minutes + unit * float(match[4].replace(",", ".")), 9)


class Times(dict[str, TimeColumn]):
    """The columns that cut a recording, by their role. Without any, it is used whole."""

    def notation(self, cells: "DataFrame") -> Notation:
        """Return which readings other than seconds these columns of the table `cells` allow."""
        texts = {cell.strip() for column in self.values() for cell in cells[column.name] if any(map(str.isdigit, cell))}
        if any(":" in text for text in texts):
            return Notation(hours_for_minutes=all(map(_WHOLE_MINUTES.fullmatch, texts)))
        states_unit = any(column.stated_units for column in self.values()) or any(text.endswith("s") for text in texts)
        if states_unit or not self:
            return Notation()
        return Notation(milliseconds=True, minutes=all(map(_TYPED_NUMBER.fullmatch, texts)))

    def stretch(
        self, cells: Mapping[str, str], place: str, *, lenient: bool = False
    ) -> tuple[float | None, float | None, Problem | None]:
        """Return a row's start, end and problem. `lenient` lets a start be negative, and an end come before it."""
        try:
            seconds = {
                role: column.seconds(cells[column.name], signed=lenient and role == "start")
                for role, column in self.items()
            }
        except _NotATime as error:
            cause, text = error.args
            return None, None, Problem(cause, f"{place} ({text!r})")
        start, end, duration = map(seconds.get, TIME_ROLES)
        if "start" in self and start is None and end is not None:
            return None, None, Problem("there is an end but no start", place, "Write 0 for the beginning.")
        if duration is not None:
            end = round((start or 0) + duration, 9)
        if end is not None and end <= (start or 0) and not lenient:
            return None, None, Problem("the end is not after the start", f"{place} ({start or 0:g} to {end:g} s)")
        return start, end, None


def meaning_of(name: str) -> str | None:
    """Return start, end, duration or offset for a name such as `tmin`, `StartTime` or `End (ms)`."""
    words = [word for word in _words(name) if word not in _FILLERS and word not in _UNITS]
    return _MEANINGS.get(words[0]) if len(words) == 1 else None


def find_times(columns: Collection[str], chosen: Roles, decimal_comma: bool) -> Times:
    """Return the columns that cut the recordings, refusing where a wrong stretch might be read."""
    named = {role: name and find_column(name, columns) for role, name in chosen.items() if role in TIME_ROLES}
    if named.keys() == {"start"} and not named["start"]:
        return Times()
    taken = {find_column(name, columns) for name in chosen.values() if name}
    free = [column for column in columns if column not in taken]
    found = {role: _only(role, free, chosen) for role in TIME_ROLES if role not in named} | named
    offset = _only("offset", free, chosen)
    if offset and not found["start"] and "start" not in named:
        found["start"] = offset
    elif offset and not found["end"] and "end" not in named and "duration" not in named:
        found["end"] = offset
    if named.get("duration") and not named.get("end"):
        found["end"] = None
    if found["end"] or not (found["start"] or named.get("duration")):
        found["duration"] = None  # it only tells how long the recording is
    _refuse_halves(found, free, chosen)
    return Times({role: TimeColumn(name, decimal_comma) for role in TIME_ROLES if (name := found[role])})


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])| \(\d+\)$", " ", name).lower()
    spaced = re.sub(r"^(start|begin|end|stop)(time|ms|sec)", r"\1 \2", spaced)
    return re.findall(r"[^\W_]+", spaced)


def _only(meaning: str, columns: list[str], chosen: Roles) -> str | None:
    candidates = [column for column in columns if meaning_of(column) == meaning]
    candidates = [column for column in candidates if _words(column) == [meaning]] or candidates
    if len(candidates) > 1 and meaning in ("start", "end"):
        choices = [Choice({"columns": {**chosen, meaning: column}}) for column in candidates]
        raise Unsure(f"The columns {' and '.join(map(repr, candidates))} could each be the {meaning}.", choices)
    return next(iter(candidates), None)


def _refuse_halves(found: dict[str, str | None], free: list[str], chosen: Roles) -> None:
    """Refuse a start without an end or the reverse, and a pair of columns that only looks like them."""
    start, end = found["start"], found["end"] or found["duration"]
    whole = Choice({"columns": {**chosen, "start": None}}, "whole recordings")
    if start and not end and "end" not in chosen:
        choices = [Choice({"columns": {**chosen, "start": start, "end": None}}, "from there to the end"), whole]
        raise Unsure(f"The column {start!r} gives a start, but no column is named end or duration.", choices)
    if end and not start and chosen.keys().isdisjoint(TIME_ROLES):
        choices = [Choice({"columns": {**chosen, "end": end}}, "from the beginning to there"), whole]
        raise Unsure(f"The column {end!r} gives an end, but no column is named start.", choices)
    if not start and not end:
        words = {column: set(_words(column)) for column in free if "date" not in _words(column)}
        starts = [column for column in words if words[column] & {"start", "begin", "onset", "offset"}]
        ends = [column for column in words if words[column] & {"end", "stop", "offset", "duration"}]
        if pairs := [(first, last) for first in starts for last in ends if first != last]:
            first, last = pairs[0]
            role = "duration" if "duration" in words[last] else "end"
            cut = Choice({"columns": {**chosen, "start": first, role: last}}, "times within each recording")
            raise Unsure(f"The columns {first!r} and {last!r} may be meant to cut the recordings.", [cut, whole])
