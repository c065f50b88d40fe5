"""Rule `folds`: who trains and who is tested in each fold of one split."""

from vocalsift.evaluation.folds import make_folds
from vocalsift.steps.loading import design
from vocalsift.steps.task import Task


def run(task: Task) -> None:
    task.save(make_folds(task.arguments["split"], design(task), task.settings.folds, task.arguments["seed"])._asdict())
