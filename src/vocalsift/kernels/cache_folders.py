"""Where compiled kernels may be kept. Whoever can write there can run code as the user."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def cache_folders(source: Path, *, create: bool) -> Iterator[Path]:
    """Yield the folders for the kernels of the file `source`, best first. Some may be absent or read-only.

    The one beside the source is as trustworthy as the bytecode that Python keeps there. Every other lies
    in a folder that is the user's alone.
    """
    # Two installations never share a folder, so neither clears out the other's kernels.
    installation = hashlib.sha256(os.fsencode(source.parent)).hexdigest()[:16]
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield from _private(Path(chosen).absolute(), installation, create)
        return
    yield source.parent / "__pycache__"
    with suppress(RuntimeError):  # the user has no home
        yield from _private(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"), installation, create)
    with suppress(FileNotFoundError):  # no temporary folder can be written
        yield from _private(Path(tempfile.gettempdir()), installation, create)


def _private(parent: Path, installation: str, create: bool) -> Iterator[Path]:
    """Yield a folder under `parent`, unless another user could write to it or put another in its place."""
    folder = parent / f"vocalsift-kernels-{os.getuid()}"
    try:
        if create:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.lstat()
        modes_above = [above.stat().st_mode for above in folder.resolve().parents]
    except OSError:
        return
    is_own = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
    is_shared = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    is_replaceable = any(mode & stat.S_IWOTH and not mode & stat.S_ISVTX for mode in modes_above)
    if is_own and not is_shared and not is_replaceable:
        yield folder / installation
