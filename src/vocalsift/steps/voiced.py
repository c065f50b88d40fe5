"""Rule `voiced`: energy, pitch and voiced segments of one shard."""

from vocalsift.features.voicing import track_voicing
from vocalsift.steps.extraction import extract_shard
from vocalsift.steps.task import Task


def run(task: Task) -> None:
    rate, options = task.arguments["rate"], vars(task.settings.voicing)
    extract_shard(task, lambda _, signal: track_voicing(signal, rate, **options).to_array())
