"""Rule `model`: one system fitted on the whole corpus, with its temperature and its cross-validated score."""

import numpy as np

from vocalsift.corpus.recordings import MAIN
from vocalsift.evaluation.rates import Scores, overall_rates
from vocalsift.models.calibration import calibrated_loss
from vocalsift.steps.loading import corpus_summary, dataset, selections
from vocalsift.steps.task import Task
from vocalsift.systems import SYSTEMS
from vocalsift.systems.model_file import Description, save_model


def run(task: Task) -> None:
    system, data, corpus = SYSTEMS[task.arguments["system"]], dataset(task), corpus_summary(task)
    fitted = system.recipe.fit(system, data, np.arange(len(data.labels)), selections(task, 1)[0], task.settings)
    scores = Scores(**task.load("scores"))
    description = Description(
        system=task.arguments["system"],
        labels=corpus.labels[MAIN],
        rate=corpus.rate,
        peak=corpus.peak,
        temperature=calibrated_loss(scores.scores, data.labels[scores.rows])[0],
        settings=task.settings.model_dump(exclude_unset=True),
        score={
            "protocol": task.arguments["protocol"],
            **overall_rates(scores, data.labels, data.speakers, task.arguments["protocol"]),
        },
        corpus=corpus.provenance(),
        versions=task.arguments["provenance"]["versions"],
    )
    task.before_publishing()
    save_model(task.outputs[0], description, fitted)
