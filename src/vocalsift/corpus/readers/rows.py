"""What tables, audformat and Kaldi share: reading text, and turning one row of cells into a recording."""

import re
from collections.abc import Mapping
from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.corpus.recordings import Listing, Recording

LARGEST_TABLE = 256 << 20
_TIME = re.compile(r"(?:(\d+) days? )?(?:(?:(\d+):)?(\d+):)?(\d*[.,]?\d+(?:e[-+]?\d\d?)?|\d+\.) ?s?", re.ASCII)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_TABLE:
            raise Refusal(f"{path} is larger than the limit of {LARGEST_TABLE >> 20} MB for a table.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text. In a spreadsheet, save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None


def add_row(listing: Listing, folder: Path, row: str, cells: Mapping[str, str]) -> None:
    """Add the recording that `cells` describe, or what is wrong with them. Paths are relative to `folder`."""
    file, problems = cells.get("file", "").strip().replace("\\", "/"), []
    if not file or "\0" in file:
        problems.append("the file is not named")
    if not cells.get("label", "").strip():
        problems.append("the label is empty")
    times: list[float | None] = []
    for column in ("start", "end"):
        text = cells.get(column, "").strip().lower()
        if match := _TIME.fullmatch(text):
            parts = (float(part.replace(",", ".")) for part in match.groups("0"))
            times.append(sum(part * unit for part, unit in zip(parts, (86400, 3600, 60, 1), strict=True)))
        else:
            times.append(None)
            if text not in ("", "nat", "nan", "na"):
                problems.append(f"{column} is {cells[column]!r}, which is not a time in seconds from 0")
    start, end = times
    if end is not None and end <= (start or 0):
        problems.append(f"end ({end:g}) is not after start ({start or 0:g})")
    listing.problems += [f"{row}: {file + ': ' if file else ''}{problem}" for problem in problems]
    if not problems:
        names = (cells["label"], cells.get("speaker", ""), cells.get("text", ""))
        listing.recordings.append(
            Recording(file.removeprefix("./"), str(folder / file), *names, start=start, end=end, row=row)
        )
