"""Where the products lie, as patterns for the rules, and the names that can fill those patterns."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from vocalsift.evaluation.splits import SpeakerIndependent
from vocalsift.features.sets import FEATURE_SETS
from vocalsift.pipeline.catalogue import FIGURES
from vocalsift.results.cache import RESULTS
from vocalsift.settings import Settings
from vocalsift.systems.catalogue import system_names

# The first file of each is the one that people ask for.
TABLE = ["tables/{name}.csv", "tables/{name}.md", "tables/{name}.tex", "tables/{name}.json"]
PREDICTIONS = ["tables/predictions/{name}.csv", "tables/predictions/{name}.json"]
FEATURE_TABLE = ["tables/features/{name}.parquet"]
FIGURE = ["figures/{name}.png", "figures/{name}.svg"]
MODEL = ["models/{name}.npz"]
PAGE = ["report.html"]

SPECS = RESULTS / "specs"
TABLE_IS_MADE = "results/specs/own_tables/{table}"
VECTOR_SETS = [name for name, kind in FEATURE_SETS.items() if not kind.has_frames]


def prediction_names(settings: Settings) -> dict[str, tuple[str, str | None]]:
    """Return the system and the protocol of each, with None for the configured one."""
    protocols = {"": None, f"{SpeakerIndependent.name}/": SpeakerIndependent.name}
    return {folder + name: (name, own) for folder, own in protocols.items() for name in system_names(settings)}


def figure_names(settings: Settings) -> dict[str, tuple[Any, ...]]:
    """Return the definition of each, followed by its system if it shows just one."""
    return {
        "_".join([name, *system]): (definition, *system)
        for name, definition in FIGURES.items()
        for system in (zip(system_names(settings)) if definition.per_system else [()])
    }


def one_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names))


def first_file(patterns: str | list[str], **wildcards: str) -> Path:
    """Return the path by which a rule's output is known."""
    return Path((patterns if isinstance(patterns, str) else patterns[0]).format(**wildcards))


def log_of(output: str | Path) -> str:
    return f"results/logs/{_within_results(output)}.log"


def benchmark_of(output: str | Path) -> str:
    return f"results/benchmarks/{_within_results(output)}.tsv"


def spec_of(output: Path, key: str) -> Path:
    """A result has its key in its path already. A product has a fixed name, so its spec is named by the key."""
    return SPECS / (f"{_within_results(output)}.json" if output.is_relative_to(RESULTS) else f"{output}/{key}.json")


def _within_results(output: str | Path) -> str:
    return str(output).removeprefix("results/")
