"""Rule `searches`: the J1 that each search reaches on the whole corpus, for several sizes."""

import itertools

import numpy as np

from vocalsift.steps.loading import dataset
from vocalsift.steps.task import Task
from vocalsift.systems.frame_selection import candidates, configured_search, scatters

METHODS = ("ga", "forward", "backward", "exchange")


def run(task: Task) -> None:
    data, settings = dataset(task), task.settings
    [scatter] = scatters(
        data,
        [np.arange(len(data.labels))],
        candidates(settings, static=False),
        settings.selection.ridge,
        task.workers,
    )
    trials = list(itertools.product(task.arguments["sizes"], METHODS))
    values = task.workers.map(
        lambda trial: scatter.j1(configured_search(scatter, trial[0], trial[1], settings).components),
        trials,
        "searches",
    )
    task.save({"m": [m for m, _ in trials], "method": [method for _, method in trials], "j1": list(values)})
