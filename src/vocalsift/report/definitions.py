"""How a table or a figure is defined. A module lists its own in `TABLES` or `FIGURES`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from vocalsift.base.parallel import Workers
from vocalsift.evaluation.experiment import Experiment
from vocalsift.evaluation.stages import Extracted, Scores, Selection
from vocalsift.evaluation.study import Entry, Study, supported
from vocalsift.evaluation.summary import Evaluated
from vocalsift.evaluation.targets import Target
from vocalsift.report.scope import classifies, compares_systems
from vocalsift.report.table import Table
from vocalsift.results.cache import Cache, Result
from vocalsift.systems.training import Training

Builder = Callable[..., Table]
# What a builder that runs a search of its own gets for the `Extracted` features of the whole corpus.
Searchable = tuple[Training, Workers]


class Draft(NamedTuple):
    """A table that is yet to be built. `build` is called with the `arguments`, once the results in them are loaded.

    They are all that `build` can know, and the table's key digests them. So it is never stale.
    The results among them, at any depth, become the inputs of its rule.
    """

    build: Builder
    arguments: Sequence[Any] = ()
    notes: Sequence[str] = ()
    protocol: str | None = None  # for the provenance, if it is not the configured one

    def table(self, cache: Cache) -> Table:
        return self.build(*_loaded(self.arguments, cache))

    def found(self, *kinds: type) -> list[Any]:
        """Return the arguments of these kinds, at any depth."""
        return list(_instances(self.arguments, kinds))

    @property
    def needs(self) -> list[Result[Any]]:
        return self.found(Result) + [result for features in self.found(Extracted) for result in features.results]

    @property
    def experiments(self) -> list[Experiment]:
        return [found.experiment for found in self.found(Selection, Scores, Extracted)]


def _instances(value: object, kinds: tuple[type, ...]) -> Iterator[Any]:
    if isinstance(value, kinds):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _instances(inner, kinds)


def _loaded(argument: Any, cache: Cache) -> Any:
    """Return what a builder gets for one of its draft's arguments."""
    match argument:
        case Entry():
            return Evaluated(argument, cache)
        case Scores():
            return Evaluated(Entry("", [argument]), cache)
        case Result():
            return cache.load(argument)
        case Extracted():
            return argument.trainings(cache)[0], cache.workers
        case tuple() if hasattr(argument, "load"):  # a named tuple of results, such as `Measured`
            return argument.load(cache)
        case list() | tuple():
            return [_loaded(inner, cache) for inner in argument]
        case dict():
            return {name: _loaded(inner, cache) for name, inner in argument.items()}
    return argument


def for_systems(
    build: Builder, systems: Iterable[str], describe: Callable[[str], Any], protocol: str | None = None
) -> Draft:
    """Give `build` a dictionary with `describe(system)` for each system that the corpus supports."""
    by_system, left_out = supported(systems, describe)
    return Draft(build, [by_system], left_out, protocol)


def for_compared(build: Builder, study: Study, *arguments: Any, seeds: int | None = None) -> Draft:
    """Give `build` the compared systems under the headline protocol, by default with all seeds, and `arguments`."""
    entries, left_out = study.compared(study.protocols[:1])
    entries = [Entry(protocol, runs[:seeds]) for protocol, runs in entries]
    return Draft(build, [entries, *arguments], left_out, study.protocols[0])


class TableDefinition(NamedTuple):
    plan: Callable[[Study], Draft]  # it raises a `Refusal` if the corpus cannot support the table
    in_report: Callable[[Study], object] = compares_systems  # the page asks for it if this returns a true value
    is_heavy: bool = False  # whether it computes enough to be sent to a cluster's nodes
    on_request: bool = False  # whether the page shows it only once it has been asked for


def about_labels(build: Builder, seeds: int | None = None) -> TableDefinition:
    """Define a table of the compared systems that only a classification has."""

    def plan(study: Study) -> Draft:
        study.require_labels()
        return for_compared(build, study, seeds=seeds)

    return TableDefinition(plan, classifies)


def score_table(target: Target, title: str, rows: Any, *notes: str, **about: Any) -> Table:
    """Return a table of UAR or CCC. `rows` is a data frame, or a list of records."""
    about = {"metric": target.headline, "chance": target.chance, **about}
    return Table(title, pd.DataFrame(rows), list(notes), about, decimals=target.decimals)


class FigureDefinition(NamedTuple):
    """A figure is drawn from one table alone, so every number in it is also in a CSV.

    With `per_system` there is one for each compared system, named FIGURE_SYSTEM, and `draw` is also given that name.
    """

    table: str
    draw: Callable[..., Any]  # from the table to a matplotlib figure
    per_system: bool = False


def of_their_tables(*functions: Callable[[Table], Any]) -> dict[str, FigureDefinition]:
    """Define a figure for each function, which has the name of both the figure and its table."""
    return {draw.__name__: FigureDefinition(draw.__name__, draw) for draw in functions}
