"""What SFFS chose, and what the adaptive GA removed."""

from functools import partial

import numpy as np
import pandas as pd

from vocalsift.base.arrays import Arrays, IntArray
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.stages import Extracted, Selection
from vocalsift.evaluation.study import Study
from vocalsift.features.utterance.names import NAMES
from vocalsift.papers.quoted import SEDAAGHI
from vocalsift.report.definitions import Draft, Searchable, TableDefinition, for_systems
from vocalsift.report.scope import shows_system
from vocalsift.report.table import Table
from vocalsift.report.tables.corpus import title_of
from vocalsift.systems.floating import Floating

SYSTEM = "bayes-ga-sffs"


def _tally(folds: list[Arrays], entry: str, size: int) -> IntArray:
    """Return in how many folds each number below `size` stands under `entry`."""
    return np.bincount([number for fold in folds for number in fold.get(entry, [])], minlength=size)


def features(study: Study) -> Draft:
    split = study.split(SYSTEM)
    return for_systems(_features, SEDAAGHI.systems.values(), lambda name: Selection(study.experiment(name, split)))


def _features(by_system: dict[str, list[Arrays]]) -> Table:
    parts = []
    for system, folds in by_system.items():
        columns = {
            "system": system,
            "number": np.arange(len(NAMES)) + 1,
            "feature": [name.partition("_")[2] for name in NAMES],
            "chosen": _tally(folds, "features", len(NAMES)),
            "removed": _tally(folds, "removed", len(NAMES)),
            "folds": len(folds),
        }
        used = pd.DataFrame(columns).query("chosen > 0 or removed > 0")
        parts.append(used.sort_values(["chosen", "removed", "number"], ascending=[False, False, True]))
    title = "In how many folds each utterance feature was chosen by SFFS or removed by the GA"
    return Table(title, pd.concat(parts))


def recordings(study: Study) -> Draft:
    return Draft(_recordings, [study.corpus, Selection(study.experiment(SYSTEM, study.split(SYSTEM)))])


def _recordings(corpus: Corpus, folds: list[Arrays]) -> Table:
    counts = _tally(folds, "trimmed", len(corpus.table))
    rows = [
        [title_of(utterance), utterance["speaker"], utterance[corpus.target], count, len(folds)]
        for utterance, count in zip(corpus.table[counts > 0].to_dict("records"), counts[counts > 0], strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["file", "speaker", "label", "trimmed", "folds"])
    frame = frame.sort_values("trimmed", ascending=False, kind="stable")
    note = "A trimmed recording is still tested. To find mislabelled ones, see suspects.csv."
    return Table("Recordings that the GA trimmed from training", frame, [note])


def diversity(study: Study) -> Draft:
    return Draft(_diversity, [Extracted(study.final(SYSTEM)), Floating(trims=True, settings=study.settings)])


def _diversity(data: Searchable, selector: Floating) -> Table:
    training, _ = data
    notes = ["A search stops early when its diversity reaches 0."]
    parts = {}
    for stage, (fixed, adaptive) in selector.diversities(training).items():
        parts[stage] = pd.DataFrame({"fixed": pd.Series(fixed), "adaptive": pd.Series(adaptive)})
        if len(fixed) and np.array_equal(fixed, adaptive):
            notes.append(f"Over {stage} the two are identical: diversity never fell enough for the rates to adapt.")
    frame = pd.concat(parts, names=["stage", "generation"]).reset_index()
    return Table("Diversity of the population, relative to the first", frame, notes, decimals=4)


_SHOWN = partial(shows_system, SYSTEM)
TABLES = {
    "bayes_features": TableDefinition(features, _SHOWN),
    "trimmed": TableDefinition(recordings, _SHOWN),
    "diversity": TableDefinition(diversity, _SHOWN, is_heavy=True),
}
