"""`report.html`: one page that needs no script and no network."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import yaml

from vocalsift.evaluation.summary import CorpusSummary
from vocalsift.report import published
from vocalsift.report.evidence import SPLITS
from vocalsift.report.formats import numeric_columns
from vocalsift.report.table import CAVEATS, Cell, Table
from vocalsift.systems import SYSTEMS


def render_page(
    corpus: CorpusSummary,
    tables: dict[str, Table],
    figures: dict[str, bytes],
    provenance: dict[str, Any],
    left_out: list[str],
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    summary, settings = tables["summary"], provenance["settings"]
    headline = [record for record in summary.records if record["protocol"] == summary.rows[0][1]]
    ranked = sorted(headline, key=lambda record: -record["uar"])
    best = ranked[0]
    return environment.get_template("page.html").render(
        corpus=corpus,
        tables=tables,
        figures={name: base64.b64encode(image).decode() for name, image in figures.items()},
        ranked=ranked,
        others={record["system"]: record for record in summary.records if record not in headline},
        gaps=[
            r
            for r in tables["differences"].records
            if (r["protocol"], r["system"]) == (best["protocol"], best["system"])
        ],
        banners=[
            *summary.warnings,
            *([CAVEATS["as_published"] + " It applies to the papers' tables below."] * settings["as_published"]),
            *corpus.warnings,
        ],
        left_out=[*(note for note in summary.notes if " is left out. " in note), *left_out],
        papers={
            number: (system, _published(number))
            for number, system in published.PAPER_TABLES.items()
            if f"table{number}" in tables
        },
        provenance=provenance,
        settings=yaml.safe_dump(settings, allow_unicode=True, default_flow_style=None, width=90),
        numeric_columns=numeric_columns,
        splits=SPLITS,
        systems=SYSTEMS,
    )


def _published(number: str) -> Table:
    citation, labels = published.source(number)
    rows: list[list[Cell]] = [[label, *row] for label, row in zip(labels, published.CONFUSIONS[number], strict=True)]
    return Table(f"Published: Table {number} of {citation}", ["true", *labels], rows)
