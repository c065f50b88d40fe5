"""Many files at once, where one bad file does not stop the rest."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from vocalsift.base.errors import Refusal
from vocalsift.base.files import shown
from vocalsift.base.parallel import Workers, available_cores
from vocalsift.corpus.recordings import audio_files

Result = TypeVar("Result")


def tell(message: str) -> None:
    """Say something beside the command's result, which alone goes to standard output."""
    print(shown(message), file=sys.stderr)


def require_suffix(output: Path, *suffixes: str) -> None:
    if output.suffix.lower() not in suffixes:
        raise Refusal(f"{output}: the output should end in {' or '.join(suffixes)}.")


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

    def __init__(self, title: str, *, one_at_a_time: bool = False) -> None:
        self.workers = Workers(1 if one_at_a_time else available_cores(), title)
        self.status = 0
        self.n_done = 0

    def map(self, work: Callable[[Path], Result], files: list[Path]) -> Iterator[tuple[Path, Result]]:
        def attempt(file: Path) -> Result | Refusal:
            try:
                return work(file)
            except Refusal as refusal:
                return refusal

        for file, result in zip(files, self.workers.map(attempt, files, "files"), strict=True):
            if isinstance(result, Refusal):
                tell(f"vocalsift: {result}")
                self.status = 1
            else:
                self.n_done += 1
                yield file, result
