"""Rules `frames`, `utterance` and `vectors`: one feature set of one shard."""

from vocalsift.base.arrays import FloatArray
from vocalsift.corpus.manifest import Utterance
from vocalsift.features.framing import Signal
from vocalsift.features.utterance_names import NAMES
from vocalsift.features.voicing import Voicing
from vocalsift.steps.extraction import extract_shard
from vocalsift.steps.store import Store
from vocalsift.steps.task import Task
from vocalsift.systems.feature_sets import FEATURE_SETS


def run(task: Task) -> None:
    feature_set, voicings = FEATURE_SETS[task.arguments["feature_set"]], Store(task.inputs["voiced"])

    def extract(utterance: Utterance, signal: Signal) -> FloatArray:
        voicing = Voicing.from_array(voicings[utterance.digest].copy())
        return feature_set.extract(signal, task.arguments["rate"], voicing, task.settings)

    extract_shard(task, extract, NAMES if task.outputs[0].endswith(".parquet") else None)
