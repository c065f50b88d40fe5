"""An audformat database: `db.yaml`, and CSV or parquet tables indexed by `file` or by `file,start,end`."""

import csv
import io
from pathlib import Path
from typing import Any

import yaml

from vocalsift.base.errors import Refusal
from vocalsift.corpus.readers.rows import add_row, read_text
from vocalsift.corpus.recordings import Listing

# A column is known by its own name, or else by its scheme's.
NAMES = {
    "label": ("emotion", "label", "style", "stress"),
    "speaker": ("speaker",),
    "text": ("transcription", "text", "sentence"),
}

Index = tuple[str, str, str]


def recognises(path: Path) -> bool:
    return path.name == "db.yaml" or (path / "db.yaml").is_file()


def read(path: Path) -> Listing:
    header = path / "db.yaml" if path.is_dir() else path
    listing = Listing("audformat")
    values: dict[str, dict[Index, tuple[str, str]]] = {role: {} for role in NAMES}
    for name, columns in _described_tables(header).items():
        file, rows = _rows(header.with_name(f"{header.stem}.{name}".replace("/", "_")))
        for number, cells in enumerate(rows, 2):
            index = (cells.get("file") or "", cells.get("start") or "", cells.get("end") or "")
            for role, column in columns.items():
                entry = (f"{file}, row {number}", cells.get(column) or "")
                earlier = values[role].setdefault(index, entry)
                if earlier[1] != entry[1]:
                    listing.problems.append(
                        f"{entry[0]}: the {role} of {index[0]} is {entry[1]!r}, but {earlier[1]!r} in {earlier[0]}"
                    )
    if not values["label"]:
        raise Refusal(f"{header} has no table with a column or scheme named {' or '.join(NAMES['label'])}.")
    for index, (row, _) in values["label"].items():
        found = {
            role: (known.get(index) or known.get((index[0], "", "")) or ("", ""))[1] for role, known in values.items()
        }
        add_row(listing, header.parent, row, dict(zip(("file", "start", "end"), index, strict=True)) | found)
    return listing


def _described_tables(header: Path) -> dict[str, dict[str, str]]:
    """Return the column that holds each role, for every table that has one."""
    try:
        tables = yaml.load(read_text(header), yaml.BaseLoader)["tables"]
        schemes = {
            name: {column: (about or {}).get("scheme_id") for column, about in (table.get("columns") or {}).items()}
            for name, table in tables.items()
        }
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        raise Refusal(f"{header} is not an audformat header: it should be YAML that describes 'tables'.") from None
    described: dict[str, dict[str, str]] = {}
    for table, columns in schemes.items():
        for role, names in NAMES.items():
            found = [c for c in columns if c in names] or [c for c, scheme in columns.items() if scheme in names]
            if len(found) > 1:
                raise Refusal(
                    f"{header}: in the table {table}, each of {', '.join(found)} could be the {role}. Keep one."
                )
            if found:
                described.setdefault(table, {})[role] = found[0]
    return described


def _rows(stem: Path) -> tuple[str, list[dict[str, Any]]]:
    parquet, text = Path(f"{stem}.parquet"), Path(f"{stem}.csv")
    if not parquet.is_file():
        try:
            return text.name, list(csv.DictReader(io.StringIO(read_text(text))))
        except csv.Error as error:
            raise Refusal(f"{text} is not a CSV table: {error}.") from None
    import pyarrow.parquet  # only here, as every run of the workflow imports the readers

    try:
        rows = pyarrow.parquet.read_table(parquet).to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise Refusal(f"{parquet} is not a parquet table: {error}") from None
    return parquet.name, [{key: "" if value is None else str(value) for key, value in row.items()} for row in rows]
