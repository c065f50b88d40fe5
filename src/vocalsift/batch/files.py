"""Many files at once, where one bad file does not stop the rest."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice, pairwise
from math import ceil
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from vocalsift.audio.decoding.blocks import opened
from vocalsift.audio.decoding.reader import Encoding
from vocalsift.base.errors import Refusal
from vocalsift.base.parallel import Workers, available_cores
from vocalsift.base.spill import Spill

# With fewer files for each worker, threads do better than forks, which start only after the first file.
FILES_FOR_EACH_FORK = 8
# A message to a fork costs a good part of a short file's work, so it takes several, yet still gets this many shares.
MOST_FILES_AT_ONCE, SHARES = 16, 32
BYTES_IN_MEMORY = 1 << 24

Value = TypeVar("Value")


# Says something beside the result: on standard error in a command, and as a warning in Python.
Tell = Callable[[str], None]


class InputRow(NamedTuple):
    """A stretch of a recording, in seconds. None stands for the recording's own start or end, or for any channel."""

    number: int  # in its table. The output is sorted by it, and otherwise follows the files
    start: float | None
    end: float | None
    channel: int | None
    cells: dict[str, str]  # the user's columns, as typed


class InputFile(NamedTuple):
    """A recording with all its rows, so that it is decoded once."""

    path: Path
    name: str
    rows: list[InputRow]
    is_listed: bool = False  # by a table or by turns, whose rows stay in the output even if they hold no speech


class OutputRow(NamedTuple, Generic[Value]):
    """What was found in a row, or in a part of it."""

    row: InputRow
    file: str
    channel: int | None
    start: float
    end: float
    value: Value

    @property
    def number(self) -> int:
        return self.row.number


class Failure(NamedTuple):
    number: int  # of the file's first row
    file: str
    reason: str

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}"


OutputRows = Iterator[OutputRow[Any] | Failure]


def in_order(rows: OutputRows) -> OutputRows:
    """Take all the rows at once, keep them on disk if they are large, and give them back sorted by their numbers."""
    waiting = Spill(BYTES_IN_MEMORY)
    places = sorted((row.number, waiting.append(pickle.dumps(row))[0]) for row in rows)

    def again() -> OutputRows:
        for _, place in places:
            waiting.file.seek(place)
            yield pickle.load(waiting.file)

    return again()


class FileBatch:
    """Shares the cores out among the files, and among the work `within_a_file` if there are few."""

    def __init__(
        self, files: list[InputFile], sources: list[Path], tell: Tell, title: str | None, cores: int | None
    ) -> None:
        self.files = files
        self.sources = sources  # all that is read, which no output may replace
        self.tell = tell
        self.failures: list[Failure] = []
        self.input_rows = [row for file in files for row in file.rows]
        self.has_times = any(row.start is not None or row.end is not None for row in self.input_rows)
        n_files, cores = len(files), cores or available_cores()
        self.workers = Workers(min(cores, n_files), title if n_files > 1 else None)
        self.within_a_file = Workers(cores // self.workers.threads, title if n_files == 1 else None)

    @property
    def all_failed(self) -> bool:
        return len(self.failures) == len(self.files)

    @cached_property
    def encodings(self) -> dict[str, Encoding]:
        """How each file is stored, by its name. A bad one is reported when its turn comes."""
        found = {}
        for file in {file.path: file for file in self.files}.values():
            with suppress(Refusal), opened(file.path) as reader:
                found[file.name] = reader.encoding
        return found

    def rows(
        self, work: Callable[[InputFile], Iterable[OutputRow[Any]]], *, may_fork: bool, ahead: int | None = None
    ) -> OutputRows:
        """Yield the results in the order of the input.

        A worker makes all those of a file, or `ahead` of them, and the rest are made on demand.
        """
        if self.workers.threads == 1:
            ahead = 1

        def attempt(file: InputFile) -> Iterable[OutputRow[Any]] | Failure:
            try:
                rows = iter(work(file))
                return list(rows) if ahead is None else chain(list(islice(rows, ahead)), rows)
            except Refusal as refusal:
                return Failure(file.rows[0].number if file.rows else 0, file.name, str(refusal))

        may_fork = may_fork and ahead is None and len(self.files) >= FILES_FOR_EACH_FORK * self.workers.threads
        at_once = min(MOST_FILES_AT_ONCE, ceil(len(self.files) / self.workers.threads / SHARES)) if may_fork else 1
        groups = [self.files[first : first + at_once] for first in range(0, len(self.files), at_once)]
        done = Workers(self.workers.threads).map(lambda group: list(map(attempt, group)), groups, may_fork=may_fork)
        results = self.workers.counting(chain.from_iterable(done), len(self.files), "files")
        rows = chain.from_iterable(map(self._noted, results))
        are_mixed = any(one.number > following.number for one, following in pairwise(self.input_rows))
        return in_order(rows) if are_mixed else rows

    def _noted(self, result: Iterable[OutputRow[Any]] | Failure) -> Iterable[OutputRow[Any] | Failure]:
        if not isinstance(result, Failure):
            return result
        self.tell(f"vocalsift: {result}")
        self.failures.append(result)
        return [result]
