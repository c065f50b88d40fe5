"""What a reader finds in a corpus, before any audio is opened."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple

from vocalsift.corpus.problems import Problem

LOSSY = {".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac"}
AUDIO_SUFFIXES = {".wav", ".wave", ".flac", ".sph", ".nist", ".aif", ".aiff", ".au", ".caf", ".w64", *LOSSY}
# SUSAS's actual domain stands beside the main one, and the two are never pooled.
MAIN, ACTUAL = "main", "actual"


class Name(NamedTuple):
    """What a file's name says. A file that a convention knows but does not use has a reason in `unused`."""

    label: str
    speaker: str = ""
    text: str = ""
    take: str = ""
    domain: str = MAIN
    unused: str = ""


@dataclass(frozen=True, slots=True)
class Recording:
    file: str  # as results show it: relative to the corpus, or as its table has it
    path: str
    label: str  # the target's value: a tidy label, or a number as `float` reads it
    speaker: str = ""
    text: str = ""
    take: str = ""  # the repetition, where it makes a replica of its own
    domain: str = MAIN
    start: float | None = None
    end: float | None = None
    row: str = ""  # where a table lists it
    corpus: str = ""  # its name among several
    others: dict[str, str] = field(default_factory=dict)  # the corpus's other columns, as typed

    @property
    def title(self) -> str:
        """The file, and the part of it if it is not used whole."""
        if not self.start and self.end is None:
            return self.file
        return f"{self.file} ({self.start or 0:g} s to {'the end' if self.end is None else f'{self.end:g} s'})"

    @property
    def place(self) -> str:
        return f"{self.row}: {self.title}" if self.row else self.title


@dataclass
class Listing:
    format: str
    recordings: list[Recording] = field(default_factory=list)
    target: str = "label"  # the column that `Recording.label` holds
    numeric: bool = False  # whether the target is a number
    labels: list[str] = field(default_factory=list)  # the main domain's, in the order of the tables
    raters: list[str] = field(default_factory=list)  # the columns of `others` that hold single listeners' answers
    sources: list[str] = field(default_factory=list)  # every table or annotation file that was read
    skipped: list[tuple[str, str]] = field(default_factory=list)  # file and reason
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def audio_files(folder: Path) -> list[PurePath]:
    """Return the audio under `folder` as sorted relative paths, without hidden files or archive debris."""
    return [PurePath(name) for name in sorted(_walk(str(folder), "", ()))]


def _walk(folder: str, prefix: str, above: tuple[str, ...]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:  # a link back up the tree
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__MACOSX":
                continue
            if entry.is_dir():
                yield from _walk(entry.path, f"{prefix}{entry.name}/", (*above, real))
            elif entry.name[entry.name.rfind(".") :].lower() in AUDIO_SUFFIXES:
                yield prefix + entry.name
