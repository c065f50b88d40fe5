"""Find the recordings that a table names, and those that it does not."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from vocalsift.audio.suffixes import LOSSLESS_SUFFIXES
from vocalsift.base.errors import counted
from vocalsift.corpus.drafts import Draft, Entry, Request
from vocalsift.corpus.identities import composed
from vocalsift.corpus.problems import Problem, examples
from vocalsift.corpus.recordings import all_files, bare, is_recording, printable, suffix_of

# Paths are plain strings here, since a Path for each of many thousand recordings costs more than all the rest.


def tidy_file(cell: str) -> str:
    return cell.strip().replace("\\", "/").removeprefix("./")


def locate(draft: Draft, entries: list[Entry], folders: list[Path]) -> None:
    """Set the path of each of `entries` from its file, which may lack its suffix.

    Of `folders`, the one that holds the most is taken. Only if none holds any is the first searched in depth, so
    that one missing file is never replaced by a namesake.
    """
    files = {entry.file for entry in entries} - {""}
    found = _in_fullest(list(dict.fromkeys(map(str, folders))), files)
    if files and not any(found.values()):
        found = _search(folders[0], files)
        _note_whereabouts(draft, folders[0], found)
    missing = f"Files are looked for in {printable(str(folders[0]))}. Set corpus.audio, or corpus.exclude these."
    for entry in entries:
        paths = _best(found.get(entry.file, []))
        entry.path = paths[0] if paths else f"{folders[0]}/{entry.file}"
        if entry.problem or len(paths) == 1:
            continue
        if not entry.file:
            entry.problem = Problem("the file is not named", entry.row)
        elif paths:
            place = f"{entry.place} ({examples(printable(os.path.relpath(path, folders[0])) for path in paths)})"
            entry.problem = Problem("several files fit the name", place, "Name their folder with corpus.audio.")
        else:
            entry.problem = Problem("the file does not exist", entry.place, missing)


def mention_unlisted(draft: Draft, request: Request) -> None:
    """Name the recordings that no entry accounts for: all in a corpus's folder, or else those beside listed ones."""
    shelves = _Shelves()
    listed = {*(entry.path for entry in draft.entries), *draft.accounted}
    if request.path.is_dir():
        present = {f"{request.folder}/{file}" for file in request.files if is_recording(file)}
    else:
        present = set()
    if draft.sources:
        folders = {path.rpartition("/")[0] for path in listed}
        present |= {path for folder in folders for path in shelves.recordings(folder)}
    if not present - listed:
        return
    real = cache(os.path.realpath)

    def resolved(path: str) -> tuple[str, str]:
        folder, _, name = path.rpartition("/")
        return real(folder), name

    known = set(map(resolved, listed))
    unlisted = {resolved(path): path for path in sorted(present - listed) if resolved(path) not in known}
    names = examples(printable(Path(source).name) for source in draft.sources)
    for path in unlisted.values():
        file = printable(path.removeprefix(f"{request.folder}/"))
        draft.skipped.append((file, "corpus.exclude leaves it out" if request.excludes(file) else f"not in {names}"))


class _Shelves:
    """The recordings in each folder, which is listed once."""

    def __init__(self) -> None:
        self._by_name = cache(lambda folder: _index(self.recordings(folder)))

    def recordings(self, folder: str) -> list[str]:
        try:
            names = os.listdir(folder)  # noqa: PTH208
        except (OSError, ValueError):
            return []
        return [f"{folder}/{name}" for name in sorted(names) if is_recording(name) and not name.startswith(".")]

    def holding(self, path: str) -> list[str]:
        folder, _, name = path.rpartition("/")
        found = self._by_name(folder).get(composed(name))
        if found and path in found:
            return [path]
        return found or ([path] if os.path.isfile(path) else [])  # noqa: PTH113


def _in_fullest(folders: list[str], files: set[str]) -> dict[str, list[str]]:
    shelves = _Shelves()
    tried = []
    for folder in folders:
        found = {file: shelves.holding(file if os.path.isabs(file) else f"{folder}/{file}") for file in files}  # noqa: PTH117
        if all(found.values()):
            return found
        tried.append(found)
    return max(tried, key=lambda paths: sum(map(bool, paths.values())))


def _index(paths: Iterable[str]) -> dict[str, list[str]]:
    """Return `paths` by their names, with and without the suffix."""
    index: dict[str, list[str]] = {}
    for path in paths:
        name = composed(path.rpartition("/")[2])
        index.setdefault(name, []).append(path)
        index.setdefault(bare(name), []).append(path)
    return index


def _best(paths: list[str]) -> list[str]:
    return paths if len(paths) < 2 else [path for path in paths if suffix_of(path) in LOSSLESS_SUFFIXES] or paths


def _search(folder: Path, files: set[str]) -> dict[str, list[str]]:
    """Return the recordings anywhere under `folder` whose path ends with each file, or the other way round."""
    index = _index(file for file in all_files(folder) if is_recording(file))
    found = {}
    for file in files:
        typed = f"/{bare(composed(file))}"
        namesakes = {path: f"/{bare(composed(path))}" for path in index.get(composed(file.rpartition("/")[2]), [])}
        found[file] = [
            f"{folder}/{path}" for path, own in namesakes.items() if own.endswith(typed) or typed.endswith(own)
        ]
    return found


def _note_whereabouts(draft: Draft, folder: Path, found: dict[str, list[str]]) -> None:
    best = {file: _best(paths)[0] for file, paths in found.items() if paths}
    homes = sorted({printable(os.path.relpath(home, folder)) for home in {p.rpartition("/")[0] for p in best.values()}})
    if homes:
        draft.notes.append(f"{counted(len(best), 'file')} were found by name, in {examples(homes)}.")
    if len(homes) == 1 and not any("/" in file for file in best):
        draft.audio = homes[0]
