"""Recordings' names, and the walk through a folder of them.

Paths are plain strings here, since a Path for each of many thousand recordings costs more than all the rest.
"""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePath

from vocalsift.audio.suffixes import LOSSLESS_SUFFIXES, RECORDING_SUFFIXES


def audio_files(folder: Path) -> list[PurePath]:
    """Return the recordings under `folder` as sorted relative paths."""
    return [PurePath(name) for name in all_files(folder) if is_recording(name)]


def all_files(folder: Path) -> list[str]:
    """Return the sorted relative paths under `folder`, without hidden files or archive debris."""
    return sorted(_walk(str(folder), "", ()))


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def stem_of(path: str) -> str:
    return bare(name_of(path))


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def is_recording(name: str) -> bool:
    return suffix_of(name) in RECORDING_SUFFIXES


def is_lossless(name: str) -> bool:
    return suffix_of(name) in LOSSLESS_SUFFIXES


def bare(name: str) -> str:
    """Return a recording's name or path without its suffix. Any other dot belongs to the name."""
    return name[: name.rfind(".")] if is_recording(name) else name


def tidy_file(cell: str) -> str:
    return cell.strip().replace("\\", "/").removeprefix("./")


def composed(text: str) -> str:
    """macOS and a spreadsheet may write one accented letter in two ways."""
    return unicodedata.normalize("NFC", text)


def printable(name: str) -> str:
    """Return a file's name with any bytes that are not UTF-8 spelled out."""
    return os.fsencode(name).decode(errors="backslashreplace")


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
            else:
                yield prefix + entry.name
