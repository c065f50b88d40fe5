"""Digests, and writing that leaves a file either whole or absent."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar

Read = TypeVar("Read")
# Matches any digest, both as a glob and as a regular expression.
KEY = "[0-9a-f]" * 16
PARTIAL_OF_A_RUN = f".{KEY}{KEY}.run.partial"  # a glob
_partial_suffix = ".partial"


def digest(*parts: Any) -> str:
    """Return 16 hexadecimal digits that stand for any JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: str | Path) -> str:
    """Return 16 hexadecimal digits that stand for a file's bytes."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def signature(path: str | Path) -> str:
    """Return a string that changes whenever the file is written or replaced, without reading it.

    The change time cannot be set back, so this sees a file swapped for one with an older date.
    """
    try:
        status = os.stat(path)  # noqa: PTH116 (called for every recording; a Path costs more than the call)
    except OSError:
        return "absent"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def is_unchanged(path: str | Path, earlier: str) -> bool:
    """Compare with an earlier `signature`, but for the inode, which another machine's mount may number differently."""
    return signature(path).rpartition(":")[0] == earlier.rpartition(":")[0]


def remembered_while_unchanged(most: int) -> Callable[[Callable[[str, int], Read]], Callable[[str, int], Read]]:
    """Keep what a function of a path and a rate returns for the last `most` files, until they change."""

    def decorate(read: Callable[[str, int], Read]) -> Callable[[str, int], Read]:
        remembered = lru_cache(most)(lambda path, rate, _: read(path, rate))
        return wraps(read)(lambda path, rate: remembered(path, rate, signature(path)))

    return decorate


def partial_beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}{_partial_suffix}")


def mark_partials_of_this_run() -> None:
    """The next run removes marked files that a kill left. Others may belong to a command that is still at work."""
    global _partial_suffix
    _partial_suffix = ".run.partial"


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block finishes."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = partial_beside(path)
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def shown(path: str | Path) -> str:
    """Return `path` as text that can be written, even if its name is not UTF-8."""
    return str(path).encode(errors="replace").decode()


def write_bytes(path: str | Path, content: bytes) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def write_text(path: str | Path, text: str) -> None:
    write_bytes(path, text.encode())


def read_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_bytes())
