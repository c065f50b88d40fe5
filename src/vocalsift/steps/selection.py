"""Rule `selection`: what one system chooses in each fold, from that fold's training data."""

from vocalsift.base.arrays import nest
from vocalsift.evaluation.folds import Folds
from vocalsift.steps.loading import dataset
from vocalsift.steps.task import Task
from vocalsift.systems import SYSTEMS


def run(task: Task) -> None:
    system, trains = SYSTEMS[task.arguments["system"]], Folds(**task.load("folds")).trains
    chosen = system.recipe.select(system, dataset(task), trains, task.settings, task.workers)
    task.save({name: array for fold, own in enumerate(chosen) for name, array in nest(str(fold), own).items()})
