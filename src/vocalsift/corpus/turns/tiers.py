"""The tiers of an annotation file: a TextGrid, an ELAN file or Audacity's labels."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.base.spreadsheets import NUMBER
from vocalsift.corpus.tables.cells import read_lines, read_text
from vocalsift.corpus.turns.elan import read_eaf
from vocalsift.corpus.turns.praat import read_textgrid
from vocalsift.corpus.turns.turn import Interval, Tier

_AUDACITY_LINE = re.compile(rf" *({NUMBER}) *\t *({NUMBER}) *(?:\t(.*))?")


def is_annotation(path: Path) -> bool:
    if path.suffix.lower() != ".txt":
        return path.suffix.lower() in (".textgrid", ".eaf")
    try:
        return bool(_AUDACITY_LINE.fullmatch(read_text(path).lstrip().partition("\n")[0]))
    except Refusal:
        return False


def read_tiers(path: Path, recording: Path | None = None) -> list[Tier]:
    """`recording` is the one that the times are wanted for. By default it has the name of `path`."""
    match path.suffix.lower():
        case ".textgrid":
            return read_textgrid(path)
        case ".eaf":
            return read_eaf(path, Path(recording or path))
        case _:
            return [_read_audacity(path)]


def matching_tiers(source: str, tiers: list[Tier], pattern: str) -> list[Tier]:
    chosen = [tier for tier in tiers if tier.name == pattern or fnmatchcase(tier.name, pattern)]
    if not chosen:
        names = ", ".join(dict.fromkeys(tier.name for tier in tiers)) or "none"
        raise Refusal(f"{source} has no tier {pattern!r} with intervals, only {names}.")
    return chosen


def _read_audacity(path: Path) -> Tier:
    marks = []
    for place, line in read_lines(path).items():
        if line.startswith("\\"):  # a range of frequencies
            continue
        if match := _AUDACITY_LINE.fullmatch(line):
            marks.append(Interval(float(match[1].replace(",", ".")), float(match[2].replace(",", ".")), match[3] or ""))
        if not match or marks[-1].end < marks[-1].start:
            raise Refusal(f"{path}, {place} should hold a start, a later end and a label, separated by tabs.")
    return Tier.of("label", marks)
