"""The files that users ask for by name (tables, figures, models and the report), and what each is made from."""

from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from vocalsift.base.caveats import Caveat
from vocalsift.base.errors import Refusal
from vocalsift.corpus.problems import examples
from vocalsift.evaluation.final import FinalModel
from vocalsift.evaluation.study import Entry, Study, supported
from vocalsift.features.sets import FEATURE_SETS
from vocalsift.pipeline.catalogue import TABLES
from vocalsift.pipeline.folder import OUTPUTS
from vocalsift.pipeline.paths import (
    FEATURE_TABLE,
    FIGURE,
    MODEL,
    PAGE,
    PREDICTIONS,
    TABLE,
    VECTOR_SETS,
    figure_names,
    first_file,
    prediction_names,
)
from vocalsift.report.definitions import Draft, FigureDefinition
from vocalsift.report.formats import FORMATS, from_json
from vocalsift.report.page.playlists import Playlists
from vocalsift.report.provenance import Provenance, complete
from vocalsift.report.tables.errors import predictions
from vocalsift.results.cache import RESULTS, Cache, Result, lineage
from vocalsift.results.code import code_digest
from vocalsift.results.extraction import Features
from vocalsift.results.keys import RUN, key_of
from vocalsift.results.store import Store
from vocalsift.settings import Settings, SyntheticSettings
from vocalsift.settings.part import Part
from vocalsift.systems.catalogue import system_names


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

    def is_current(self) -> bool:
        """Whether each of its files is unedited, and has a receipt with today's key."""
        return all(OUTPUTS.is_current(path, self.key) for path in self.paths)

    def read(self, cache: Cache) -> bytes:
        return cache.file(self.paths[-1]).read_bytes()


Step = Result[Any] | Product  # what one job makes


class Plan:
    """Each product is known by its first path, and is described only when something asks for it."""

    def __init__(self, study: Study, requested: Container[str] = ()) -> None:
        self.study = study
        self.requested = requested
        self.results: dict[Path, Result[Any]] = {}  # of the products that have been described
        self.needed_by: dict[Path, Path] = {}  # the first product that needed each result
        self._possible = possible_products(study.settings)
        self._products: dict[Path, Product] = {}

    def product(self, path: Path) -> Product:
        """Return the product, or raise the reason why the study cannot support it."""
        if path not in self._products:
            files, describe, arguments = self._possible[path]
            product = describe(self, files, *arguments)
            for result in lineage(product.results):
                self.results.setdefault(file := RESULTS / result.path, result)
                self.needed_by.setdefault(file, path)
            self._products[path] = product
        return self._products[path]

    def _named(self, patterns: list[str], name: str) -> Product:
        return self.product(first_file(patterns, name=name))

    def step(self, path: Path) -> Step:
        """Return a product or a result. A result that no product has led to yet is looked for among them all."""
        if path in self._possible:
            return self.product(path)
        for product in self._possible:
            if path not in self.results:
                with suppress(Refusal):
                    self.product(product)
        if path not in self.results:
            raise Refusal(f"{path} is not a result of the present settings, corpus and code.")
        return self.results[path]

    # Each method below describes one kind of product, or raises a `Refusal` that says why the study cannot support it.

    def _table(self, paths: list[Path], draft_for: Callable[..., Draft], *arguments: Any) -> Product:
        study = self.study
        draft = draft_for(study, *arguments)
        provenance = Provenance.of(study, draft.needs, draft.found(Part), draft.protocol)

        def contents(cache: Cache) -> list[bytes]:
            built = complete(draft.table(cache), draft, study, provenance)
            if swapped := _swapped(draft.needs) + [str(paths[0])] * bool(RUN.own_code(paths[0])):
                built.caveats.append(Caveat.SWAPPED_STEP)
                built.notes.append(f"Made by a rule of your own: {examples(swapped)}.")
                built.procedures = [f"{marks} {Caveat.SWAPPED_STEP.mark}".lstrip() for marks in built.procedures]
            return [FORMATS[path.suffix](built).encode() for path in paths]

        shown = [draft.build.__name__, draft.arguments, draft.notes, study.corpus, study.warnings, provenance]
        return Product("table", paths, contents, shown, draft.needs, draft=draft)

    def _feature_table(self, paths: list[Path], name: str) -> Product:
        """A feature set with a row for each utterance, named as a table of one's own features names them."""
        study, unconfigured = self.study, FEATURE_SETS[name]()
        feature_set = unconfigured.configured(unconfigured.pinned(study.settings))
        shards = [Features(shard, feature_set) for shard in study.shards]

        def contents(cache: Cache) -> list[bytes]:
            rows, store = study.corpus.table, Store(map(cache.load, shards))
            vectors = pd.DataFrame([store[own] for own in rows["id"]], rows.index, feature_set.columns)
            places = rows.filter(["file", "start", "end", "channel"]).dropna(axis=1, how="all")
            return [pd.concat([places, vectors], axis=1).to_parquet(index=False)]

        return Product("feature-table", paths, contents, study.corpus, shards)

    def _figure(self, paths: list[Path], definition: FigureDefinition, *system: str) -> Product:
        source = self._named(TABLE, definition.table)
        if not _compares(source, system):
            raise Refusal(f"{paths[0]} shows a system that the report does not compare: see report.systems.")

        def contents(cache: Cache) -> list[bytes]:
            from vocalsift.report.figures.canvas import rendered

            shown = from_json(source.read(cache))
            return rendered(lambda: definition.draw(shown, *system), shown, [path.suffix[1:] for path in paths])

        return Product("figure", paths, contents, sources=[source])

    def _model(self, paths: list[Path], system: str) -> Product:
        study, synthetic = self.study, self.study.settings.synthetic
        if study.corpus.synthetic and not synthetic.train_models and synthetic == SyntheticSettings():
            raise Refusal(
                f"No corpus is set, so {paths[0]} would be trained on synthetic speech, and be useless on real voices. "
                "`vocalsift predict FILES` labels recordings with the ready models of emotion, arousal and valence, "
                "and `vocalsift init CORPUS` sets up a corpus of your own. "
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

    def _page(self, paths: list[Path]) -> Product:
        study, settings = self.study, self.study.settings
        wanted = [
            name for name, own in TABLES.items() if (name in self.requested if own.on_request else own.in_report(study))
        ]
        compared = set()
        if "summary" in wanted:  # raises an error if systems are to be compared and none can be
            study.require_protocol()
            compared = {(entry.system, entry.protocol) for entry in self._named(TABLE, "summary").draft.found(Entry)}
        tables, left_out = supported(wanted, lambda name: self._named(TABLE, name))
        figures = {
            name: (definition.table, self._named(FIGURE, name))
            for name, (definition, *system) in figure_names(settings).items()
            if definition.table in tables and _compares(tables[definition.table], system)
        }
        decisions = [
            self._named(PREDICTIONS, name)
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


def possible_products(settings: Settings) -> dict[Path, tuple[Any, ...]]:
    """Return, under the first file of every product, its files, the function that describes it, and the arguments."""
    kinds: Any = [
        (PAGE, Plan._page, {"": []}),
        (TABLE, Plan._table, {name: [table.plan] for name, table in TABLES.items()}),
        (
            PREDICTIONS,
            Plan._table,
            {name: [predictions, *whose] for name, whose in prediction_names(settings).items()},
        ),
        (FIGURE, Plan._figure, figure_names(settings)),
        (MODEL, Plan._model, {name: [name] for name in system_names(settings)}),
        (FEATURE_TABLE, Plan._feature_table, {name: [name] for name in VECTOR_SETS}),
    ]
    return {
        files[0]: (files, describe, arguments)
        for patterns, describe, names in kinds
        for name, arguments in names.items()
        if (files := [Path(pattern.format(name=name)) for pattern in patterns])
    }


def requested(targets: Sequence[str]) -> list[str]:
    """Name the tables on request that the page shows: those that were made before, or are among `targets`."""
    return [
        name
        for name, table in TABLES.items()
        if table.on_request
        and (OUTPUTS.was_written(Path(f"tables/{name}.csv")) or name in [Path(own).stem for own in targets])
    ]


def _swapped(results: Sequence[Result[Any]]) -> list[str]:
    """Name the steps behind `results` that a user's rule has taken over."""
    return sorted({str(result.folder) for result in lineage(results) if result.own_code})


def _compares(table: Product, systems: Sequence[str]) -> bool:
    return {experiment.system.name for experiment in table.draft.experiments}.issuperset(systems)
