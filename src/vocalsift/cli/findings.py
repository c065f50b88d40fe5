"""What `vocalsift run` says at its end: what was found, and where it is."""

import textwrap
from dataclasses import replace
from pathlib import Path

from vocalsift.base.caveats import Caveat
from vocalsift.pipeline.plan import Product
from vocalsift.pipeline.run import Run
from vocalsift.report.formats import from_json, to_plain
from vocalsift.report.provenance import overlap_note
from vocalsift.report.scope import headline_tables
from vocalsift.report.table import Table


def findings(run: Run, idle: bool) -> list[str]:
    if idle and not (run.plan or run.own_rules.rules):
        return ["Nothing was asked for. Name a target such as report.html, or give your Snakefile a first rule."]
    lines = ["Nothing to be done: everything that was asked for is up to date."] if idle else []
    products = [step for step in run.jobs.values() if isinstance(step, Product)]
    sources = {source for product in products for source in product.sources}
    targets = [product for product in products if product not in sources and product.is_current()]
    return lines + (_results_of(targets, [*headline_tables(run.plan.study), "summary"]) if targets else [])


def _results_of(targets: list[Product], leading: list[str]) -> list[str]:
    """`leading` names the tables that speak for a page, in order."""
    headlines, scores, places, caveats = [], [], [], []
    for product in targets:
        place, speaking = str(product.paths[0]), [product] if product.draft else []
        if product.stage == "page":
            place += ", with its tables in tables/ and its figures in figures/"
            tables = {str(source.paths[0]): source for source in product.sources}
            speaking = [files for name in leading if (files := tables.get(f"tables/{name}.csv"))]
        for files in speaking:
            table = from_json(files.paths[-1].read_bytes())
            caveats += table.caveats
            place += _outcome(table) if files is product else ""
            if "titles" in table.about:
                scores = [*_summary(table), *_reservations(files)]
            elif table.about.get("headline"):
                headlines += ["", *table.about["headline"]]
        places.append(place)
    warnings = [caveat.value for caveat in Caveat if caveat in caveats]
    where = [f"  {line}" for line in [*_first(places, 8), *warnings]]
    return [*headlines, *scores, "", f"Results are in {Path.cwd()}:", *where]


def _first(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[: most - 1], f"and {len(lines) - most + 1} more"]


def _summary(table: Table) -> list[str]:
    """Return a line for each system, the best first, with its figure under each protocol."""
    metric, frame, decimals = table.about["metric"], table.frame, table.decimals - 1
    cells = [
        f"{score:.{decimals}f} ({low:.{decimals}f} to {high:.{decimals}f})"
        for score, low, high in frame[[metric, f"{metric}_low", f"{metric}_high"]].to_numpy()
    ]
    protocols = frame["protocol"].unique()
    wide = frame.assign(cell=cells).pivot(index="system", columns="protocol", values="cell")[protocols]
    ranked = frame.sort_values(metric, ascending=False, kind="stable")
    order = dict.fromkeys([*ranked["system"][ranked["protocol"] == protocols[0]], *ranked["system"]])
    lines = to_plain(replace(table, frame=wide.loc[list(order)].reset_index())).splitlines()
    heading = f"{metric.upper()} with its 95% confidence interval; chance is {frame['chance'][0]:.{decimals}f}."
    return ["", heading, *_first(lines, 14)]


def _reservations(summary: Product) -> list[str]:
    """Return which systems were left out, and which speakers are on both sides of a split."""
    notes = [*summary.draft.notes, *overlap_note(summary.draft.experiments)]
    return _first([textwrap.shorten(note, 240) for note in notes], 3)


def _outcome(table: Table) -> str:
    about = table.about
    if "n" not in about or "system" not in about:
        return ""
    score = f"{about['uar']:.1f}% UAR" if "uar" in about else f"a CCC of {about['ccc']:.2f}"
    return " ".join([f": {about['system']} has {score} on {about['n']} utterances ({about['split']}).", *table.notes])
