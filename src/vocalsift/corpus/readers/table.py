"""A table with a row for each utterance, or one such table for each split or person."""

from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path

import pandas as pd

from vocalsift.audio.decoding.blocks import seconds_of
from vocalsift.base.errors import Refusal
from vocalsift.corpus.listing import PROBLEM, ROW, Listing, stacked
from vocalsift.corpus.locating import locate
from vocalsift.corpus.problems import Choice, Unsure, examples, refusal
from vocalsift.corpus.recordings import bare, is_recording, printable, suffix_of, tidy_file
from vocalsift.corpus.request import Request
from vocalsift.corpus.speaking import number_channels
from vocalsift.corpus.tables.cells import TABLE_SUFFIXES, WORKBOOKS, Sheet, read_sheet
from vocalsift.corpus.tables.columns import Roles, column_choice, column_for, find_column, no_such_column, role_of
from vocalsift.corpus.tables.units import Reach, checked_unit
from vocalsift.corpus.vocabulary import split_within
from vocalsift.settings.corpus import Source

# This many recordings are enough to tell the unit of a table's times.
MOST_OPENED = 15


def read(request: Request) -> Listing:
    if not request.path.is_dir():
        return read_tables("table", request, [request.path.name], sheet=request.source.table)
    if tables := named_tables(request):
        return read_tables("table", request, tables)
    tables = find_tables(request, 0) or find_tables(request, 1) or find_tables(request, 0, labelled=False)
    if not tables:
        raise Refusal(f"{request.path} holds no table with a column of files. Give the table itself as corpus.path.")
    return read_found(request, tables)


def read_rows(path: Path, sheet: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table's cells as typed, and beside them each row's file, path, start, end and named columns.

    The second table's `attrs["notes"]` say how it was read.
    """
    found = read_sheet(path, sheet)
    listing = _in_seconds(locate(rows_of(found, {}), [path.absolute().parent]), found, {})
    number_channels(listing)
    listing.drop_faulty()
    if listing.problems:
        raise refusal(f"{path} cannot be used:", listing.problems)
    rows = listing.table.drop(columns=["corpus", "take", ROW, PROBLEM]).set_axis(found.cells.index)
    rows.attrs["notes"] = listing.notes
    return found.cells, rows


def named_tables(request: Request) -> list[str]:
    """Return the file that `corpus.table` names in the corpus's folder, or the tables that fit it as a glob."""
    name = request.source.table or ""
    if (request.folder / name).is_file():
        return [name]
    return [file for file in _possible_tables(request) if "." in name and fnmatchcase(file, name)]


def read_found(request: Request, tables: list[str]) -> Listing:
    """Read the one table that was found in a folder, or several that each list other recordings."""
    name = request.source.table
    if named := [table for table in tables if Path(table).stem == name]:
        return read_tables("table", request, named[:1])
    if name and (len(tables) > 1 or suffix_of(tables[0]) not in WORKBOOKS):
        raise Refusal(f"corpus.table: {request.path} has no table {name!r}, only {', '.join(tables)}.")
    splits = set(map(split_within, tables)) - {None}
    if len(tables) == 1 or len(splits) == len(tables):
        return read_tables("table", request, tables, sheet=name)
    if len({tuple(read_sheet(request.folder / table, preview=True).cells) for table in tables}) == 1:
        listing = read_tables("table", request, tables)
        if not listing.table.duplicated(["path", "start"]).any():
            return listing.noting(f"{examples(tables)} are read as one table. corpus.table chooses among them.")
    choices = [Choice(Source(table=table)) for table in tables]
    doubt = f"{request.path} holds several tables of recordings. A * in the name stands for several."
    raise Unsure(doubt, choices)


def read_tables(
    format: str,
    request: Request,
    tables: list[str],
    *,
    roles: Roles | None = None,
    sheet: str | None = None,
    audio: Path | None = None,
) -> Listing:
    """Read `tables` as one. Where there are several, their paths give the split, or else a column `table`."""
    chosen = {**(roles or {}), **request.source.columns}

    def sheet_of(table: str) -> Sheet:
        found = read_sheet(request.folder / table, sheet, [*chosen.values(), request.target])
        if len(tables) > 1 and not all(map(split_within, tables)):
            if "table" not in found.cells:
                found.cells = found.cells.assign(table=printable(table.rpartition(".")[0]))
        elif len(tables) > 1 and not column_for("split", found.cells, chosen):
            found.cells = found.cells.assign(split=split_within(table))
        return found

    parts = []
    for folder, beside in groupby(tables, lambda table: table.rpartition("/")[0]):
        homes = request.audio or [audio or request.folder / folder, request.folder]
        sheets = list(map(sheet_of, beside))
        listing = locate(stacked([rows_of(found, chosen) for found in sheets]), homes)
        for found in sheets:
            listing = _in_seconds(listing, found, chosen)
        parts.append(_placed_within(folder, listing, request) if folder else listing)
    return replace(stacked(parts), format=format)


def rows_of(sheet: Sheet, chosen: Roles) -> Listing:
    if sheet.cells.empty:
        raise Refusal(f"{sheet.path} has no rows of recordings.")
    listing, cells = cuts(sheet, chosen)
    listing = listing.with_cells(cells, chosen).keeping(~cells.index.isin(sheet.problems))
    return listing.objecting(sheet.problems.values())


def _in_seconds(listing: Listing, sheet: Sheet, chosen: Roles) -> Listing:
    """Check the unit of the times in the rows that `sheet` gave, once their recordings have been found."""
    if not any(notation := sheet.times(chosen).notation(sheet.cells)):
        return listing
    table = listing.table.copy()
    is_own = table[ROW].str.startswith(f"{sheet.name}, row ")
    last_rows = table[is_own].dropna(subset="end").sort_values("end").drop_duplicates("path", keep="last")
    sample = last_rows.iloc[:: len(last_rows) // MOST_OPENED + 1]
    per_second, notes = checked_unit(sheet.name, notation, map(Reach, sample["end"], map(seconds_of, sample["path"])))
    table.loc[is_own, ["start", "end"]] /= per_second
    return replace(listing, table=table).noting(*notes)


def cuts(sheet: Sheet, chosen: Roles) -> tuple[Listing, pd.DataFrame]:
    """Return the files and times of a sheet's rows, still without their paths, and its other columns."""
    if (column := file_column(sheet, chosen)) is None:
        raise _no_file_column(sheet, chosen)
    times = sheet.times(chosen)
    files = list(map(tidy_file, sheet.cells[column]))
    rows = [f"{sheet.name}, row {number}" for number in sheet.cells.index]
    table = pd.DataFrame({"file": files, ROW: rows}, dtype=object)
    if times.roles:
        records = sheet.cells[list(set(times.roles.values()))].to_dict("records")
        stretches = map(times.stretch, records, table[ROW] + ": " + table["file"])
        table = table.join(pd.DataFrame(list(stretches), columns=["start", "end", PROBLEM], dtype=object))
    typed = {name: role for role, name in {"file": column, **times.roles}.items()}
    listing = replace(Listing.of("table", table), typed=typed, sources=[str(sheet.path)], notes=sheet.notes)
    return listing, sheet.cells.drop(columns=list(typed))


def file_column(sheet: Sheet, chosen: Roles) -> str | None:
    """Return the column that is named for files, or else the only one that holds names of recordings."""
    top = sheet.cells.head(50)
    holding = [
        column for column in top.columns if 2 * sum(is_recording(cell.strip()) for cell in top[column]) > len(top)
    ]
    if len(holding) == 1 and not find_column(chosen.get("file") or "file", top.columns):
        return holding[0]
    return column_for("file", sheet.cells, chosen)


def find_tables(request: Request, depth: int, *, labelled: bool = True, or_named: tuple[str, ...] = ()) -> list[str]:
    """Return the tables that many folders down that list files and, if `labelled`, seem to hold the target."""
    tables = [file for file in _possible_tables(request) if file.count("/") == depth]
    return [file for file in tables if lists_files(request, file, labelled=labelled, or_named=or_named)]


def _possible_tables(request: Request) -> list[str]:
    transcripts = {f"{bare(file)}.txt" for file in request.recordings}
    spoken_for = {Path(name).name for name in (*request.source.join, *request.turns)}
    return [
        file
        for file in request.files
        if suffix_of(file) in TABLE_SUFFIXES
        and file not in transcripts
        and not Path(file).name.startswith("~$")  # Excel's lock on an open workbook
        and Path(file).name not in spoken_for
        and not request.excludes(file)
    ]


def has_chosen_columns(tables: list[str], request: Request) -> bool:
    """Whether the settings name a column of one of `tables`, which shows that it is meant."""
    source = request.source
    named = [name for name in (*source.columns.values(), *source.raters, request.target) if name and name != "label"]
    if not tables or not named or source.join:
        return False
    columns = read_sheet(request.folder / tables[0], None, named, preview=True).cells.columns
    return any(find_column(name, columns) for name in named)


def lists_files(request: Request, file: str, *, labelled: bool, or_named: tuple[str, ...] = ()) -> bool:
    chosen = request.source.columns
    wanted = [name for name in (chosen.get("label"), chosen.get(request.target), request.target, *or_named) if name]
    try:
        sheet = read_sheet(request.folder / file, None, [*chosen.values(), request.target], preview=True)
        if not file_column(sheet, chosen):
            return False
    except Unsure:
        return True
    except Refusal:  # a damaged CSV must be reported, whereas other files may never have been tables
        return suffix_of(file) in (".csv", ".tsv", *WORKBOOKS) and not labelled
    roles = {role_of(name) for name in wanted} - {None}
    return not labelled or any(role_of(name) in roles or find_column(name, wanted) for name in sheet.cells.columns)


def _placed_within(folder: str, listing: Listing, request: Request) -> Listing:
    """Tell apart the rows and files of tables in different folders."""
    table, prefix = listing.table, f"{printable(folder)}/"
    is_within = table["path"].str.startswith(f"{request.folder / folder}/") & ~table["file"].str.startswith(("/", ".."))
    return listing.assigning(file=table["file"].mask(is_within, prefix + table["file"]), **{ROW: prefix + table[ROW]})


def _no_file_column(sheet: Sheet, chosen: Roles) -> Refusal:
    cells = sheet.cells
    if name := chosen.get("file"):
        return no_such_column("corpus.columns.file", name, cells.columns)
    distinct = [column for column in cells.columns if cells[column].is_unique]
    return Unsure(
        f"{sheet.path} needs a header with a column named file, but has: {', '.join(cells.columns)}.",
        [column_choice("file", column, cells[column], chosen, likely=False) for column in distinct],
    )
