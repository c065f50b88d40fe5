"""Studies in Python. They run the very code that the workflow runs, without Snakemake."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain, count
from os import PathLike, fspath
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from vocalsift.base.columns import free_names
from vocalsift.base.errors import Refusal
from vocalsift.base.parallel import Workers, available_cores
from vocalsift.base.threads import one_blas_thread
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.final import FinalModel
from vocalsift.evaluation.splits import SpeakerIndependent
from vocalsift.evaluation.study import Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.inference.model import Model
from vocalsift.pipeline import reading
from vocalsift.pipeline.config import load_settings
from vocalsift.report.tables.comparisons import differences
from vocalsift.results.cache import Cache
from vocalsift.settings import Settings
from vocalsift.settings.section import converted
from vocalsift.systems.system import System

Folder = str | PathLike[str]
AnySystem = str | System  # the name of a built-in one, or the user's own
_READING_KEYS = ("corpus", "corpora", "synthetic")
# How each corpus was read, so that it can be read again for another target.
_READ_WITH: WeakKeyDictionary[Corpus, Settings] = WeakKeyDictionary()


@dataclass(frozen=True)
class Evaluation:
    """`predictions` are those of `seed`, with a column `system` if there are several.

    `summary` has a row for each system, over `report.seeds` seeds if it has any. `differences` has one for each pair.
    """

    predictions: pd.DataFrame = field(repr=False)
    summary: pd.DataFrame
    differences: pd.DataFrame


def read_corpus(
    path: Folder | None = None,
    *,
    corpora: Mapping[str, Any] | None = None,
    target: str = "label",
    cache: Folder | None = None,
    **options: Any,
) -> Corpus:
    """Read and check a folder or a table, or several `corpora`. `options` are the keys of the setting `corpus`."""
    if path is None and not corpora and cache is None:
        raise Refusal("Give a path, or corpora. The built-in synthetic corpus needs a cache to be written to.")
    sources = {
        name: source if isinstance(source, Mapping) else {"path": source} for name, source in (corpora or {}).items()
    }
    values = {"corpus": {"path": path, **options}, "corpora": sources, "target": target}
    return _read(load_settings([], converted(values, _as_text)), cache)


def evaluate(
    corpus: Corpus | Folder,
    system: AnySystem | Sequence[AnySystem],
    *,
    cache: Folder | None = None,
    **settings: Any,
) -> Evaluation:
    """Cross-validate a system, or a list of them on the same folds. `settings` are those of `config.yaml`.

    Without a `protocol`, speakers are left out in turn wherever the corpus has several.
    With `cache`, features and results are kept in that folder, and made again only when they are out of date.
    """
    is_list = not isinstance(system, AnySystem)
    study, names = _study(corpus, system if is_list else [system], cache, settings)
    entries = [study.entry(name, study.settings.protocol) for name in names]
    rows, decisions = [], []
    with _working(cache) as results:
        compared = [Evaluated(entry, results) for entry in entries]
        for found in compared:
            marks = {"procedure": setting} if (setting := found.experiment.system.adaptation.setting) else {}
            rows.append(found.summary_row() | marks)
            decisions.append(found.first.table.assign(**marks))
        paired = differences(compared).frame
    if is_list:
        renamed = (own.rename(columns=free_names(own.columns, ["system"])) for own in decisions)
        decisions = [pd.concat(renamed, keys=names, names=["system"]).reset_index(0).reset_index(drop=True)]
    return Evaluation(decisions[0], pd.DataFrame(rows), paired)


def train(corpus: Corpus | Folder, system: AnySystem, *, cache: Folder | None = None, **settings: Any) -> Model:
    """Fit a system on the whole corpus, with the arguments of `evaluate`. The model's `score` is cross-validated."""
    study, [name] = _study(corpus, [system], cache, settings)
    final = FinalModel.of(study, name)
    with _working(cache) as results:
        return final.fit(results)


def _read(settings: Settings, cache: Folder | None) -> Corpus:
    with _working(cache) as results:
        found = reading.listed(settings, results.folder, results.workers)
        corpus = Corpus.load(reading.checked_file(found, settings, results.folder, results.workers))
    _READ_WITH[corpus] = settings
    return corpus


def _study(
    corpus: Corpus | Folder, systems: Any, cache: Folder | None, values: dict[str, Any]
) -> tuple[Study, list[str]]:
    names, own_systems = _named(systems)
    if not isinstance(corpus, Corpus):
        corpus = read_corpus(corpus, target=values.get("target", "label"), cache=cache)
    read_with = _READ_WITH.get(corpus)
    settings = load_settings([], converted(values, _as_text))
    if fixed := [key for key in _READING_KEYS if key in values]:
        raise Refusal(f"{fixed[0]} says how to read the recordings, so it belongs to read_corpus.")
    table = corpus.table
    if values.get("target", corpus.target) != corpus.target:
        if read_with is None:
            raise Refusal("Give the target to read_corpus.")
        corpus = _read(read_with.changed({"target": values["target"]}), cache)
        table = corpus.table[corpus.table["id"].isin(table["id"])]
    # The caller may have edited the table, so nothing that was derived from it is kept.
    corpus = replace(corpus, table=table.reset_index(drop=True))
    if corpus.labels:
        present = set(corpus.table[corpus.target])
        corpus.labels = [*(label for label in corpus.labels if label in present), *sorted(present - set(corpus.labels))]
    if "protocol" not in values and len(corpus.speakers) > 1:
        settings = settings.changed({"protocol": SpeakerIndependent.name})
    return Study(corpus, settings, own_systems), names


def _named(systems: Sequence[AnySystem]) -> tuple[list[str], list[System]]:
    """Return the systems' names, and the user's own systems. Two of those may differ only in their options."""
    if not isinstance(systems, list | tuple) or not systems or not all(isinstance(own, AnySystem) for own in systems):
        raise Refusal('Give a system\'s name, a vocalsift.System, or a list of those, as in ["acoustic", mine].')
    taken, names, own_systems = {own for own in systems if isinstance(own, str)}, [], []
    for system in systems:
        if isinstance(system, System):
            candidates = chain([system.name], (f"{system.name}-{number}" for number in count(2)))
            system = replace(system, name=next(name for name in candidates if name not in taken))
            taken.add(system.name)
            own_systems.append(system)
        names.append(system if isinstance(system, str) else system.name)
    return list(dict.fromkeys(names)), own_systems


@contextmanager
def _working(cache: Folder | None) -> Iterator[Cache]:
    """Our own threads share out the work, as in the workflow, so that their number changes no result."""
    import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be limited)

    place = tempfile.TemporaryDirectory(prefix="vocalsift-") if cache is None else nullcontext(cache)
    with one_blas_thread(), place as folder:
        yield Cache(Path(folder).expanduser(), Workers(available_cores(), "vocalsift"))


def _as_text(value: Any) -> Any:
    return fspath(value) if isinstance(value, PathLike) else value
