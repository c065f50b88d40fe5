"""A CSV with `file` and `label`, and optionally `speaker`, `text`, `start` and `end`."""

import csv
import io
import re
from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.corpus.readers.rows import add_row, read_text
from vocalsift.corpus.recordings import Listing

SUFFIXES = {".csv", ".tsv", ".txt"}
DELIMITERS = ",;\t|"
TITLE_ROWS = 20
# A column's own name wins over its other spellings.
SPELLINGS = {
    "file": ("filename", "path", "filepath", "audio", "wav"),
    "label": ("emotion", "class", "style"),
    "speaker": ("speakerid", "spk", "actor", "subject"),
    "text": ("sentence", "word", "transcription", "transcript"),
    "start": ("starttime", "begin", "onset"),
    "end": ("endtime", "stop", "offset"),
}


def recognises(path: Path) -> bool:
    return path.is_file()


def tables_in(folder: Path) -> list[Path]:
    """Return the tables directly in `folder` that have a `file` and a `label` column."""
    found = []
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in SUFFIXES and path.is_file() and not path.name.startswith("."):
            # Only the header matters here; `read` refuses a table whose text is not UTF-8.
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                if _find_header(file.read(1 << 16).replace("\0", "").lstrip("\ufffd")):
                    found.append(path)
    return found


def read(path: Path) -> Listing:
    if path.is_dir():
        tables = tables_in(path)
        if len(tables) != 1:
            held = ", ".join(table.name for table in tables) or "none"
            raise Refusal(
                f"{path} should hold one table with file and label columns, but has: {held}. Name the table itself."
            )
        path = tables[0]
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise Refusal(f"{path} is a workbook. Save its sheet as 'CSV UTF-8'.")
    text = read_text(path)
    if not (header := _find_header(text)):
        first = text.strip().partition("\n")[0][:80]
        raise Refusal(f"{path} needs a header with the columns file and label, but it starts with {first!r}.")
    delimiter, skip = header
    listing = Listing("table")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        names, *body = list(reader)[skip:]
    except csv.Error as error:
        raise Refusal(f"{path}, line {reader.line_num}: {error}. Is a quotation mark left open?") from None
    columns = _columns(names, path)
    width = max(index for index, name in enumerate(names) if name.strip()) + 1
    for number, cells in enumerate(body, skip + 2):
        row = f"{path.name}, row {number}"
        values = {column: cells[index] for column, index in columns.items() if index < len(cells)}
        if not "".join(cells).strip() or cells == names:
            continue
        if "".join(cells[width:]).strip():
            listing.problems.append(
                f"{row}: it has more cells than the header; quote any text that holds {delimiter!r}"
            )
        elif any(
            "\n" in value.strip() and delimiter in value for column, value in values.items() if column != "text"
        ) or ("\n" in cells[-1].strip() and re.search(rf"\n.*\.\w{{2,4}}{re.escape(delimiter)}", cells[-1])):
            listing.problems.append(f"{row}: a quotation mark is left open, and swallows the rows below")
        elif delimiter == "," and any(
            re.fullmatch(r"[1-9]\d{0,2},\d{3}", values.get(c, "").strip()) for c in ("start", "end")
        ):
            listing.problems.append(f"{row}: the comma in a time may mark decimals or thousands; write it with a point")
        else:
            add_row(listing, path.parent, row, values)
    ignored = [name.strip() for index, name in enumerate(names) if name.strip() and index not in columns.values()]
    if ignored:
        listing.notes.append(f"Columns that were not used: {', '.join(ignored)}.")
    return listing


def _key(name: str) -> str:
    """`File name`, `file_name` and `Start (s)` become `filename` and `start`."""
    return re.sub(r"[(\[](s|sec|seconds)[)\]]|[\W_]", "", name.lower())


def _find_header(text: str) -> tuple[str, int] | None:
    """Return the delimiter, and how many rows stand above the header."""
    for delimiter in DELIMITERS:
        top = [line[:10_000] for line in text.split("\n", TITLE_ROWS)[:TITLE_ROWS]]
        for number, cells in enumerate(
            csv.reader((f"{line}\n" for line in top), delimiter=delimiter, skipinitialspace=True)
        ):
            keys = set(map(_key, cells))
            if all(keys & {column, *SPELLINGS[column]} for column in ("file", "label")):
                return delimiter, number
    return None


def _columns(names: list[str], path: Path) -> dict[str, int]:
    columns = {}
    for column, others in SPELLINGS.items():
        found = [i for i, name in enumerate(names) if _key(name) == column] or [
            i for i, name in enumerate(names) if _key(name) in others
        ]
        if len(found) > 1:
            both = " and ".join(repr(names[index]) for index in found)
            raise Refusal(f"{path}: the columns {both} could each be the {column}. Give only one the name {column}.")
        if found:
            columns[column] = found[0]
    return columns
