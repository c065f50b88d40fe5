"""Rule `diversity`: both stages of the GA on the whole corpus, with fixed and with adaptive probabilities."""

import numpy as np

from vocalsift.steps.loading import dataset
from vocalsift.steps.task import Task
from vocalsift.systems.bayes import Trial


def run(task: Task) -> None:
    data = dataset(task)
    trial = Trial(data, np.arange(len(data.labels)), task.settings)
    traces = {}
    for stage in ("feature", "utterance"):
        for rates in ("fixed", "adaptive"):
            traces[f"{stage}s/{rates}"] = trial.worst(stage, adaptive=rates == "adaptive").diversity
        if stage == "feature":
            trial.remove_features()
    task.save(traces)
