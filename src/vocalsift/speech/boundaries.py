"""Where each phrase of an excerpt starts and ends, and how loud it is, judged by its voiced runs."""

import math
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray
from vocalsift.dsp.framing import FRAME_RATE, HOPS_PER_FRAME
from vocalsift.dsp.levels import NO_POWER_DB
from vocalsift.dsp.pitch import CLEAR, Pitch
from vocalsift.dsp.runs import runs
from vocalsift.kernels.lanes import kernel
from vocalsift.settings.speech import VoicingSettings
from vocalsift.speech.pauses import lowest_level

# All lengths are in frames. A run is sustained, as a vowel is and a bump is not, if it stays this long
# within this many dB of its own peak.
SUSTAINED = 8
SUSTAINED_DB = 15
# The core of a phrase is its loudest sustained run and the others that come this near it.
CORE_DB = 18
# Quieter runs follow on within these gaps, for sustained runs and for brief ones.
SUSTAINED_GAP = 50
BRIEF_GAP = 20
# Quieter speech that goes on for this long is a phrase of its own, with its own level.
LONGEST_ASIDE = 100
# Unvoiced sounds reach this far beyond the voiced ones, across the closure of a plosive.
CONSONANTS = 40
CLOSURE = 12
# No speech sound stands this far above the loudest vowel.
BUMP_DB = 10
# Background noise is a level that this many frames share to within `STEADY_DB`. Speech stands above it.
BACKGROUND = 20
STEADY_DB = 3
ABOVE_BACKGROUND_DB = 5
# Frames this near the loudest sustained level are strong.
STRONG_DB = 12
# Voiced frames count down to this far below that level.
FAINTEST_VOICE_DB = 36
# With fewer clearly voiced frames than this for each strong one, speech is taken as whispered.
WHISPERED = 0.2
# Hum of 50 and of 60 Hz repeats every 10 frames. A drone is a periodic sound whose level does so this closely for
# this long, which is not strong, and which lies below this pitch in Hz.
MAINS_CYCLE = 10
DRONE_TOLERANCE_DB = 0.5
DRONE = 30
DRONE_F0 = 130


class Bounds(NamedTuple):
    """Some sound lies in the frames from `first` up to `last`, and the loudest of them has `level` dB."""

    first: int
    last: int
    level: float


class _LevelRun(NamedTuple):
    first: int
    last: int
    level: float
    is_sustained: bool


def find_bounds(decibels: FloatArray, pitch: Pitch, settings: VoicingSettings) -> list[Bounds]:
    """Return each phrase in order, from its first voiced run to its last, with the consonants and the margin.

    In a whisper, runs of strong frames stand in for the voiced ones. Failing those too, everything within
    `range_db` of the loudest frame counts, so there always is a phrase.
    """
    decibels = _without_drones(decibels, pitch.periodic & (pitch.f0 < DRONE_F0))
    nuclei = _nuclei(decibels, pitch)
    margin = round(settings.margin * FRAME_RATE)

    def between(first: int, last: int) -> list[Bounds]:
        phrase = _loudest_phrase(decibels[first:last], nuclei[first:last], settings)
        if phrase is None:
            return []
        start = max(first + phrase.first - margin, first)
        stop = min(first + phrase.last + margin, last)
        return [*between(first, start), Bounds(start, stop, phrase.level), *between(stop, last)]

    if phrases := between(0, len(decibels)):
        return phrases
    level = float(decibels.max())
    loud = np.flatnonzero(decibels >= level - settings.range_db).tolist()
    return [Bounds(max(loud[0] - margin, 0), min(loud[-1] + 1 + margin, len(decibels)), level)]


@kernel
def held_level(decibels: FloatArray) -> float:
    """Return the highest level that `SUSTAINED` frames in a row all reach."""
    length = min(SUSTAINED, len(decibels))
    loudest = -math.inf
    for first in range(len(decibels) - length + 1):
        loudest = max(loudest, lowest_level(decibels, first, first + length))
    return loudest


def _without_drones(decibels: FloatArray, periodic: BoolArray) -> FloatArray:
    """Return `decibels` with silence in place of hum that fills only a pause, and so could not be subtracted."""
    later, earlier = decibels[MAINS_CYCLE:], decibels[:-MAINS_CYCLE]
    repeats = periodic[MAINS_CYCLE:] & (np.abs(later - earlier) < DRONE_TOLERANCE_DB)
    silenced = decibels.copy()
    for run in _runs(repeats, later):
        if run.last - run.first >= DRONE and run.level < held_level(decibels) - STRONG_DB:
            silenced[max(run.first - HOPS_PER_FRAME, 0) : run.last + MAINS_CYCLE + HOPS_PER_FRAME] = NO_POWER_DB
    return silenced


def _nuclei(decibels: FloatArray, pitch: Pitch) -> BoolArray:
    """Return the frames that may be a syllable's core: the periodic ones and, if rough or whispered, strong ones."""
    held = held_level(decibels)
    background = _background(decibels)
    strong = decibels > max(held - STRONG_DB, background + ABOVE_BACKGROUND_DB)
    periodic = pitch.periodic & (decibels > NO_POWER_DB)
    if held > background + 2 * ABOVE_BACKGROUND_DB:
        # Music or a drone under the speech is periodic too.
        periodic = periodic & (decibels > background + STEADY_DB)
    clear = periodic & (pitch.periodicity >= CLEAR) & (decibels > held - FAINTEST_VOICE_DB)
    is_whispered = np.count_nonzero(clear) <= WHISPERED * np.count_nonzero(strong)
    if is_whispered:
        return periodic | strong
    # A rough or creaky vowel may be aperiodic and far louder than the voice that it runs into. It is no bump.
    voice = _sustained_level(periodic, decibels)
    for run in _runs(periodic | strong, decibels):
        if run.level >= voice + BUMP_DB and periodic[run.first : run.last].any():
            periodic[run.first : run.last] = True
    return periodic


@kernel
def _runs(mask: BoolArray, decibels: FloatArray) -> list[_LevelRun]:
    found = []
    for first, last in runs(mask):
        peak, held = -math.inf, 0
        for level in decibels[first:last]:
            peak = max(peak, level)
        for level in decibels[first:last]:
            held += level > peak - SUSTAINED_DB
        found.append(_LevelRun(first, last, peak, held >= SUSTAINED))
    return found


def _sustained_level(mask: BoolArray, decibels: FloatArray) -> float:
    """Return the level of the loudest sustained run, or ∞ if there is none."""
    return max((run.level for run in _runs(mask, decibels) if run.is_sustained), default=math.inf)


def _loudest_phrase(decibels: FloatArray, nuclei: BoolArray, settings: VoicingSettings) -> Bounds | None:
    if (level := _sustained_level(nuclei, decibels)) == math.inf:
        return None
    candidates = [
        run
        for run in _runs(nuclei & (decibels >= level - settings.range_db), decibels)
        if run.level == level or (run.level < level + BUMP_DB and run.last - run.first >= settings.min_run)
    ]
    loudest = next(run for run in candidates if run.level == level)
    end = len(decibels)
    later = [run for run in candidates if run.first >= loudest.first]
    earlier = [run for run in candidates if run.first <= loudest.first]
    mirrored = [_LevelRun(end - run.last, end - run.first, run.level, run.is_sustained) for run in reversed(earlier)]
    last = _phrase_end(later, decibels, settings)
    first = end - _phrase_end(mirrored, decibels[::-1].copy(), settings)
    inside = decibels[first:last]
    return Bounds(first, last, float(inside[inside < level + BUMP_DB].max()))


def _phrase_end(onward: list[_LevelRun], decibels: FloatArray, settings: VoicingSettings) -> int:
    """Return the frame before which the phrase ends. The first of the `onward` runs is its loudest."""
    level = onward[0].level
    core_ends = onward[0].last
    longest_gap = LONGEST_ASIDE + settings.pause * FRAME_RATE
    for run in onward:
        if run.is_sustained and run.level > level - CORE_DB and run.first - core_ends <= longest_gap:
            core_ends = run.last
    voice_ends = core_ends
    for run in onward:
        if run.last > voice_ends and run.first - voice_ends <= (SUSTAINED_GAP if run.is_sustained else BRIEF_GAP):
            voice_ends = run.last
    if voice_ends - core_ends > longest_gap:
        return core_ends
    return voice_ends + _consonants(decibels[voice_ends:], level, settings.range_db)


def _consonants(outward: FloatArray, level: float, range_db: float) -> int:
    """Return how many of these frames, which lead away from the last voiced run, are consonants."""
    threshold = max(level - range_db, _background(outward[: CONSONANTS + BACKGROUND]) + ABOVE_BACKGROUND_DB)
    count = 0
    for run in _runs(outward[:CONSONANTS] >= threshold, outward):
        if run.first - count > CLOSURE or run.level > level + BUMP_DB:
            break
        count = run.last
    return count


def _background(decibels: FloatArray) -> float:
    """Return the level of the steady noise under these frames, or −∞ if there is none."""
    # The few frames that overlap digital silence may lie lower.
    lowest = np.sort(decibels[decibels > NO_POWER_DB + 1])[: 2 * HOPS_PER_FRAME + BACKGROUND + 1].tolist()
    for first in range(len(lowest) - BACKGROUND):
        if lowest[first + BACKGROUND] - lowest[first] < STEADY_DB:
            return float(lowest[first + BACKGROUND // 2])
    return -math.inf
