"""The files that users ask for by name: tables, figures, models and the report.

Each function describes one kind of product, or raises a `Refusal` that says why the study cannot support it.
"""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from vocalsift.base.caveats import Caveat
from vocalsift.base.errors import Refusal
from vocalsift.corpus.problems import examples
from vocalsift.evaluation.final import FinalModel
from vocalsift.evaluation.study import Entry, Study, supported
from vocalsift.features.sets import FEATURE_SETS
from vocalsift.pipeline.catalogue import TABLES
from vocalsift.pipeline.paths import FIGURE, PREDICTIONS, TABLE, figure_names, prediction_names
from vocalsift.report.definitions import Draft, FigureDefinition
from vocalsift.report.formats import FORMATS, from_json
from vocalsift.report.page.playlists import Playlists
from vocalsift.report.provenance import Provenance, complete
from vocalsift.results.cache import Cache, Result, lineage
from vocalsift.results.code import code_digest
from vocalsift.results.extraction import Features
from vocalsift.results.keys import RUN, key_of
from vocalsift.results.store import Store
from vocalsift.settings import Settings, SyntheticSettings
from vocalsift.settings.part import Part


@dataclass(eq=False)
class Product:
    """Its files have fixed names, so each file's key is recorded separately, in a receipt."""

    stage: str  # the step that makes it
    paths: list[Path]  # people ask for the first, and other products read the last
    contents: Callable[[Cache], list[bytes]]  # of each path
    depends_on: object = None  # beside its results and sources
    results: Sequence[Result[Any]] = ()
    sources: Sequence["Product"] = ()
    draft: Any = None  # of a table

    @cached_property
    def key(self) -> str:
        name, results = str(self.paths[0]), sorted({(result.name, result.key) for result in self.results})
        sources = [source.key for source in self.sources]
        return key_of(code_digest("pipeline"), RUN.own_code(name), name, self.depends_on, results, sources)

    def read(self, cache: Cache) -> bytes:
        return cache.file(self.paths[-1]).read_bytes()


class Planner(Protocol):
    study: Study
    requested: Container[str]  # the tables on request that the page shows

    def named(self, patterns: list[str], name: str) -> Product: ...


def _swapped(results: Sequence[Result[Any]]) -> list[str]:
    """Name the steps behind `results` that a user's rule has taken over."""
    return sorted({str(result.folder) for result in lineage(results) if result.own_code})


def table(plan: Planner, paths: list[Path], draft_for: Callable[..., Draft], *arguments: Any) -> Product:
    study = plan.study
    draft = draft_for(study, *arguments)
    provenance = Provenance.of(study, draft.needs, draft.found(Part), draft.protocol)

    def contents(cache: Cache) -> list[bytes]:
        built = complete(draft.table(cache), draft, study, provenance)
        if swapped := _swapped(draft.needs) + [str(paths[0])] * bool(RUN.own_code(str(paths[0]))):
            built.caveats.append(Caveat.SWAPPED_STEP)
            built.notes.append(f"Made by a rule of your own: {examples(swapped)}.")
            built.procedures = [f"{marks} {Caveat.SWAPPED_STEP.mark}".lstrip() for marks in built.procedures]
        return [FORMATS[path.suffix](built).encode() for path in paths]

    shown = [draft.build.__name__, draft.arguments, draft.notes, study.corpus, study.warnings, provenance]
    return Product("table", paths, contents, shown, draft.needs, draft=draft)


def feature_table(plan: Planner, paths: list[Path], name: str) -> Product:
    """A feature set with a row for each utterance, named as a table of one's own features names them."""
    study, unconfigured = plan.study, FEATURE_SETS[name]()
    feature_set = unconfigured.configured(unconfigured.pinned(study.settings))
    shards = [Features(shard, feature_set) for shard in study.shards]

    def contents(cache: Cache) -> list[bytes]:
        rows, store = study.corpus.table, Store(map(cache.load, shards))
        vectors = pd.DataFrame([store[own] for own in rows["id"]], rows.index, feature_set.columns)
        places = rows.filter(["file", "start", "end", "channel"]).dropna(axis=1, how="all")
        return [pd.concat([places, vectors], axis=1).to_parquet(index=False)]

    return Product("feature-table", paths, contents, study.corpus, shards)


def figure(plan: Planner, paths: list[Path], definition: FigureDefinition, *system: str) -> Product:
    source = plan.named(TABLE, definition.table)
    if not _compares(source, system):
        raise Refusal(f"{paths[0]} shows a system that the report does not compare: see report.systems.")

    def contents(cache: Cache) -> list[bytes]:
        from vocalsift.report.figures.canvas import rendered

        shown = from_json(source.read(cache))
        return rendered(lambda: definition.draw(shown, *system), shown, [path.suffix[1:] for path in paths])

    return Product("figure", paths, contents, sources=[source])


def _compares(table: Product, systems: Sequence[str]) -> bool:
    return {experiment.system.name for experiment in table.draft.experiments}.issuperset(systems)


def model(plan: Planner, paths: list[Path], system: str) -> Product:
    study, synthetic = plan.study, plan.study.settings.synthetic
    if study.corpus.synthetic and not synthetic.train_models and synthetic == SyntheticSettings():
        raise Refusal(
            f"No corpus is set, so {paths[0]} would be trained on synthetic speech, and be useless on real voices. "
            "`vocalsift predict FILES` labels recordings with the ready models of emotion, arousal and valence, and "
            "`vocalsift init CORPUS` sets up a corpus of your own. "
            "To train on the synthetic one all the same, add --config 'synthetic={train_models: true}'."
        )
    study.system(system).require_storable()
    final = FinalModel.of(study, system)
    if swapped := _swapped(final.needs):
        raise Refusal(
            f"{system} can be evaluated but not stored: a rule of your own makes {examples(swapped)}, and "
            "`vocalsift predict` could not apply that rule to new audio. To store a model, run without the rule."
        )
    fitted = [final.fitting.system.parts, study.corpus]
    return Product("model", paths, lambda cache: [final.fit(cache).to_bytes()], fitted, final.needs)


def page(plan: Planner, paths: list[Path]) -> Product:
    study, settings = plan.study, plan.study.settings
    wanted = [
        name for name, own in TABLES.items() if (name in plan.requested if own.on_request else own.in_report(study))
    ]
    compared = set()
    if "summary" in wanted:  # raises an error if systems are to be compared and none can be
        study.require_protocol()
        compared = {(entry.system, entry.protocol) for entry in plan.named(TABLE, "summary").draft.found(Entry)}
    tables, left_out = supported(wanted, lambda name: plan.named(TABLE, name))
    figures = {
        name: (definition.table, plan.named(FIGURE, name))
        for name, (definition, *system) in figure_names(settings).items()
        if definition.table in tables and _compares(tables[definition.table], system)
    }
    decisions = [
        plan.named(PREDICTIONS, name)
        for name, (system, protocol) in prediction_names(settings).items()
        if (system, protocol or settings.protocol) in compared
    ]
    sources = [*tables.values(), *(files for _, files in figures.values()), *decisions]
    playlists = Playlists.of(study, {name: files.draft for name, files in tables.items()})
    provenance = replace(
        Provenance.of(study, [result for source in sources for result in source.results]),
        settings=settings.only(Settings.model_fields.keys() - {"shard_minutes"}).plain(),
    )

    def contents(cache: Cache) -> list[bytes]:
        from vocalsift.report.page.rendering import Picture, render_page

        shown = {name: from_json(files.read(cache)) for name, files in tables.items()}
        pictures = {name: Picture(table, files.read(cache)) for name, (table, files) in figures.items()}
        return [render_page(study, shown, pictures, playlists.load(cache), provenance, left_out).encode()]

    return Product("page", paths, contents, [provenance, left_out, playlists], playlists.results, sources)
