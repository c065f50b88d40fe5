"""Rule `example`: the waveform and contours of the utterance of median length."""

import numpy as np

from vocalsift.corpus.recordings import MAIN
from vocalsift.features.framing import frame_times, hop_length
from vocalsift.features.voicing import Voicing
from vocalsift.steps.extraction import read_utterance
from vocalsift.steps.store import Store
from vocalsift.steps.task import Task

MOST_FRAMES = 1500


def run(task: Task) -> None:
    utterances, hop = task.utterances(MAIN), hop_length(task.arguments["rate"])
    row = np.argsort([utterance.seconds for utterance in utterances], kind="stable")[len(utterances) // 2]
    voicing = Voicing.from_array(Store(task.inputs["voiced"])[utterances[row].digest][:, :MOST_FRAMES])
    n_frames = len(voicing.kept)
    middles = read_utterance(utterances[row], task.arguments["rate"])[hop : hop * (n_frames + 1)].reshape(n_frames, hop)
    contours = {
        "decibels": voicing.decibels,
        "f0": voicing.f0,
        "voiced": voicing.voiced,
        "kept": voicing.kept,
    }
    task.save(
        {
            "row": row,
            "time": frame_times(np.arange(n_frames)),
            "low": middles.min(axis=1),
            "high": middles.max(axis=1),
            **contours,
        }
    )
