"""Rule `diversity`: the GA over the whole corpus's utterances, with fixed and with adaptive probabilities."""

import numpy as np

from vocalsift.steps.loading import dataset
from vocalsift.steps.task import Task
from vocalsift.systems.bayes import Trial


def run(task: Task) -> None:
    data = dataset(task)
    trial = Trial(data, np.arange(len(data.labels)), task.settings)
    trial.remove_features()
    task.save({name: trial.worst("utterance", adaptive=name == "adaptive").diversity for name in ("fixed", "adaptive")})
