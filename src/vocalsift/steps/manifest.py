"""Rule `manifest`: list and check the corpus, and share it out into shards."""

import sys
from dataclasses import asdict
from pathlib import Path

from vocalsift.base.files import read_json, write_json
from vocalsift.corpus.discovery import list_corpus
from vocalsift.corpus.manifest import write_manifest
from vocalsift.corpus.shards import assign_shards
from vocalsift.evaluation.inspection import describe, inspect
from vocalsift.steps.task import Task

MEMORY = Path("results/manifest/memory.json")


def run(task: Task) -> None:
    options, minutes = task.settings.corpus, task.settings.shard_minutes
    memory = read_json(MEMORY) if MEMORY.exists() else {}
    scanned = memory["scanned"] if memory.get("decoder") == task.arguments["decoder"] else {}
    earlier = memory["shards"] if memory.get("minutes") == minutes else []
    found = list_corpus(options.path or task.inputs["corpus"][0], options)
    try:
        utterances, summary = inspect(
            found, options, task.settings.folds, task.arguments["protocol"], task.workers, scanned
        )
        utterances, earlier = assign_shards(utterances, earlier, minutes)
    finally:  # after a refusal too, so that the next check opens only what was mended
        write_json(
            MEMORY,
            {"decoder": task.arguments["decoder"], "scanned": scanned, "minutes": minutes, "shards": earlier},
        )
    summary.shards = sorted({utterance.shard for utterance in utterances})
    write_manifest(task.outputs[0], utterances)
    write_json(task.outputs[1], asdict(summary))
    print(describe(summary), file=sys.stderr)
