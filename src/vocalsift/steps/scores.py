"""Rule `scores`: train one system in each fold, and score that fold's test utterances."""

from vocalsift.evaluation.experiment import cross_validate
from vocalsift.evaluation.folds import Folds
from vocalsift.steps.loading import dataset, design, selections
from vocalsift.steps.task import Task
from vocalsift.systems import SYSTEMS


def run(task: Task) -> None:
    system, folds = SYSTEMS[task.arguments["system"]], Folds(**task.load("folds"))
    texts = design(task).texts if task.arguments["by_text"] else None
    scores, fitted = cross_validate(
        system, dataset(task), folds, selections(task, len(folds.test)), task.settings, task.workers, texts
    )
    task.save(fitted, 1)
    task.save(scores._asdict())
