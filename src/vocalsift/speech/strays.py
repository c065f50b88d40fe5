"""Tell phrases from the breaths, knocks, echoes and drones that lie beside them."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray
from vocalsift.dsp.pitch import CLEAR
from vocalsift.kernels.lanes import kernel
from vocalsift.speech.boundaries import CORE_DB, SUSTAINED, SUSTAINED_DB, held_level
from vocalsift.speech.speech import Speech
from vocalsift.speech.voicing import Voicing

# A syllable stands this far above the dips before it and after it. An echo or a drone has none.
SYLLABLE_DB = 10
# A faint phrase needs more evidence of speech. One with a syllable and at least STRONG_FRAMES[i] strong frames may be
# up to DEEPEST_DB[i] below the loudest phrase: the first pair is for a word, and the second for a sentence.
STRONG_FRAMES = (10, 70)
DEEPEST_DB = (30, 45)
# A voice has a vowel's length of clearly voiced frames or, as in a room, this many less clear ones.
VOICED_FRAMES = 25
# A whisper has at least this many syllables, where a breath has one or two.
WHISPERED_SYLLABLES = 4
# A sound is steady if its level varies by less than this.
STEADY_DB = 4
# A steady sound is background if it is this far below another sound.
BACKGROUND_DB = 6


class _Candidate(NamedTuple):
    """The main sound is the greatest by these fields, in this order."""

    is_spoken: bool
    level: float
    deepest: float  # how far it may lie under the main sound


def without_strays(speech: Speech) -> Speech:
    """Return `speech` from its first real phrase to its last."""
    is_real = are_real([speech.voicing.between(*span) for span in speech.spans])
    return speech.only(list(compress(speech.spans, is_real)))


def are_real(phrases: Sequence[Voicing]) -> list[bool]:
    """Compare each phrase with the loudest spoken one, or else with the loudest. So at least one is always real."""
    if len(phrases) == 1:
        return [True]
    loudest = max(voicing.decibels.max() for voicing in phrases)
    sounds = [_as_candidate(voicing, loudest) for voicing in phrases]
    main = max(sounds)
    return [sound.is_spoken == main.is_spoken and main.level - sound.level < sound.deepest for sound in sounds]


def is_background(decibels: FloatArray, loudest: float) -> bool:
    """Tell by its levels alone that no phrase in this audio would be real, beside a sound as loud as `loudest`."""
    return bool(decibels.max() < loudest - CORE_DB) and not _count_level_peaks(decibels, np.ones(len(decibels), bool))


def is_steady(decibels: FloatArray) -> bool:
    return bool(held_level(decibels) - np.sort(decibels)[len(decibels) // 10] < STEADY_DB)


def _as_candidate(voicing: Voicing, loudest: float) -> _Candidate:
    decibels = voicing.decibels
    level = float(decibels[voicing.kept].max())
    is_strong = voicing.depth < SUSTAINED_DB
    n_syllables = _count_level_peaks(decibels, is_strong)
    periodicity = voicing.periodicity[voicing.voiced]
    has_voice = np.count_nonzero(periodicity >= CLEAR) >= SUSTAINED or len(periodicity) >= VOICED_FRAMES
    is_drone = level < loudest - BACKGROUND_DB and is_steady(decibels)
    is_spoken = bool(has_voice and not is_drone) or n_syllables >= WHISPERED_SYLLABLES
    if not (is_spoken and n_syllables):
        return _Candidate(is_spoken, level, CORE_DB)
    return _Candidate(True, level, float(np.interp(np.count_nonzero(is_strong), STRONG_FRAMES, DEEPEST_DB)))


@kernel
def _count_level_peaks(decibels: FloatArray, may_peak: BoolArray) -> int:
    """Count the peaks of level that lie between dips of `SYLLABLE_DB`, at the frames allowed.

    This counts only clear syllables, as evidence of speech. The speech rate needs them all, and has its own count.
    """
    count = 0
    dip = decibels[0]
    peak = -1  # none, until the level has risen out of the dip
    for frame in range(len(decibels)):
        level = decibels[frame]
        if peak < 0:
            dip = min(dip, level)
            if level > dip + SYLLABLE_DB:
                peak = frame
        elif level > decibels[peak]:
            peak = frame
        elif level < decibels[peak] - SYLLABLE_DB:
            count += may_peak[peak]
            dip = level
            peak = -1
    return count
