"""How well a system did, as the summary, a model file and `evaluate` state it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vocalsift.evaluation.experiment import Experiment
from vocalsift.evaluation.predictions import Predictions, decisions
from vocalsift.evaluation.splits import column
from vocalsift.evaluation.statistics.intervals import Decisions, estimate
from vocalsift.evaluation.study import Entry
from vocalsift.results.cache import Cache

Record = dict[str, Any]
NEW_SPEAKERS, SEEN_SPEAKERS, THESE_SPEAKERS = "new speakers", "speakers seen in training", "these speakers only"


class Evaluated:
    """One system under one protocol, with its predictions loaded: a run for each seed."""

    def __init__(self, entry: Entry, cache: Cache) -> None:
        self.protocol, self.system, self.experiment = entry.protocol, entry.system, entry.experiment
        self.corpus, self.target, self.split = self.experiment.corpus, self.experiment.target, self.experiment.split
        self.runs = entry.load(cache)
        self.first, self.decisions = self.runs[0], decisions(self.runs)
        self.score = round(self.decisions.score(self.target.metric), self.target.decimals)  # UAR or CCC

    def with_interval(self, part: Decisions | None = None) -> Record:
        """Return the columns `uar`, `uar_low` and `uar_high`, or those of `ccc`, by default for all decisions."""
        return estimate(self.target.metric, part or self.decisions).named(self.target.headline)

    def summary_row(self) -> Record:
        return {
            "system": self.system,
            "protocol": self.protocol,
            **rates(self.runs, speakers_seen=bool(speakers_on_both_sides(self.experiment))),
            "split": self.split.name,
            "chance": round(self.target.chance, self.target.decimals),
        }


def rates(runs: Sequence[Predictions], *, speakers_seen: bool) -> Record:
    """Return every metric of the target as a mean over `runs`, and whom the headline's interval holds for."""
    target, decided = runs[0].target, decisions(runs)
    found = estimate(target.metric, decided)
    means = {name: decided.score(metric) for name, metric in target.metrics.items() if name != target.headline}
    # An interval over speakers who were also trained on says nothing about a new one.
    holds_for = (SEEN_SPEAKERS if speakers_seen else NEW_SPEAKERS) if found.by_speaker else THESE_SPEAKERS
    seeds = {"seed_low": found.seed_low, "seed_high": found.seed_high}
    record = found.named(target.headline) | means | {"n": decided.n, "interval": holds_for, "seeds": len(runs)} | seeds
    return {
        name: round(float(cell), target.decimals) if isinstance(cell, float) else cell for name, cell in record.items()
    }


def speakers_on_both_sides(experiment: Experiment) -> list[str]:
    """Return the speakers whom some fold both trains on and tests."""
    names, speakers = np.unique(column(experiment.corpus, "speaker"), return_inverse=True)
    shared = [np.intersect1d(speakers[fold.train], speakers[fold.test]) for fold in experiment.folds]
    return [name for name in names[np.unique(np.concatenate(shared))].tolist() if name]
