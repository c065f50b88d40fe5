"""CSV that a spreadsheet shows and never runs."""

import csv
import io
import re
from collections.abc import Iterable

_FORMULA = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
_NUMBER = re.compile(r"[-+]?\d*\.?\d+(e[-+]?\d+)?")


def inert(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula. Numbers are left alone."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def csv_text(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in rows)
    return text.getvalue()


def label_columns(labels: Iterable[str], others: Iterable[str]) -> list[str]:
    """Return `labels` as column names that differ from `others`: a label may well be "n" or "true"."""
    taken = {*others, "procedure"}
    return [f"{label} (label)" if label in taken else label for label in labels]
