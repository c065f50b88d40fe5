"""From a decoded signal to what the feature sets take, in one way for evaluation and prediction."""

from typing import NamedTuple

from vocalsift.features.framing import Signal
from vocalsift.features.speech import Speech, find_speech, isolate
from vocalsift.features.voicing import Voicing
from vocalsift.settings import Voicing as VoicingOptions

# Speech whose peak is this close to the wanted one is left exactly as it is.
PEAK_TOLERANCE = 0.002


class Heard(NamedTuple):
    """The speech of a recording, cut out and cleaned. Its frame 0 is `first_frame` of the recording."""

    signal: Signal
    rate: int
    voicing: Voicing
    first_frame: int


def analyse(signal: Signal, rate: int, options: VoicingOptions) -> Speech:
    return find_speech(signal, rate, **vars(options))


def gain_for(speech: Speech, peak: float | None) -> float:
    """Return the factor that gives the speech this `peak`, as a normalised corpus has, or 1 without one."""
    gain = peak / speech.peak if peak and speech.peak else 1.0
    return gain if abs(gain - 1) > PEAK_TOLERANCE else 1.0


def cut_out(signal: Signal, rate: int, speech: Speech, peak: float | None = None) -> Heard:
    part = isolate(signal, rate, speech, gain_for(speech, peak))
    return Heard(part.signal, rate, part.voicing, part.first_frame)


def hear(signal: Signal, rate: int, options: VoicingOptions, peak: float | None = None) -> Heard:
    return cut_out(signal, rate, analyse(signal, rate, options), peak)
