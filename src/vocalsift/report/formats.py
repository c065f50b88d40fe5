"""A table as CSV, JSON, Markdown and LaTeX. In each, users' text stays text."""

import html
import json
import re
from collections.abc import Callable

import pandas as pd

from vocalsift.base.caveats import Caveat
from vocalsift.base.spreadsheets import csv_text
from vocalsift.report.table import Table

_LATEX = str.maketrans({
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After a row's end, LaTeX would read these as options of \\.
    **{character: f"{{{character}}}" for character in "[]*"},
})  # fmt: skip


def to_csv(table: Table) -> str:
    rows = table.texts
    if any(table.procedures):
        rows = [[*row, procedure] for row, procedure in zip(rows, ["procedure", *table.procedures], strict=True)]
    return csv_text(rows)


def from_json(text: bytes) -> Table:
    about = json.loads(text)
    frame = pd.DataFrame(about.pop("rows"), columns=about.pop("columns"))
    frame = frame.astype(dict.fromkeys(frame.columns[frame.isna().all()], float))
    caveats = list(map(Caveat.marked, about.pop("caveats")))
    return Table(about.pop("title"), frame, about.pop("notes"), about, caveats, about.pop("decimals"))


def to_json(table: Table) -> str:
    marks = [caveat.mark for caveat in table.caveats]
    facts = {"title": table.title, "caveats": marks, "notes": table.notes, **table.about}
    head = json.dumps(facts | {"decimals": table.decimals, "columns": table.columns}, indent=1, ensure_ascii=False)
    rounded = ([round(cell, table.decimals) if isinstance(cell, float) else cell for cell in row] for row in table.rows)
    rows = ",\n".join(f"  {json.dumps(row, ensure_ascii=False)}" for row in rounded)
    return f'{head.removesuffix("}").rstrip()},\n "rows": [\n{rows}\n ]\n}}\n'


def _alignments(table: Table, right: str, left: str) -> list[str]:
    return [right if pd.api.types.is_numeric_dtype(kind) else left for kind in table.frame.dtypes]


def _lines(table: Table, escape: Callable[[str], str], separator: str) -> list[str]:
    cells = [list(map(escape, row)) for row in table.texts]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [separator.join(map(str.ljust, row, widths)) for row in cells]


def to_plain(table: Table) -> str:
    return "\n".join([*(line.rstrip() for line in _lines(table, str, "  ")), ""])


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*\[\]|$~]|(?<!\w)_|_(?!\w))", r"\\\1", html.escape(" ".join(text.split()), quote=False))


def to_markdown(table: Table) -> str:
    header, *body = _lines(table, _markdown, " | ")
    rule = " | ".join(_alignments(table, "--:", ":--"))
    remarks = map(_markdown, table.warnings + table.notes)
    grid = "\n".join(f"| {line} |" for line in [header, rule, *body])
    return "\n\n".join([f"**{_markdown(table.title)}**", grid, *remarks]) + "\n"


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def to_latex(table: Table) -> str:
    header, *body = (f"{line} \\\\" for line in _lines(table, _latex, " & "))
    return "\n".join([
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex(' '.join([f'{table.title}.', *table.warnings, *table.notes]))}}}",
        rf"\begin{{tabular}}{{{''.join(_alignments(table, 'r', 'l'))}}}",
        r"\toprule", header, r"\midrule", *body, r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
        "",
    ])  # fmt: skip


FORMATS = {".csv": to_csv, ".json": to_json, ".md": to_markdown, ".tex": to_latex}
