"""What the steps that fit or report share: the checked corpus, and features as a dataset."""

import numpy as np

from vocalsift.base.arrays import Arrays, unnest
from vocalsift.base.files import read_json
from vocalsift.evaluation.folds import Design
from vocalsift.evaluation.summary import CorpusSummary
from vocalsift.steps.store import Store
from vocalsift.steps.task import Task
from vocalsift.systems import SYSTEMS
from vocalsift.systems.dataset import Dataset


def corpus_summary(task: Task) -> CorpusSummary:
    return CorpusSummary.from_json(read_json(task.arguments["manifest"][1]))


def design(task: Task) -> Design:
    return Design.of_domain(task.manifest, corpus_summary(task), task.arguments["domain"])


def dataset(task: Task) -> Dataset:
    stores = {name: Store(task.inputs[name]) for name in SYSTEMS[task.arguments["system"]].feature_sets}
    digests, own = [utterance.digest for utterance in task.utterances(task.arguments["domain"])], design(task)
    reference = np.ones(len(digests), dtype=bool) if task.settings.standardise_speakers else None
    return Dataset(
        lambda name, row: stores[name][digests[row]],
        own.labels,
        len(own.label_names),
        own.speakers,
        task.arguments["speaker_wise"],
        reference,
    )


def selections(task: Task, n_folds: int) -> list[Arrays]:
    """Return each fold's selection. One made on the whole corpus serves every fold."""
    stored = task.load("selection") if "selection" in task.inputs else {}
    return [unnest(str(fold), stored) or unnest("0", stored) for fold in range(n_folds)]
