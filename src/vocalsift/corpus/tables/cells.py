"""The one reader of tables: delimited text, workbooks, JSON lines and parquet, all as cells of text."""

import csv
import datetime
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vocalsift.base.errors import Refusal
from vocalsift.corpus.problems import Choice, Problem, Unsure, refusal
from vocalsift.corpus.recordings import is_recording, printable
from vocalsift.corpus.tables.columns import Roles, column_for, find_column, key, no_such_column, role_of
from vocalsift.corpus.tables.times import Times, find_times, meaning_of
from vocalsift.settings.section import tidy_name

if TYPE_CHECKING:
    import pandas as pd
    from python_calamine import CalamineWorkbook

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
JSON_LINES = {".jsonl", ".ndjson", ".json"}
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".parquet", *WORKBOOKS, *JSON_LINES}
LARGEST_TABLE = 256 << 20
DELIMITERS = ",;\t|"
TITLE_ROWS = 20
MOST_EMPTY_CELLS = 5_000_000
_OPEN_QUOTE = "a quotation mark is left open, and swallows the rows below"
_XLSX_FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]{1,3})([0-9]{1,7})"[^>/]*>\s*<[^/]')
_ODS_ELEMENT = re.compile(rb"<table:(?:covered-)?table(-row|-cell)?( [^>]*)?/?>")

Grid = list[list[str]]  # rows of cells


class Sheet:
    """A table as text. The index of `cells` holds the rows' numbers, as a spreadsheet shows them."""

    cells: "pd.DataFrame"

    def __init__(self, path: Path, chosen: Roles, expected: Iterable[str]) -> None:
        self.path, self.name, self.chosen = path, printable(path.name), chosen
        self.expected = {key(name) for name in (*chosen.values(), *expected) if name}  # in its header
        self.decimal_comma = False  # whether 1,250 is certainly a decimal: in a workbook, or if commas part no cells
        self.problems: dict[int, Problem] = {}  # of the rows that cannot be trusted
        self.notes: list[str] = []

    def column(self, role: str) -> str | None:
        return column_for(role, self.cells, self.chosen)

    def file_column(self) -> str | None:
        """Return the column that is named for files, or else the only one that holds names of recordings."""
        top = self.cells.head(50)
        holding = [column for column in top if 2 * sum(map(is_recording, top[column].str.strip())) > len(top)]
        if len(holding) == 1 and not find_column(self.chosen.get("file") or "file", top):
            return holding[0]
        return self.column("file")

    @cached_property
    def times(self) -> Times:
        return find_times(self.cells.columns, self.chosen, self.decimal_comma)

    def fault(self, row: int, cause: str, remedy: str = "") -> None:
        self.problems[row] = Problem(cause, f"{self.name}, row {row}", remedy)

    def sound_cells(self, *columns: str) -> "pd.DataFrame":
        """Return the cells, or stop if any row cannot be trusted or if one of `columns` is absent."""
        if self.problems:
            raise refusal(f"{self.path} cannot be used:", self.problems.values())
        if absent := set(columns).difference(self.cells):
            raise no_such_column(self.name, min(absent), self.cells.columns)
        return self.cells


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def text_table(rows: Any, columns: Any = None, index: Any = None) -> "pd.DataFrame":
    """Return `rows` as Python's strings, which unlike Arrow's hold any file's name, with "" where a row has none."""
    import pandas as pd

    table = pd.DataFrame(rows, index, columns, dtype=object)
    return table.where(table.notna(), "")


def read_sheet(
    path: Path,
    name: str | None = None,
    chosen: Roles | None = None,
    expected: Iterable[str] = (),
    *,
    preview: bool = False,
) -> Sheet:
    """Read a table or the workbook's sheet of that `name`, or for a `preview` at least its first rows.

    Columns that are `chosen` for a role, or `expected`, help to tell its header from the titles above it.
    """
    sheet, suffix = Sheet(path, chosen or {}, expected), path.suffix.lower()
    if suffix in WORKBOOKS:
        _read_workbook(sheet, name, preview)
    elif name is not None:
        raise Refusal(f"corpus.table is {name!r}, but {path} is not a workbook, so it has no sheets.")
    elif suffix == ".parquet":
        sheet.cells = _parquet(path)
    else:
        text, encoding = _decoded(path)
        if suffix in JSON_LINES:
            sheet.cells = _json(path, text)
        else:
            _read_delimited(sheet, text, preview)
        if not encoding.startswith(("utf", "ascii")):
            sheet.notes = [f"{sheet.name} was read as {encoding}. If its letters look wrong, save it as 'CSV UTF-8'."]
    return sheet


def read_lines(path: Path) -> dict[str, str]:
    """Return the lines that are not blank, under places such as `line 3`."""
    return {f"line {number}": line for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()}


def read_text(path: Path) -> str:
    return _decoded(path)[0]


def _decoded(path: Path) -> tuple[str, str]:
    """Return a file's text, with a line feed between its lines, and its encoding."""
    from bs4.dammit import UnicodeDammit

    if not (raw := _bytes(path)):
        return "", "utf-8"
    decoded = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"])
    content = decoded.unicode_markup or ""
    if "\0" in content:
        raise Refusal(f"{path} is not a text file. In a spreadsheet, save it as 'CSV UTF-8'.")
    return content.replace("\r\n", "\n").replace("\r", "\n"), decoded.original_encoding or "utf-8"


def _bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_TABLE:
            raise Refusal(f"{path} is larger than the limit of {LARGEST_TABLE >> 20} MB for a table.")
        return path.read_bytes()
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None


def _read_delimited(sheet: Sheet, text: str, preview: bool) -> None:
    def records_in(lines: Iterable[str], delimiter: str) -> Grid:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            return list(reader)
        except csv.Error as error:
            raise Refusal(f"{sheet.path}, line {reader.line_num}: {error}. Is a quotation mark left open?") from None

    top = [f"{line[:100_000]}\n" for line in text.split("\n", TITLE_ROWS)[:TITLE_ROWS]]
    delimiter = max(DELIMITERS, key=lambda candidate: _find_header(sheet, records_in(top, candidate)))
    if preview:
        return _read_grid(sheet, records_in(top, delimiter))
    # An open quotation mark swallows the empty line that is added here.
    *records, last = records_in(io.StringIO(text + "\n\n"), delimiter)
    if last:
        raise Refusal(f"{sheet.path}, row {len(records) + 1}: {_OPEN_QUOTE}.")
    _read_grid(sheet, records)
    sheet.decimal_comma = delimiter != ","
    numbers, width = sheet.cells.index, len(sheet.cells.columns)
    for number in numbers if '"' in text else ():
        if _swallows_rows(delimiter.join(records[number - 1]), delimiter, width):
            sheet.fault(number, _OPEN_QUOTE)
    if len(records) in numbers.difference(list(sheet.problems)) and len(records[-1]) < width:
        sheet.fault(len(records), "the table ends within this row, so it may have been cut short")


def _swallows_rows(record: str, delimiter: str, width: int) -> bool:
    """Whether a record spans lines that look like rows of their own, unlike a cell with a line break."""
    if "\n" not in record:
        return False
    lines = [line.split(delimiter) for line in record.split("\n") if line.strip()]
    with_recordings = sum(any(map(is_recording, cells)) for cells in lines)
    return len(lines) > 1 and (with_recordings > 1 or all(len(cells) >= width for cells in lines))


class _Header(NamedTuple):
    """The greater of two is the likelier header."""

    known: int = 0  # names that mean something
    filled: int = 0
    earliness: int = 0  # minus its index


def _find_header(sheet: Sheet, grid: Grid) -> _Header:
    best = _Header()
    for index, cells in enumerate(grid[:TITLE_ROWS]):
        names = list(filter(None, map(str.strip, cells)))
        if len(names) > 1 and any(map(is_recording, names)):
            break
        known = {key(name) for name in names if role_of(name) or meaning_of(name) or key(name) in sheet.expected}
        # A title fills fewer cells than a header. A header may leave one empty, above the rows' numbers.
        wider = len(names) > (best.filled + 1 if best.filled > 1 else best.filled)
        if len(known) > best.known or (len(known) == best.known and wider):
            best = _Header(len(known), len(names), -index)
    return best


def _read_grid(sheet: Sheet, grid: Grid) -> None:
    found = _find_header(sheet, grid)
    if not found.filled:
        raise Refusal(
            f"{sheet.path} needs a header: a first row with the names of its columns, such as file and label."
        )
    header, *below = grid[-found.earliness :]
    width = max(index for index, name in enumerate(header, 1) if name.strip())
    rows: dict[int, list[str]] = {}
    for number, cells in enumerate(below, 2 - found.earliness):
        if not "".join(cells).strip() or cells == header or (not rows and _continues_header(cells, header)):
            continue
        rows[number] = cells[:width] + [""] * (width - len(cells))
        if "".join(cells[width:]).strip():
            remedy = "Name every column, and quote any text that holds the delimiter."
            sheet.fault(number, "the row has more cells than the header", remedy)
    table = text_table(list(rows.values()), _distinct(header[:width]), list(rows))
    used = [column for column, name in zip(table, header, strict=False) if (name + "".join(table[column])).strip()]
    sheet.cells = table[used]


def _continues_header(cells: list[str], header: list[str]) -> bool:
    """Surveys export each question's wording under its name, and Qualtrics a further row of JSON."""
    repeated = sum(bool(key(name)) and key(name) == key(cell) for name, cell in zip(header, cells, strict=False))
    return (repeated > 1 and not any(map(is_recording, cells))) or cells[0].startswith('{"ImportId"')


def _distinct(names: Iterable[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for number, typed in enumerate(names, 1):
        name = tidy_name(typed) or f"column {number}"
        while name in distinct:
            name += f" ({number})"
        distinct[name] = None
    return list(distinct)


def _read_workbook(sheet: Sheet, wanted: str | None, preview: bool) -> None:
    from python_calamine import CalamineError, CalamineWorkbook

    path, suffix = sheet.path, sheet.path.suffix.lower()
    try:
        content = _bytes(path)
        if suffix != ".xls":  # whose sheets are small
            _refuse_far_cells(path, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if wanted not in (None, *book.sheet_names):
            raise Refusal(f"{path} has no sheet {wanted!r}, only {', '.join(book.sheet_names)}.")
        merges = suffix != ".ods"  # the library cannot tell those of that format
        grids = {name: _grid(book, name, merges) for name in book.sheet_names if wanted in (None, name)}
    except (CalamineError, OSError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, UnicodeError) as error:
        raise Refusal(f"{path} is not a workbook that can be read ({error}). Save it again.") from None
    filled = [name for name in grids if any(map(any, grids[name]))]
    candidates = [name for name in filled if _names_files(grids[name])] or filled
    if len(candidates) > 1 and not preview:
        raise Unsure(f"{path} has several sheets.", [Choice({"table": name}) for name in candidates])
    _read_grid(sheet, grids[candidates[0]] if candidates else [])
    sheet.decimal_comma = True
    if len(filled) > 1:
        sheet.notes = [f"Of the sheets of {sheet.name}, {candidates[0]!r} was read. corpus.table chooses another."]


def _refuse_far_cells(path: Path, content: bytes) -> None:
    """The library fills a rectangle up to a sheet's farthest cell, which one stray space makes gigabytes."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml|content\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as part:
                filled = _filled_in_ods if name == "content.xml" else _filled_in_xlsx
                cells = list(filled(part.read(LARGEST_TABLE)))
            last_row, last_column = map(max, zip((0, 0), *cells, strict=True))
            if last_row * last_column - len(cells) > MOST_EMPTY_CELLS:
                raise Refusal(
                    f"{path} has a sheet that is nearly empty, but reaches row {last_row} and column {last_column}. "
                    "Delete the stray cells there, which may hold only a space."
                )


def _filled_in_xlsx(xml: bytes) -> Iterator[tuple[int, int]]:
    for letters, row in _XLSX_FILLED_CELL.findall(xml):
        yield int(row), sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _filled_in_ods(xml: bytes) -> Iterator[tuple[int, int]]:
    row = column = 0
    for kind, attributes in _ODS_ELEMENT.findall(xml):
        repeated = re.search(rb'-repeated="(\d{1,9})"', attributes)
        count = int(repeated[1]) if repeated else 1
        if kind == b"-cell":
            column += count
            if b"value-type" in attributes:
                yield row, column
        else:  # a row, or a new sheet
            row, column = row + count if kind else 0, 0


def _grid(book: "CalamineWorkbook", name: str, merges: bool) -> Grid:
    """Return a sheet's cells. One that is merged over several rows holds for each of them."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    grid = [list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else []:
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def _names_files(grid: Grid) -> bool:
    return any(role_of(cell) == "file" or is_recording(cell) for row in grid[:TITLE_ROWS] for cell in row)


def _json(path: Path, text: str) -> "pd.DataFrame":
    """Numbers are kept as they were typed."""
    as_typed = json.JSONDecoder(parse_float=str, parse_int=str)
    records: dict[int, Any] = {}
    number = 1
    try:
        if text.lstrip().startswith("["):
            records = dict(enumerate(as_typed.decode(text), 1))
        else:
            for number, line in enumerate(text.split("\n"), 1):
                if line.strip():
                    records[number] = as_typed.decode(line)
    except (json.JSONDecodeError, RecursionError) as error:
        raise Refusal(f"{path}, row {number} is not JSON ({error}). Each line should hold one object.") from None
    for number, record in records.items():
        if not isinstance(record, dict):
            raise Refusal(f'{path}, row {number} is not an object, such as {{"file": "x.wav", "label": "sad"}}.')
    keys = dict.fromkeys(name for record in records.values() for name in record)
    rows = [[_as_text(record.get(name)) for name in keys] for record in records.values()]
    return text_table(rows, _distinct(map(_as_text, keys)), list(records))


def _parquet(path: Path) -> "pd.DataFrame":
    import pyarrow
    import pyarrow.parquet

    def plain(column: pyarrow.ChunkedArray) -> list[object]:
        if pyarrow.types.is_floating(column.type):  # the shortest text for its own precision
            return [None if text == "nan" else text for text in column.cast(pyarrow.string()).to_pylist()]
        if pyarrow.types.is_duration(column.type):
            column = column.cast(pyarrow.duration("us"), safe=False)
        return column.to_pylist()

    try:
        table = pyarrow.parquet.ParquetFile(io.BytesIO(_bytes(path))).read(use_threads=False)
        values = [list(map(_as_text, plain(column))) for column in table.columns]
        columns = _distinct(table.column_names)
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError, OverflowError) as error:
        raise Refusal(f"{path} is not a parquet table that can be read ({error}).") from None
    return text_table(dict(zip(columns, values, strict=True)), index=range(1, len(table) + 1))


def _as_text(value: object) -> str:
    match value:
        case str():
            return re.sub("[\0\ud800-\udfff]", "\ufffd", value)
        case None | bytes():
            return ""
        case float():
            return f"{value:.15g}"
        case datetime.timedelta():
            return f"{value.total_seconds():.15g}"
        case list():
            return ", ".join(map(_as_text, value))
        case {"path": str(path)}:  # how Hugging Face refers to audio
            return _as_text(path)
        case _:
            return str(value)
