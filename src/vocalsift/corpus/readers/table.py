"""A table with a row for each utterance, or one such table for each split or person."""

from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path

import pandas as pd

from vocalsift.audio.decoding.blocks import seconds_of
from vocalsift.base.errors import Refusal
from vocalsift.corpus.listing import PROBLEM, ROW, Listing, stacked
from vocalsift.corpus.locating import locate
from vocalsift.corpus.problems import Choice, Unsure, examples, refusal
from vocalsift.corpus.recordings import bare, folder_of, name_of, printable, suffix_of, tidy_file
from vocalsift.corpus.request import Request
from vocalsift.corpus.speaking import number_channels
from vocalsift.corpus.tables.cells import TABLE_SUFFIXES, WORKBOOKS, Sheet, read_sheet
from vocalsift.corpus.tables.columns import column_choice, find_column, no_such_column, role_of
from vocalsift.corpus.tables.units import checked_unit
from vocalsift.corpus.vocabulary import split_within

# This many recordings are enough to tell the unit of a table's times.
MOST_OPENED = 15


def read(request: Request) -> Listing:
    if not request.is_folder:
        return read_tables(request, [request.path.name], sheet=request.source.table)
    if tables := named_tables(request):
        return read_tables(request, tables)
    tables = find_tables(request, 0) or find_tables(request, 1) or find_tables(request, 0, labelled=False)
    if not tables:
        raise Refusal(f"{request.path} holds no table with a column of files. Give the table itself as corpus.path.")
    return read_found(request, tables)


def read_rows(path: Path) -> tuple[pd.DataFrame, Listing]:
    """Return a table's cells as typed, and a listing with the same rows, in which their recordings are found."""
    sheet = read_sheet(path)
    listing = _located([sheet], [path.absolute().parent])
    number_channels(listing)
    listing.drop_faulty()
    if listing.problems:
        raise refusal(f"{path} cannot be used:", listing.problems)
    return sheet.cells, listing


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
        return read_tables(request, named[:1])
    if name and (len(tables) > 1 or suffix_of(tables[0]) not in WORKBOOKS):
        raise Refusal(f"corpus.table: {request.path} has no table {name!r}, only {', '.join(tables)}.")
    splits = set(map(split_within, tables)) - {None}
    if len(tables) == 1 or len(splits) == len(tables):
        return read_tables(request, tables, sheet=name)
    if len({tuple(read_sheet(request.folder / table, preview=True).cells) for table in tables}) == 1:
        listing = read_tables(request, tables)
        if not listing.table.duplicated(["path", "start"]).any():
            listing.note(f"{examples(tables)} are read as one table. corpus.table chooses among them.")
            return listing
    doubt = f"{request.path} holds several tables of recordings. A * in the name stands for several."
    raise Unsure(doubt, [Choice({"table": table}) for table in tables])


def read_tables(
    request: Request, tables: list[str], *, sheet: str | None = None, audio: Path | None = None, **roles: str
) -> Listing:
    """Read `tables` as one. Where there are several, their paths give the split, or else a column `table`.

    `audio` and the columns for `roles` are a format's own, and hold unless the settings name others.
    """

    def sheet_of(table: str) -> Sheet:
        found = read_sheet(request.folder / table, sheet, roles | request.chosen, [request.target])
        if len(tables) > 1 and not all(map(split_within, tables)):
            if "table" not in found.cells:
                found.cells = found.cells.assign(table=printable(table.rpartition(".")[0]))
        elif len(tables) > 1 and not found.column("split"):
            found.cells = found.cells.assign(split=split_within(table))
        return found

    parts = []
    for folder, beside in groupby(tables, folder_of):
        home = request.folder / folder
        part = _located(list(map(sheet_of, beside)), request.audio or [audio or home, request.folder])
        if folder:  # tell apart the rows and files of tables in different folders
            files, prefix = part["file"], f"{printable(folder)}/"
            is_within = part["path"].str.startswith(f"{home}/") & ~files.str.startswith(("/", ".."))
            part["file"], part[ROW] = files.mask(is_within, prefix + files), prefix + part[ROW]
        parts.append(part)
    return stacked(parts)


def _located(sheets: list[Sheet], folders: list[Path]) -> Listing:
    """Return the rows of `sheets`, with their recordings found in one of `folders` and their times in seconds."""
    listing = locate(stacked(list(map(rows_of, sheets))), folders)
    table = listing.table
    for sheet in sheets:
        if any(notation := sheet.times.notation(sheet.cells)):
            is_own = table[ROW].str.startswith(f"{sheet.name}, row ")
            last_rows = table[is_own].dropna(subset="end").sort_values("end").drop_duplicates("path", keep="last")
            sample = last_rows[:: len(last_rows) // MOST_OPENED + 1]
            reaches = zip(sample["end"], map(seconds_of, sample["path"]), strict=True)
            per_second, notes = checked_unit(sheet.name, notation, reaches)
            table.loc[is_own, ["start", "end"]] /= per_second
            listing.note(*notes)
    return listing


def rows_of(sheet: Sheet) -> Listing:
    if sheet.cells.empty:
        raise Refusal(f"{sheet.path} has no rows of recordings.")
    listing, cells = cuts(sheet)
    listing.add_cells(cells, sheet.chosen)
    listing.keep(~cells.index.isin(sheet.problems))
    listing.problems += sheet.problems.values()
    return listing


def cuts(sheet: Sheet) -> tuple[Listing, pd.DataFrame]:
    """Return the files and times of a sheet's rows, still without their paths, and its other columns."""
    if not (column := sheet.file_column()):
        raise _no_file_column(sheet)
    times = {own.name: role for role, own in sheet.times.items()}
    rows = [f"{sheet.name}, row {number}" for number in sheet.cells.index]
    table = pd.DataFrame({"file": list(map(tidy_file, sheet.cells[column])), ROW: rows}, dtype=object)
    if times:
        records = sheet.cells[list(times)].to_dict("records")
        stretches = map(sheet.times.stretch, records, table[ROW] + ": " + table["file"])
        table = table.join(pd.DataFrame(stretches, columns=["start", "end", PROBLEM], dtype=object))
    typed = {column: "file"} | times
    listing = Listing.of("table", table, typed=typed, sources=[str(sheet.path)], notes=sheet.notes)
    return listing, sheet.cells.drop(columns=list(typed))


def find_tables(request: Request, depth: int, *, labelled: bool = True, or_named: tuple[str, ...] = ()) -> list[str]:
    """Return the tables that many folders down that list files and, if `labelled`, seem to hold the target."""
    tables = [file for file in _possible_tables(request) if file.count("/") == depth]
    return [file for file in tables if lists_files(request, file, labelled=labelled, or_named=or_named)]


def _possible_tables(request: Request) -> list[str]:
    transcripts = {f"{bare(file)}.txt" for file in request.recordings}
    spoken_for = {Path(name).name for name in request.source.join + request.turns}
    return [
        file
        for file in request.files
        if suffix_of(file) in TABLE_SUFFIXES
        and file not in transcripts
        and not name_of(file).startswith("~$")  # Excel's lock on an open workbook
        and name_of(file) not in spoken_for
        and not request.excludes(file)
    ]


def has_chosen_columns(tables: list[str], request: Request) -> bool:
    """Whether the settings name a column of one of `tables`, which shows that it is meant."""
    source = request.source
    named = [name for name in (*request.chosen.values(), *source.raters, request.target) if name and name != "label"]
    if not tables or not named or source.join:
        return False
    columns = read_sheet(request.folder / tables[0], expected=named, preview=True).cells
    return any(find_column(name, columns) for name in named)


def lists_files(request: Request, file: str, *, labelled: bool, or_named: tuple[str, ...] = ()) -> bool:
    chosen = request.chosen
    wanted = [name for name in (chosen.get("label"), chosen.get(request.target), request.target, *or_named) if name]
    try:
        sheet = read_sheet(request.folder / file, None, chosen, [request.target], preview=True)
        if not sheet.file_column():
            return False
    except Unsure:
        return True
    except Refusal:  # a damaged CSV must be reported, whereas other files may never have been tables
        return suffix_of(file) in (".csv", ".tsv", *WORKBOOKS) and not labelled
    roles = {role_of(name) for name in wanted} - {None}
    return not labelled or any(role_of(name) in roles or find_column(name, wanted) for name in sheet.cells)


def _no_file_column(sheet: Sheet) -> Refusal:
    cells, chosen = sheet.cells, sheet.chosen
    if name := chosen.get("file"):
        return no_such_column("corpus.columns.file", name, cells.columns)
    return Unsure(
        f"{sheet.path} needs a header with a column named file, but has: {', '.join(cells)}.",
        [column_choice("file", column, cells[column], chosen) for column in cells if cells[column].is_unique],
    )
