"""The templates, filled in."""

import base64
import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import yaml

from vocalsift.base.errors import counted
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.study import Study
from vocalsift.features.voice.names import MEASURES
from vocalsift.report.figures.heat_maps import grid_of
from vocalsift.report.lab.design import LAB_MEASURES, Design
from vocalsift.report.lab.findings import change_lines
from vocalsift.report.lab.measured import WEAK_EVIDENCE
from vocalsift.report.page import methods, protocol
from vocalsift.report.page.grids import grid_columns
from vocalsift.report.page.highlights import Highlights
from vocalsift.report.provenance import Provenance
from vocalsift.report.scope import is_lab_study
from vocalsift.report.table import Table
from vocalsift.report.wording import SIGNIFICANT, ScoreFormat, capitalised, change, measure_title, number, series

TEMPLATES = Path(__file__).with_name("templates")


class Picture(NamedTuple):
    table: str  # that it is drawn from
    svg: bytes

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


def render_page(
    study: Study,
    tables: dict[str, Table],
    figures: dict[str, Picture],
    playable: dict[str, Any],
    provenance: Provenance,
    left_out: list[str],
) -> str:
    entries, systems_left_out = study.compared(study.protocols) if "summary" in tables else ([], [])
    style, script = ((TEMPLATES / name).read_text("utf-8") for name in ("page.css", "page.js"))
    environment = _environment()
    # As globals, these are visible to the macros in parts.html too.
    environment.globals |= {
        "study": study,
        "corpus": study.corpus,
        "tables": tables,
        "figures": figures,
        # What a section has shown or linked to. The last section takes all other tables and figures.
        "placed": {"tables": set(), "figures": set()},
        "left_out": [*systems_left_out, *left_out],
        "found": Highlights(study, tables),
        "scale": ScoreFormat(study.target),
        "lab": Design.of(study.corpus, study.settings.lab) if is_lab_study(study) else None,
        "target_range": _range_of(study.corpus),
        "entries": entries,
        "systems": {entry.system: methods.phrases_of(entry.experiment.system) for entry in entries},
        "playable": playable,
        "versions": provenance.versions,
        "settings": yaml.safe_dump(provenance.settings, allow_unicode=True, default_flow_style=None, width=90),
        "style": style,
        "script": script,
        "policy": _policy(style, script),
    }
    return environment.get_template("page.html").render()


def _range_of(corpus: Corpus) -> str:
    values = corpus.table[corpus.target]
    return "" if corpus.labels else f"from {values.min():.3g} to {values.max():.3g}".replace("-", "−")


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do"],
        lstrip_blocks=True,
        optimized=False,  # each template is rendered once, so optimising it would cost more than it saves
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    for helper in (counted, grid_of, grid_columns, change_lines, change, measure_title, number, series, capitalised):
        environment.filters[helper.__name__] = environment.globals[helper.__name__] = helper
    environment.tests["missing"] = pd.isna
    environment.globals |= {
        "methods": methods,
        "protocol": protocol,
        "measures": MEASURES,
        "n_voice_measures": len(LAB_MEASURES) - 1,
        "significant": SIGNIFICANT,
        "weak_evidence": WEAK_EVIDENCE,
    }
    return environment


def _policy(style: str, script: str) -> str:
    """Allow the page its own style and script, and recordings that lie where it does. Nothing else loads or runs."""

    def source(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; img-src data:; media-src 'self' file:; style-src {source(style)}; "
        f"script-src {source(script)}; base-uri 'none'; form-action 'none'"
    )
