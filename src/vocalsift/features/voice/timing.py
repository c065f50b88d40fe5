"""Pauses and tempo, from the contour of power."""

import numpy as np

from vocalsift.base.arrays import BoolArray
from vocalsift.dsp.framing import FRAME_RATE
from vocalsift.dsp.quantiles import quantiles
from vocalsift.dsp.runs import runs, without_short_runs
from vocalsift.speech.voicing import Voicing

AUDIBLE_DB = 25  # under the phrase's loudest frame
NOISE_MARGIN_DB = 5
NOISE_QUANTILE = 0.02
SHORTEST_NOISE = 15  # frames; a weak fricative is shorter
SHORTEST_PAUSE = 10  # frames
# Frames. Beyond this the speaker is listening or waiting, so a longer gap counts only as this much.
LONGEST_PAUSE = 300
SHORTEST_SOUND = 5  # frames
SYLLABLE_DIP_DB = 2
# With the frame's own 30 ms, this hides single glottal pulses and keeps syllables apart.
SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16


def sounding_frames(voicing: Voicing) -> BoolArray:
    """Return the frames of speech that stand out from silence and from steady noise."""
    level = voicing.decibels
    (floor,) = quantiles(level, NOISE_QUANTILE)
    # In noise a pause is no silence, but a long stretch in which the level stays near its lowest.
    near_floor = ~voicing.voiced & (level < floor + NOISE_MARGIN_DB) & (voicing.depth > NOISE_MARGIN_DB)
    audible = (voicing.depth < AUDIBLE_DB) & ~without_short_runs(near_floor, SHORTEST_NOISE)
    sounding = np.zeros_like(audible)
    spoken = voicing.spoken
    sounding[spoken] = audible[spoken]
    return without_short_runs(sounding, SHORTEST_SOUND)


def measure_timing(voicing: Voicing, sounding: BoolArray, voiced: BoolArray) -> dict[str, float]:
    starts, stops = runs(sounding).T
    duration = stops[-1] - starts[0]
    gaps = starts[1:] - stops[:-1] + 1  # frames overlap, so the sounds reach into the gap between them
    pauses = gaps[gaps >= SHORTEST_PAUSE]
    speaking = duration - pauses.sum()
    pausing = np.minimum(pauses, LONGEST_PAUSE).sum()
    syllables = _count_syllables(voicing, sounding & voiced) if voiced.any() else np.nan
    return {
        "duration": duration / FRAME_RATE,
        "voiced_share": 100 * np.count_nonzero(voiced[starts[0] : stops[-1]]) / (speaking + pausing),
        "pause_share": 100 * pausing / (speaking + pausing),
        "speech_rate": syllables * FRAME_RATE / (speaking + pausing),
        "articulation_rate": syllables * FRAME_RATE / speaking,
    }


def _count_syllables(voicing: Voicing, voiced: BoolArray) -> int:
    """Count the voiced peaks of level that a dip follows (de Jong and Wempe, 2009)."""
    reach = len(SMOOTHING) // 2
    level = 10 * np.log10(np.convolve(voicing.power, SMOOTHING))  # it falls away beyond both ends
    before, here, after = (level[reach + shift :][: len(voiced)] for shift in (-1, 0, 1))
    peaks = np.flatnonzero((here > before) & (here >= after) & (voicing.depth < AUDIBLE_DB))
    dips = np.minimum.reduceat(level[reach:], peaks)
    nuclei = peaks[here[peaks] - dips > SYLLABLE_DIP_DB]
    return int(np.count_nonzero(voiced[nuclei]))
