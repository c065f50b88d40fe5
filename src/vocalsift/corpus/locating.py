"""Find the recordings that a table names, and those that it does not."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from vocalsift.base.errors import counted
from vocalsift.corpus.listing import Listing, Skip
from vocalsift.corpus.matching import namesakes
from vocalsift.corpus.problems import examples
from vocalsift.corpus.recordings import all_files, folder_of, is_lossless, is_recording, name_of, printable, suffix_of
from vocalsift.corpus.request import Request


def locate(listing: Listing, folders: list[Path]) -> Listing:
    """Set each row's path from its file, which may lack its suffix, and return the listing.

    Of `folders`, the one that holds the most is taken. Only if none holds any is the first searched in depth, so
    that one missing file is never replaced by a namesake.
    """
    files, first = listing["file"], folders[0]

    def relative(paths: Iterable[str]) -> list[str]:
        return [printable(os.path.relpath(path, first)) for path in paths]

    named = set(files) - {""}
    found = max((_in_place(folder, named) for folder in dict.fromkeys(map(str, folders))), key=len)
    if named and not found:
        below = namesakes(named, filter(is_recording, all_files(first)))
        found = {file: _best(file, [f"{first}/{path}" for path in paths]) for file, paths in below.items() if paths}
        if homes := sorted(set(relative({folder_of(paths[0]) for paths in found.values()}))):
            listing.note(f"{counted(len(found), 'file')} were found by name, in {examples(homes)}.")
    listing["path"] = [found[file][0] if file in found else f"{first}/{file}" for file in files]
    listing.fault(files == "", "the file is not named")
    remedy = f"Files are looked for in {printable(str(first))}. Set corpus.audio, or corpus.exclude these."
    listing.fault(~files.isin(found), "the file does not exist", remedy)
    rivals = files.map({file: examples(relative(paths)) for file, paths in found.items() if len(paths) > 1})
    listing.fault(rivals.notna(), "several files fit the name", "Name their folder with corpus.audio.", rivals)
    return listing


def mention_unlisted(listing: Listing, request: Request) -> None:
    """Name the recordings that no row accounts for: all in a corpus's folder, or else those beside listed ones."""
    listed = {*listing["path"], *(skip.path for skip in listing.skipped)}
    present = {f"{request.folder}/{file}" for file in request.all_recordings} if request.is_folder else set()
    if listing.sources:
        present.update(_recordings_beside(listed))
    if present <= listed:
        return
    real = cache(os.path.realpath)

    def resolved(path: str) -> tuple[str, str]:
        return real(folder_of(path)), name_of(path)

    known = set(map(resolved, listed))
    unlisted = {resolved(path): path for path in sorted(present - listed) if resolved(path) not in known}
    absent = f"not in {examples(printable(name_of(source)) for source in listing.sources)}"
    for path in unlisted.values():
        file = printable(path.removeprefix(f"{request.folder}/"))
        listing.skipped.append(Skip(file, "corpus.exclude leaves it out" if request.excludes(file) else absent))


def _recordings_beside(paths: set[str]) -> Iterator[str]:
    """Yield the recordings in the folders of `paths`, as far as those exist."""
    for folder in set(map(folder_of, paths)):
        with suppress(OSError, ValueError):
            names = filter(is_recording, sorted(os.listdir(folder)))  # noqa: PTH208
            yield from (f"{folder}/{name}" for name in names if not name.startswith("."))


def _in_place(folder: str, files: set[str]) -> dict[str, list[str]]:
    """Return the paths of those `files` that lie where they say, if perhaps with a suffix that they do not give."""
    paths = {file: os.path.join(folder, file) for file in files}  # noqa: PTH118
    absent = {path for path in paths.values() if not os.path.isfile(path)}  # noqa: PTH113
    meant = namesakes(absent, _recordings_beside(absent))
    found = {file: _best(file, meant[path]) if path in absent else [path] for file, path in paths.items()}
    return {file: own for file, own in found.items() if own}


def _best(file: str, paths: list[str]) -> list[str]:
    """Return the paths with the suffix that `file` gives, or else the lossless ones if there are any."""
    if is_recording(file):
        return [path for path in paths if suffix_of(path) == suffix_of(file)]
    return list(filter(is_lossless, paths)) or paths
