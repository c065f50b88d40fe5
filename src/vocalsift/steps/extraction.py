"""What the steps that read audio share."""

from collections.abc import Callable
from pathlib import Path

from vocalsift.audio.signals import naming, read_audio
from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal
from vocalsift.base.files import signature
from vocalsift.corpus.manifest import Utterance
from vocalsift.features.framing import Signal
from vocalsift.steps.store import Store, write_shard
from vocalsift.steps.task import Task


def read_utterance(utterance: Utterance, rate: int) -> Signal:
    with naming(utterance.file):
        signal = read_audio(utterance.path, rate, utterance.start, utterance.end).signal
        if signature(utterance.path) != utterance.signature:
            raise Refusal("it changed during the run. Run the same command again.")
    return signal


def extract_shard(
    task: Task, extract: Callable[[Utterance, Signal], FloatArray], columns: list[str] | None = None
) -> None:
    """Write the task's shard, copying what an outdated shard under the same key already holds."""
    output = Path(task.outputs[0])
    earlier = Store(output.parent.glob(f"*{output.suffix}"))

    def one(utterance: Utterance) -> tuple[str, FloatArray]:
        if utterance.digest in earlier:
            return utterance.digest, earlier[utterance.digest]
        return utterance.digest, extract(utterance, read_utterance(utterance, task.arguments["rate"]))

    members = [utterance for utterance in task.manifest if utterance.shard == task.arguments["shard"]]
    write_shard(task.outputs[0], task.workers.map(one, members, "utterances"), columns)
