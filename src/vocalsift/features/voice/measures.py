"""The measures of a voice that phoneticians report, in physical units. `names` lists them."""

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray
from vocalsift.dsp.framing import frame_length
from vocalsift.dsp.quantiles import quantiles
from vocalsift.dsp.runs import without_short_runs
from vocalsift.features.voice.cycles import measure_cycles, periodic_shares
from vocalsift.features.voice.names import NAMES
from vocalsift.features.voice.spectrum import measure_spectrum
from vocalsift.features.voice.timing import measure_timing, sounding_frames
from vocalsift.speech.speech import Speech

LEAST_PERIODIC_SHARE = 0.35
VOICED_RANGE_DB = 27  # under the phrase's loudest frame
SHORTEST_VOICING = 3  # frames


def extract(speech: Speech) -> FloatArray:
    """Return one value for each of `NAMES`. What is undefined, such as the pitch of a whisper, is NaN."""
    voicing = speech.voicing
    sounding, voiced = sounding_frames(voicing), _clearly_voiced(speech)
    measures: dict[str, float] = {}
    if sounding.any():
        measures |= _measure_intensity(voicing.power[sounding]) | measure_timing(voicing, sounding, voiced)
    if voiced.any():
        measures |= _measure_pitch(voicing.f0[voiced]) | measure_cycles(speech, voiced)
        measures |= measure_spectrum(speech, voiced)
    return np.array([measures.get(name, np.nan) for name in NAMES], np.float32)


def _clearly_voiced(speech: Speech) -> BoolArray:
    """Return the voiced frames that are neither faint nor mostly noise.

    Pitch is tracked below 1.1 kHz, where some fricatives are periodic too. Their noise would pass for
    jitter and raise the formants.
    """
    loud = speech.voicing.voiced & (speech.voicing.depth < VOICED_RANGE_DB)
    periodic = periodic_shares(speech, loud, frame_length(speech.rate)) > LEAST_PERIODIC_SHARE
    return without_short_runs(periodic, SHORTEST_VOICING)


def _measure_pitch(f0: FloatArray) -> dict[str, float]:
    """The ends of the range are the 20th and 80th percentiles, which a few octave errors do not move."""
    low, median, high = quantiles(f0, 0.2, 0.5, 0.8)
    semitones = 12 * np.log2(high / low)
    return {"f0_mean": f0.mean(), "f0_median": median, "f0_low": low, "f0_high": high, "f0_range": semitones}


def _measure_intensity(power: FloatArray) -> dict[str, float]:
    """Levels are in dB relative to full scale, where a square wave has 0 and a sine −3."""
    level = 10 * np.log10(power, dtype=float)
    mean = 10 * np.log10(power.mean(dtype=float))
    return {"intensity_mean": mean, "intensity_max": level.max(), "intensity_sd": level.std()}
