"""The one way to tell which recording a table, or another file's name, means."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from vocalsift.corpus.recordings import bare, composed, tidy_file

if TYPE_CHECKING:
    import pandas as pd

TIME_TOLERANCE = 0.005  # seconds


def namesakes(files: Iterable[str], candidates: Iterable[str], *, loose: bool = False) -> dict[str, list[str]]:
    """Return for each of `files` the candidates whose path has the longest ending in common with its own.

    Suffixes do not count. One path must be the end of the other, unless `loose` lets their folders differ.
    """
    by_whole, by_ending = defaultdict(list), defaultdict(list)
    for candidate in dict.fromkeys(candidates):
        endings = _endings(candidate)
        by_whole[endings[0]].append(candidate)
        for ending in endings:
            by_ending[ending].append(candidate)

    def closest(file: str) -> list[str]:
        for dropped, ending in enumerate(_endings(file)):
            if ending in by_whole:
                return by_whole[ending]
            if ending in by_ending and (loose or not dropped):
                return by_ending[ending]
        return []

    return {file: closest(file) for file in dict.fromkeys(files)}


def matching_rows(recordings: "pd.DataFrame", rows: "pd.DataFrame", *, loose: bool = False) -> list[list[int]]:
    """Return for each of `recordings`, which have a file and a path, the positions of the `rows` that name it.

    They must also agree in whichever of start, end and channel both have. An empty end or channel fits any.
    """
    positions = rows.groupby("file", sort=False).indices
    by_path = namesakes(recordings["path"], rows["file"], loose=loose)
    by_file = namesakes(recordings["file"], rows["file"], loose=loose)
    shared = [column for column in ("start", "end", "channel") if column in rows and column in recordings]
    ours, theirs = (
        table[shared].fillna({"start": 0}).mask(table[shared] == "").to_numpy(float) for table in (recordings, rows)
    )
    found = []
    for file, path, own in zip(recordings["file"], recordings["path"], ours, strict=True):
        # A name that leads through `..`, or from another machine's root, fits only the file as the corpus gives it.
        names = [name for name in by_file[file] if bare(tidy_file(name)) == bare(file) and "/" in file]
        named = [position for name in names or by_path[path] or by_file[file] for position in positions[name].tolist()]
        differs = (abs(theirs[named] - own) > TIME_TOLERANCE).any(axis=1)
        found.append([position for position, other in zip(named, differs, strict=True) if not other])
    return found


def _endings(path: str) -> list[str]:
    """Return `a/b/c`, `b/c` and `c` for `a/b/c.wav`."""
    parts = bare(composed(tidy_file(path))).split("/")
    return ["/".join(parts[first:]) for first in range(len(parts))]
