"""Tell speech from other sounds, by a small network over the `acoustic` statistics of a phrase.

`tools/is_speech` fits it and writes `weights.npz`. CREDITS.txt names the recordings that it was trained on.
"""

from collections import deque
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.dsp.standardising import standardised

NOT_SPEECH = "it is more like music, an animal, a machine or another everyday sound than like speech"
WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
RATES = (8000, 16000)
# A phrase's context is this many phrases, of which it is the last.
CONTEXT_PHRASES = 8
# The context lowers a phrase's log odds by at most this much.
MOST_CONTEXT = 3


class SpeechDetector(NamedTuple):
    """One hidden layer of rectified linear units, in which the statistics that depend on the level have no weight.

    `mean` and `deviation` have a row for each of `RATES`.
    """

    mean: FloatArray
    deviation: FloatArray
    hidden_weights: FloatArray
    hidden_bias: FloatArray
    weights: FloatArray
    bias: FloatArray

    def log_odds(self, vectors: FloatArray, rate: int) -> FloatArray:
        """Judge each phrase alone. `vectors` is shaped (phrases, statistics)."""
        row = RATES.index(rate)
        hidden = standardised(vectors, self.mean[row], 1 / self.deviation[row]) @ self.hidden_weights + self.hidden_bias
        return np.maximum(hidden, 0) @ self.weights + self.bias


class Context:
    """Decides whether each phrase of one turn is speech. It never looks ahead, so a stream decides as a file does.

    Other sounds before a phrase, such as barks or knocks, lower its log odds. Earlier speech does not raise them,
    because that would accept a quarter of the everyday sounds between sentences.
    """

    def __init__(self) -> None:
        self._recent: deque[tuple[float, float]] = deque(maxlen=CONTEXT_PHRASES)

    def is_speech(self, log_odds: float, seconds: float) -> bool:
        self._recent.append((log_odds, seconds))
        all_odds, lengths = zip(*self._recent, strict=True)
        return log_odds + min(max(fmean(all_odds, lengths), -MOST_CONTEXT), 0) > 0


@cache
def fitted_detector() -> SpeechDetector:
    with np.load(WEIGHTS_FILE) as arrays:
        return SpeechDetector(**{name: array.astype(np.float32) for name, array in arrays.items()})
