"""`report.html`."""

import base64
from html import escape

from vocalsift.evaluation.study import Study
from vocalsift.report.provenance import Provenance
from vocalsift.report.table import Table


def render_page(
    study: Study, tables: dict[str, Table], figures: dict[str, bytes], provenance: Provenance, left_out: list[str]
) -> str:
    warnings = [*tables["summary"].warnings, *study.warnings, *tables["summary"].notes, *left_out]
    parts = [f'<!DOCTYPE html><meta charset="utf-8"><h1>{escape(study.corpus.name)}</h1>']
    parts += [f"<p>{escape(warning)}</p>" for warning in warnings]
    parts += [f"<h2>{escape(table.title)}</h2>{table.frame.to_html(max_rows=50)}" for table in tables.values()]
    for name, image in figures.items():
        parts.append(f'<img alt="{escape(name)}" src="data:image/svg+xml;base64,{base64.b64encode(image).decode()}">')
    return "\n".join(parts)
