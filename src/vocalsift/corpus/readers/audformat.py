"""An audformat database: `db.yaml`, and CSV or parquet tables indexed by `file` or by `file,start,end`.

The tables that hold the target say which utterances there are. The others add their columns.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from vocalsift.base.errors import Refusal
from vocalsift.corpus.listing import PROBLEM, ROW, Listing
from vocalsift.corpus.locating import locate
from vocalsift.corpus.problems import examples
from vocalsift.corpus.readers.table import cuts
from vocalsift.corpus.request import Request
from vocalsift.corpus.tables.cells import read_sheet, read_text, text_table
from vocalsift.corpus.tables.columns import find_column, no_such_column
from vocalsift.corpus.vocabulary import split_of

# A column is known by its own name, or else by its scheme's.
LABELS = ("emotion", "emotion.0", "label", "style", "stress")
NAMES = {"label": LABELS, "speaker": ("speaker",), "text": ("transcription", "text", "sentence")}
NOT_SPEECH = "laryngo"
INDEX = ["file", "start", "end"]
PLACE = [*INDEX, ROW, PROBLEM]


@dataclass(frozen=True, eq=False)
class Declared:
    """A table, as the header declares it."""

    name: str
    path: Path
    split: str
    schemes: dict[str, str]  # of its columns

    @property
    def family(self) -> str:
        """The name that `emotion.train` and `emotion.test` share."""
        return ".".join(word for word in self.name.split(".") if not split_of(word)) or "."

    def column(self, names: tuple[str, ...]) -> str | None:
        """Return the column of one of these `names`, or else the only one of such a scheme."""
        by_scheme = [column for column, scheme in self.schemes.items() if scheme in names]
        return next((name for name in names if name in self.schemes), by_scheme[0] if len(by_scheme) == 1 else None)


def recognises(request: Request) -> bool:
    return request.path.name == "db.yaml" or (request.path / "db.yaml").is_file()


def read(request: Request) -> Listing:
    path = request.path / "db.yaml" if request.is_folder else request.path
    declared, speakers = _header(path)
    speech = [table for table in declared if not table.name.startswith(NOT_SPEECH)]
    labelled = [table for table in speech if table.column(LABELS)]
    wanted, holding, roles = request.chosen.get(request.target) or request.target, labelled, NAMES
    if wanted not in LABELS:
        holding, roles = [table for table in speech if table.column((wanted,))], NAMES | {wanted: (wanted,)}
    if not holding and request.target != "label":  # the target may describe speakers
        wanted, holding, roles = "label", labelled, NAMES
    if chosen := request.source.table:
        if not (main := [table for table in declared if chosen in (table.name, table.family)]):
            families = dict.fromkeys(table.family for table in declared)
            raise Refusal(f"corpus.table: {path} has no table {chosen!r}, only {', '.join(families)}.")
    elif not (main := _principal(holding)):
        columns = dict.fromkeys(column for table in declared for column in table.schemes)
        raise no_such_column(f"{path}: target or corpus.columns.label", wanted, columns)
    variants = [table for table in holding if table not in main]
    unread = {*main, *variants, *set(labelled).difference(_principal(labelled))}
    others = [table for table in speech if table not in unread]
    # Where the main tables have no split, their variants may.
    splitting = [] if any(table.split for table in main) else [table for table in variants if table.split]
    rows, players = _named_apart(main + others + splitting, roles)
    more = [rows[table].drop(columns="split", errors="ignore") for table in others]
    more += [rows[table][[*PLACE, "split"]] for table in splitting]
    listing, cells = _merged([rows[table] for table in main], more, [*players.values(), "split"])
    listing.typed = {name: name for name in INDEX}
    listing.sources = [str(path), *(str(table.path) for table in rows)]
    if players.get("speaker") in cells:
        about = text_table(_speakers(speakers, listing).reindex(cells[players["speaker"]])).set_axis(cells.index)
        cells = cells.join(about.drop(columns=cells.columns, errors="ignore"))
    taken = list(filter(None, request.chosen.values()))
    given = {role: name for role, name in players.items() if not find_column(name, taken)}
    listing.add_cells(cells, given | request.chosen)
    if variants:
        ours, theirs = examples(table.name for table in main), examples(dict.fromkeys(t.family for t in variants))
        listing.note(f"The {wanted} is that of {ours}. corpus.table chooses another: {theirs}.")
    return locate(listing, request.audio or [path.parent])


def _header(path: Path) -> tuple[list[Declared], Any]:
    """Return the tables, and the labels of the scheme `speaker` or the file that holds them."""

    def file(table: str) -> Path:
        stem = f"{path.stem}.{table}".replace("/", "_").replace("\0", "")
        return parquet if (parquet := path.parent / f"{stem}.parquet").is_file() else path.parent / f"{stem}.csv"

    def field(mapping: Any, *keys: str) -> Any:
        for key in keys:
            mapping = mapping.get(key, "") if isinstance(mapping, dict) else ""
        return mapping

    try:
        header = yaml.load(read_text(path), getattr(yaml, "CBaseLoader", yaml.BaseLoader))  # all as text
        tables = []
        for name, about in header["tables"].items():
            split = field(about, "split_id")
            splits = map(split_of, [field(header, "splits", split, "type"), split, *name.split(".")])
            schemes = {column: field(own, "scheme_id") for column, own in about.get("columns", {}).items()}
            tables.append(Declared(name, file(name), next(filter(None, splits), ""), schemes))
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError):
        raise Refusal(f"{path} is not an audformat header: it should be YAML that describes 'tables'.") from None
    speakers = field(header, "schemes", "speaker", "labels")
    return tables, file(speakers) if speakers and isinstance(speakers, str) else speakers


def _principal(tables: list[Declared]) -> list[Declared]:
    """Leave out the variants of other tables, as `emotion.desired` is of `emotion`."""
    return [table for table in tables if not any(table.family.startswith(f"{other.family}.") for other in tables)]


def _named_apart(
    tables: list[Declared], roles: dict[str, tuple[str, ...]]
) -> tuple[dict[Declared, pd.DataFrame], dict[str, str]]:
    """Return each table's rows, in which only like columns have like names, and the column that plays each role."""
    rows = {}
    players: dict[str, str] = {}
    families: dict[str, str] = {}  # that each column first came from
    for table in tables:
        sheet, family = read_sheet(table.path), table.family
        is_segmented = "end" in sheet.sound_cells()
        sheet.chosen = {name: name for name in INDEX} if is_segmented else {"file": "file", "start": None}
        places, cells = cuts(sheet)
        names = {name: name if families.setdefault(name, family) == family else f"{family}.{name}" for name in cells}
        for role, spellings in roles.items():
            if (column := table.column(spellings)) and column in names:
                names[column] = players.setdefault(role, column if role in NAMES else role)
        cells = cells.rename(columns=names).reset_index(drop=True)
        if table.split and "split" not in cells:
            cells.insert(0, "split", table.split)
        rows[table] = places.table[PLACE].join(cells.drop(columns=PLACE, errors="ignore"))
    return rows, players


def _merged(main: list[pd.DataFrame], more: list[pd.DataFrame], vital: list[str]) -> tuple[Listing, pd.DataFrame]:
    """Return the utterances of `main`, and what all tables say of them. On the `vital` columns they must agree."""
    listed = pd.concat(main, ignore_index=True)
    listed.index = pd.Index(listed.fillna({"start": 0}).groupby(INDEX, sort=False, dropna=False).ngroup())
    utterances = listed.loc[~listed.index.duplicated(), PLACE]
    statements = pd.concat([listed.drop(columns=PLACE), *(_values_for(utterances, rows) for rows in more)])
    by_utterance = statements.mask(statements == "").groupby(level=0)
    listing = Listing.of("audformat", utterances)
    for column in statements.columns.intersection(vital):
        is_disputed = by_utterance[column].nunique() > 1
        listing.fault(is_disputed, f"tables disagree on the {column}", "Choose one with corpus.table.")
    return listing, text_table(by_utterance.first())


def _values_for(utterances: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the values of the row with each utterance's own times, or else those on which overlapping rows agree."""
    whole = {"start": 0, "end": math.inf}
    ours = utterances[INDEX].fillna(whole)
    theirs = rows[INDEX].fillna(whole).assign(row=rows.index)
    ours["utterance"] = ours.index
    exact = ours.merge(theirs, on=INDEX)
    near = ours.drop(exact["utterance"]).merge(theirs, on="file")
    pairs = pd.concat([exact, near[(near["start_x"] < near["end_y"]) & (near["start_y"] < near["end_x"])]])
    values = rows.drop(columns=PLACE).loc[pairs["row"]].groupby(pairs["utterance"].to_numpy())
    return values.first().where(values.nunique() == 1).dropna(axis="columns", how="all")


def _speakers(labels: Any, listing: Listing) -> pd.DataFrame:
    """Return what the scheme `speaker` says of each one, in the header or in a table of its own."""
    if isinstance(labels, Path):
        listing.sources.append(str(labels))
        cells = read_sheet(labels).sound_cells()
        level = "speaker" if "speaker" in cells else cells.columns[0]
        return cells.drop_duplicates(level).set_index(level)
    known = {name: own for name, own in labels.items() if isinstance(own, dict)} if isinstance(labels, dict) else {}
    return text_table(list(known.values()), index=list(known)).map(str)
