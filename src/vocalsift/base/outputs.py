"""Writing the files that users ask for, without ever losing one of theirs.

Each file that vocalsift writes gets a receipt in `.vocalsift/`, with its digest and the key of what it
shows. A file that does not match its receipt is somebody's own work, and is set aside and never replaced.
"""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vocalsift.base.errors import Refusal
from vocalsift.base.files import file_digest, partial_beside, shown, write_text

RECEIPTS = ".vocalsift"


class _Receipt(NamedTuple):
    key: str = ""
    digest: str = ""
    # The receipt is written before the file, so a kill between the two leaves the file that was being replaced.
    replaced: str = ""


@dataclass(frozen=True)
class Outputs:
    """The outputs in and under `folder`. `announce` is told of each file that is set aside."""

    folder: Path
    announce: Callable[[str], None]

    def is_current(self, path: Path, key: str) -> bool:
        receipt = self._receipt(path)
        return receipt.key == key and path.is_file() and file_digest(path) == receipt.digest

    def is_ours(self, path: Path) -> bool:
        """Whether vocalsift wrote the file, and nobody has edited it since."""
        receipt = self._receipt(path)
        return path.is_file() and not path.is_symlink() and file_digest(path) in (receipt.digest, receipt.replaced)

    def was_written(self, path: Path) -> bool:
        return path.exists() and bool(self._receipt(path).digest)

    @contextmanager
    def writing(self, path: Path, key: str = "") -> Iterator[Path]:
        """Yield a temporary path. It takes the place of `path` if the block finishes, and has written to it."""
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = partial_beside(path)
        try:
            yield temporary
            if temporary.exists():
                self._publish(temporary, path, key)
        finally:
            temporary.unlink(missing_ok=True)

    def write(self, path: Path, content: bytes, key: str = "") -> None:
        with self.writing(path, key) as temporary:
            temporary.write_bytes(content)

    def _publish(self, temporary: Path, path: Path, key: str) -> None:
        new = file_digest(temporary)
        old = file_digest(path) if path.is_file() else ""
        is_foreign = os.path.lexists(path) and old != new and not self.is_ours(path)
        write_text(self._receipt_path(path), " ".join(_Receipt(key, new, "" if is_foreign else old)))
        if is_foreign:
            kept = set_aside(path)
            self.announce(f"{shown(path)} was your own or edited, so it is kept as {shown(kept)}.")
        temporary.replace(path)

    def _receipt_path(self, path: Path) -> Path:
        return self.folder / RECEIPTS / path.relative_to(self.folder)

    def _receipt(self, path: Path) -> _Receipt:
        receipt = self._receipt_path(path)
        return _Receipt(*receipt.read_text().split(" ")[:3]) if receipt.is_file() else _Receipt()


def set_aside(path: Path) -> Path:
    """Rename `path` to the first free one of NAME.bak, NAME.bak2 and so on."""
    names = (path.with_name(f"{path.name}.bak{number if number > 1 else ''}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def claim(path: Path, inputs: Iterable[Path], *, force: bool, announce: Callable[[str], None]) -> Outputs:
    """Before a command starts its work, refuse an output that would replace an input or a file of the user's."""
    outputs = Outputs(path.parent, announce)
    if path.is_dir():
        raise Refusal(f"{shown(path)} is a folder. Name a file to write.")
    if path.exists() and not force:
        way_out = "Choose another name, or pass --force to set it aside."
        if any(source.exists() and source.samefile(path) for source in inputs):
            raise Refusal(f"{shown(path)} is an input of this command. {way_out}")
        if not outputs.is_ours(path):
            raise Refusal(f"{shown(path)} exists, and vocalsift did not write it or it was edited since. {way_out}")
    return outputs
