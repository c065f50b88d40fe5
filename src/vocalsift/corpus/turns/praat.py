"""Praat's TextGrids, in all three of its forms of text.

Praat reads only the numbers and the quoted strings of such a file, and so does this. All else is comment.
"""

import re
from collections import defaultdict, deque
from contextlib import suppress
from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.corpus.tables.cells import read_text
from vocalsift.corpus.turns.turn import Interval, Tier

_TOKEN = re.compile(r'(?P<string>"[^"]*(?:""[^"]*)*")|!.*|(?<![^\s=])(?P<number>[-+]?\.?\d[\d.eE+-]*)(?![^\s!])')
_REMEDY = "In Praat, save it with 'Save as text file'."


class _Tokens(deque[str]):
    """Those that are left. Taking one of the wrong kind raises a ValueError, and one too many an IndexError."""

    def at_number(self) -> bool:
        return bool(self) and not self[0].startswith('"')

    def number(self) -> float:
        return float(self.popleft())

    def string(self) -> str:
        if self.at_number():
            raise ValueError("a number stands in the place of a string")
        return self.popleft()[1:-1].replace('""', '"')

    def skip_domain(self) -> None:
        self.number()
        self.number()

    def mark(self, kind: str) -> Interval:
        start = self.number()
        end = self.number() if kind == "IntervalTier" else start
        return Interval(start, end, self.string())


def read_textgrid(path: Path) -> list[Tier]:
    with suppress(OSError), path.open("rb") as file:  # `read_text` explains the error
        if file.read(12) == b"ooBinaryFile":
            raise Refusal(f"{path} is a binary TextGrid, and only those of text are read. {_REMEDY}")
    tokens = _Tokens(match[0] for match in _TOKEN.finditer(read_text(path)) if match.lastgroup)
    try:
        return _by_time(tokens) if "chronological" in tokens.string() else _by_tier(tokens)
    except (ValueError, LookupError):
        raise Refusal(f"{path} is damaged or cut short. {_REMEDY}") from None


def _tier(name: str, marks: list[Interval]) -> Tier:
    """A TextGrid's intervals cover all of the time, so those without a text are the gaps."""
    return Tier.of(name, [mark for mark in marks if mark.text.strip()])


def _by_tier(tokens: _Tokens) -> list[Tier]:
    tokens.string()
    tokens.skip_domain()
    n_tiers = tokens.number() if tokens else 0
    tiers: list[Tier] = []
    while tokens or len(tiers) < n_tiers:
        kind, name = tokens.string(), tokens.string()
        tokens.skip_domain()
        n_marks = tokens.number()
        marks: list[Interval] = []
        while tokens.at_number() or len(marks) < n_marks:
            marks.append(tokens.mark(kind))
        tiers.append(_tier(name, marks))
    return tiers


def _by_time(tokens: _Tokens) -> list[Tier]:
    tokens.skip_domain()
    kinds, names = {}, {}
    for number in range(1, int(tokens.number()) + 1):
        kinds[number], names[number] = tokens.string(), tokens.string()
        tokens.skip_domain()
    marks = defaultdict(list)
    while tokens:
        number = int(tokens.number())
        marks[number].append(tokens.mark(kinds[number]))
    return [_tier(names[number], marks[number]) for number in names]
