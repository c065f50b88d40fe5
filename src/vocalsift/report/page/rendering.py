"""The templates, filled in."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd
import yaml

from vocalsift.base.errors import counted
from vocalsift.evaluation.study import Study
from vocalsift.report.figures.heat_maps import grid_of
from vocalsift.report.page import answers, listening, methods, wording
from vocalsift.report.page.findings import Findings
from vocalsift.report.provenance import Provenance
from vocalsift.report.table import Table
from vocalsift.report.tables.comparisons import SEEDS

TEMPLATES = Path(__file__).with_name("templates")


class Picture(NamedTuple):
    table: str  # that it is drawn from
    svg: bytes

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass
class Placed:
    """The tables and figures that a section has shown or linked to. The last section takes all others."""

    tables: set[str] = field(default_factory=set)
    figures: set[str] = field(default_factory=set)


def render_page(
    study: Study,
    tables: Mapping[str, Table],
    figures: Mapping[str, Picture],
    audible: listening.Audible,
    provenance: Provenance,
    left_out: Sequence[str],
) -> str:
    found = Findings(study, tables)
    entries, systems_left_out = study.compared(study.protocols)
    style, script = ((TEMPLATES / name).read_text("utf-8") for name in ("page.css", "listening.js"))
    environment = _environment()
    # The macros in parts.html see these too.
    environment.globals |= {"tables": tables, "figures": figures, "placed": Placed()}
    return environment.get_template("page.html").render(
        study=study,
        corpus=study.corpus,
        found=found,
        scale=found.scale,
        answers=answers.answers(found, len(audible.playlists[listening.SUSPECTS]["rows"])),
        systems={entry.system: methods.description(entry.experiment.system) for entry in entries},
        methods=methods.paragraph(study, tables, provenance.versions),
        audible=audible,
        left_out=[*systems_left_out, *left_out],
        provenance=provenance,
        settings=yaml.safe_dump(provenance.settings, allow_unicode=True, default_flow_style=None, width=90),
        style=style,
        script=script,
        policy=_policy(style, script),
    )


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do"],
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {"number": wording.number, "p_value": wording.p_value, "series": wording.series}
    environment.tests |= {"missing": pd.isna}
    environment.globals |= {
        "counted": counted,
        "seeds_note": SEEDS,
        "grid_of": grid_of,
        "cell_name": listening.cell_name,
        "gap_sentence": answers.gap_sentence,
        "effect_phrase": answers.effect_phrase,
        "meanings": answers.MEANINGS,
        "is_numeric": pd.api.types.is_numeric_dtype,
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
