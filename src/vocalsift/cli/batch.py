"""Many files at once, where one bad file does not stop the rest."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from vocalsift.base.errors import Refusal
from vocalsift.base.parallel import Workers, available_cores
from vocalsift.corpus.recordings import audio_files

Result = TypeVar("Result")


def expand(paths: Iterable[Path]) -> list[Path]:
    """Replace each folder by the audio under it."""
    files = []
    for path in paths:
        inside = [path / file for file in audio_files(path)] if path.is_dir() else [path]
        if not inside:
            raise Refusal(f"{path} holds no audio files.")
        files += inside
    return files


class Batch:
    """`status` is the exit status: 1 once any file has been refused."""

    def __init__(self, title: str) -> None:
        self.workers, self.status = Workers(available_cores(), title), 0

    def map(self, work: Callable[[Path], Result], files: list[Path]) -> Iterator[tuple[Path, Result]]:
        def attempt(file: Path) -> Result | Refusal:
            try:
                return work(file)
            except Refusal as refusal:
                return refusal

        for file, result in zip(files, self.workers.map(attempt, files, "files"), strict=True):
            if isinstance(result, Refusal):
                print(f"vocalsift: {result}", file=sys.stderr)
                self.status = 1
            else:
                yield file, result
