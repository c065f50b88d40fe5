"""From a decoded signal to the speech in it, in one way for evaluation and prediction."""

from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.features.framing import Signal
from vocalsift.features.voicing import Voicing, track_voicing
from vocalsift.settings import Voicing as VoicingOptions

# Speech whose peak is this close to the wanted one is left exactly as it is.
PEAK_TOLERANCE = 0.002


class Speech(NamedTuple):
    signal: Signal
    rate: int
    voicing: Voicing
    first_frame: int = 0


def analyse(signal: Signal, rate: int, options: VoicingOptions) -> FloatArray:
    return track_voicing(signal, rate, **vars(options)).to_array()


def speech_of(signal: Signal, rate: int, analysis: FloatArray) -> Speech:
    return Speech(signal, rate, Voicing.from_array(analysis.copy()))


def hear(signal: Signal, rate: int, options: VoicingOptions, peak: float | None = None) -> Speech:
    if peak and abs((gain := peak / np.abs(signal[:]).max()) - 1) > PEAK_TOLERANCE:
        signal = signal[:] * np.float32(gain)
    return speech_of(signal, rate, analyse(signal, rate, options))
