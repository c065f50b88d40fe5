"""Add columns to a corpus, from more tables or from its files' names."""

import re

import pandas as pd

from vocalsift.base.columns import free_name
from vocalsift.base.errors import Refusal, counted
from vocalsift.corpus.listing import PROBLEM, Listing
from vocalsift.corpus.matching import matching_rows
from vocalsift.corpus.problems import examples, refusal
from vocalsift.corpus.readers.namings import NAMINGS
from vocalsift.corpus.readers.table import cuts
from vocalsift.corpus.recordings import bare, name_of, printable, suffix_of
from vocalsift.corpus.request import Request
from vocalsift.corpus.tables.cells import WORKBOOKS, Sheet, read_sheet, text_table
from vocalsift.corpus.tables.columns import SPELLINGS, Roles, final_names, find_column, role_of
from vocalsift.corpus.vocabulary import normalised


def add_pattern(listing: Listing, request: Request) -> None:
    """Add the named groups of `corpus.pattern`, which replace any column of the same name."""
    if not request.source.pattern or listing.table.empty:
        return
    pattern, files = re.compile(request.source.pattern), listing["file"].tolist()

    def groups_in(file: str, path: str) -> dict[str, str]:
        """Search the file's name, and failing that its path within the corpus."""
        names = (name_of(file), file, printable(path.removeprefix(f"{request.folder}/")))
        return next((match.groupdict("") for name in names if (match := pattern.search(name))), {})

    found = list(map(groups_in, files, listing["path"]))
    if not any(found):
        raise Refusal(f"corpus.pattern matches no file, such as {files[0]}.")
    cells = text_table(found)
    _add(listing, cells, request.chosen, list(cells), "corpus.pattern")
    if listing.format == "pattern":
        labels = cells[[group for group in cells if role_of(group) == "label"]]
        listing.skip((labels == "").all(axis=1), "its name does not fit corpus.pattern")
    elif unmatched := [file for file, groups in zip(files, found, strict=True) if not groups]:
        listing.note(f"corpus.pattern does not match {counted(len(unmatched), 'file')}: {examples(unmatched)}.")


def add_tables(listing: Listing, request: Request) -> None:
    """Add the tables that come with the format, and those of `corpus.join`, which may be sheets of its workbook."""
    naming = NAMINGS.get(listing.format)
    own = [name for name in naming.tables if (request.folder / name).is_file()] if naming else []
    books = [source for source in listing.sources if suffix_of(source) in WORKBOOKS]
    for name in dict.fromkeys(own + request.source.join):
        file, sheet = (books[0], name) if books and "." not in name else (name, None)
        _add_table(listing, read_sheet(request.resolve("corpus.join", file)[0], sheet, request.chosen))


def _add_table(listing: Listing, sheet: Sheet) -> None:
    """Add the columns of `sheet`, matched on its files if it has any, and else on its speakers."""
    sheet.cells = sheet.sound_cells().drop_duplicates()
    if column := sheet.file_column():
        rows, cells = cuts(sheet)
        if problems := list(rows[PROBLEM].dropna()):
            raise refusal(f"corpus.join: {sheet.path} cannot be used:", problems)
        what, keys = "file", rows.typed
        matched = matching_rows(listing.table, rows.table[["file", "start", "end"] if len(keys) > 1 else ["file"]])
        _refuse_namesakes(sheet, listing, matched)
    elif column := sheet.column("speaker"):
        if "speaker" not in listing:
            raise Refusal(f"corpus.join: {sheet.name} is a table of speakers, but the corpus names no speakers.")
        what, keys, cells = "speaker", {column: "speaker"}, sheet.cells.drop(columns=column)
        positions = cells.groupby(sheet.cells[column].map(normalised)).indices
        matched = [list(positions.get(normalised(name), [])) if name.strip() else [] for name in listing[what]]
    else:
        raise Refusal(
            f"corpus.join: {sheet.name} needs a column of files or speakers to be matched on. It has: "
            f"{', '.join(sheet.cells)}. Rename one, or name it in corpus.columns."
        )
    ours, theirs = listing[what], sheet.cells[column]
    if not any(matched):
        raise Refusal(
            f"corpus.join: no row of {sheet.name} matches. Its {column!r} holds "
            f"{examples(theirs.unique()) or 'nothing'}, but the corpus's {what}s are {examples(ours.unique())}."
        )
    if repeated := {theirs.iloc[found[0]]: theirs.index[found] for found in matched if len(found) > 1}:
        places = (f"{name} (rows {examples(map(str, numbers))})" for name, numbers in repeated.items())
        raise Refusal(f"corpus.join: {sheet.name} has several rows for one {what}: {examples(places)}. Keep one each.")
    if lacking := list(ours[[not found for found in matched]].unique()):
        listing.note(f"{sheet.name} has no row for {counted(len(lacking), what)}: {examples(lacking)}.")
    overriding = [find_column(name, cells) for name in sheet.chosen.values() if name]
    cells = text_table(cells.reset_index(drop=True).reindex([found[0] if found else -1 for found in matched]))
    _add(listing, cells, sheet.chosen, overriding, sheet.name)
    listing.note(*sheet.notes)
    listing.typed = keys | listing.typed
    listing.sources.append(str(sheet.path))


def _refuse_namesakes(sheet: Sheet, listing: Listing, matched: list[list[int]]) -> None:
    first: dict[int, tuple[str, str]] = {}
    for file, path, found in zip(listing["file"], listing["path"], matched, strict=True):
        if found and (other := first.setdefault(found[0], (file, bare(path))))[1] != bare(path):
            raise Refusal(
                f"corpus.join: {sheet.name}, row {sheet.cells.index[found[0]]} matches two recordings, {other[0]} and "
                f"{file}. Give its files with their folders, or leave one out with corpus.exclude."
            )


def _add(listing: Listing, cells: pd.DataFrame, chosen: Roles, overriding: list[str | None], origin: str) -> None:
    """Add a row of `cells` to each row. Where a column is there already and disagrees, both are kept."""
    for column, name in final_names(cells, chosen).items():
        old, new = listing[name], cells[column].set_axis(listing.table.index)
        ours, theirs = old.str.strip().str.lower(), new.str.strip().str.lower()
        aside = free_name(name, {*listing.table, *SPELLINGS})
        if not ((ours != "") & (theirs != "") & (ours != theirs)).any():
            new = new.where(ours == "", old)
        elif column in overriding:
            listing[aside] = old
            listing.note(f"The {name} is taken from {origin}; the corpus's own is kept as {aside}.")
        else:
            listing.note(f"{origin} has another {name}, which is kept as {aside}.")
            name = aside
        listing[name], listing.typed[column] = new, name
