"""Where the speech starts and ends, and how loud it is, judged by its voiced runs."""

import math
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.features.framing import HOPS_PER_FRAME, runs
from vocalsift.features.pitch import CLEAR, Pitch
from vocalsift.features.voicing import NO_POWER
from vocalsift.kernels.lanes import kernel

# All lengths are in frames. A run is sustained, as a vowel is and a bump is not, if it stays this long
# within this many dB of its own peak.
SUSTAINED = 8
SUSTAINED_DB = 15
# Sustained runs this near the loudest of them are speech wherever they lie.
ANCHOR_DB = 18
# Other voiced runs are speech if they follow on within these gaps, for sustained runs and for brief ones.
SUSTAINED_GAP = 50
BRIEF_GAP = 20
# Unvoiced sounds reach this far beyond the voiced ones, across the closure of a plosive.
CONSONANTS = 40
CLOSURE = 12
# No speech sound stands this far above the loudest vowel.
BUMP_DB = 10
# Background noise is a level that this many frames share to within `STEADY_DB`. Speech stands above it.
BACKGROUND = 20
STEADY_DB = 3
ABOVE_BACKGROUND_DB = 5
# Frames this near the loudest sustained level are strong, and voicing counts down to the second depth.
STRONG_DB = 12
FAINTEST_VOICE_DB = 36
# With fewer clearly voiced frames than this for each strong one, speech is taken as whispered.
WHISPERED = 0.2
# Hum of 50 and of 60 Hz repeats every 10 frames. A drone is a level that does so this closely for this long,
# at least this far under the loudest sound, and below this pitch in Hz.
MAINS_CYCLE = 10
DRONE_TOLERANCE_DB = 0.5
DRONE = 30
DRONE_DEPTH_DB = 3
DRONE_F0 = 130
SILENT_DB = 10 * math.log10(NO_POWER)


class Endpoints(NamedTuple):
    """The speech lies in the frames from `first` up to `last`, and the loudest of them has `level` dB."""

    first: int
    last: int
    level: float


class Runs(NamedTuple):
    """For each run of frames: its ends, its peak in dB, and whether it is sustained."""

    starts: IntArray
    stops: IntArray
    peaks: FloatArray
    sustained: BoolArray

    @classmethod
    def of(cls, mask: BoolArray, decibels: FloatArray) -> "Runs":
        starts, stops = runs(mask)
        found = cls(starts.copy(), stops.copy(), np.empty(len(starts), np.float32), np.empty(len(starts), bool))
        _measure_runs(decibels, *found)
        return found

    def where(self, chosen: BoolArray) -> "Runs":
        return Runs(self.starts[chosen], self.stops[chosen], self.peaks[chosen], self.sustained[chosen])


@kernel
def _measure_runs(
    decibels: FloatArray, starts: IntArray, stops: IntArray, peaks: FloatArray, sustained: BoolArray
) -> None:
    for run in range(len(starts)):
        peak = -np.inf
        for t in range(starts[run], stops[run]):
            peak = max(peak, decibels[t])
        near_peak = 0
        for t in range(starts[run], stops[run]):
            near_peak += decibels[t] > peak - SUSTAINED_DB
        peaks[run] = peak
        sustained[run] = near_peak >= SUSTAINED


def without_drones(decibels: FloatArray, pitch: Pitch) -> FloatArray:
    """Return `decibels` with silence in place of hum that fills only a pause, and so could not be subtracted."""
    is_low = pitch.periodic & (pitch.f0 < DRONE_F0) & (decibels < _loudest_held(decibels) - DRONE_DEPTH_DB)
    repeats = np.abs(decibels[MAINS_CYCLE:] - decibels[:-MAINS_CYCLE]) < DRONE_TOLERANCE_DB
    starts, stops = runs(repeats & is_low[MAINS_CYCLE:])
    is_long = stops - starts >= DRONE
    silenced = decibels.copy()
    for start, stop in zip(starts[is_long], stops[is_long], strict=True):
        silenced[max(start - HOPS_PER_FRAME, 0) : stop + MAINS_CYCLE + HOPS_PER_FRAME] = SILENT_DB
    return silenced


def loud_frames(decibels: FloatArray, ends: Endpoints, *, range_db: float, margin: int) -> BoolArray:
    """Return the frames within `range_db` of the speech's level, among its own and the `margin` round them.

    In the margin, a sound that is too loud for the speech is a bump, and does not count.
    """
    loud = decibels >= ends.level - range_db
    loud[: max(ends.first - margin, 0)] = False
    loud[ends.last + margin :] = False
    if margin:
        found = Runs.of(loud, decibels)
        loud[loud] = np.repeat(found.peaks < ends.level + BUMP_DB, found.stops - found.starts)
        loud[ends.first : ends.last] = decibels[ends.first : ends.last] >= ends.level - range_db
    return loud


def find_endpoints(decibels: FloatArray, pitch: Pitch, *, range_db: float, min_run: int) -> Endpoints:
    """Return the stretch from the first voiced run of the speech to its last, with the consonants round them.

    In a whisper, runs of strong frames stand in for the voiced ones. Failing those too, everything within
    `range_db` of the loudest frame counts, so there always is a stretch.
    """
    nuclei = _nuclei(decibels, pitch)
    found = Runs.of(nuclei, decibels)
    if not found.sustained.any():
        frames = np.flatnonzero(decibels >= decibels.max() - range_db)
        return Endpoints(int(frames[0]), int(frames[-1]) + 1, float(decibels.max()))
    level = float(found.peaks[found.sustained].max())
    loud = decibels >= level - range_db
    found = Runs.of(nuclei & loud, decibels)
    is_usable = (found.stops - found.starts >= min_run) & (found.peaks < level + BUMP_DB)
    first, last = _voiced_stretch(found.where(is_usable | (found.peaks == level)), level)
    first -= _consonants(decibels[:first][::-1], level, range_db)
    last += _consonants(decibels[last:], level, range_db)
    inside = decibels[first:last]
    return Endpoints(first, last, float(inside[inside < level + BUMP_DB].max()))


def _background(decibels: FloatArray) -> float:
    """Return the level of the steady noise under these frames, or −∞ if there is none."""
    ordered = np.sort(decibels[decibels > SILENT_DB + 1])
    steady = np.flatnonzero(ordered[BACKGROUND:] - ordered[:-BACKGROUND] < STEADY_DB)
    # The few frames that overlap digital silence may lie lower.
    return float(ordered[steady[0] + BACKGROUND // 2]) if len(steady) and steady[0] <= 2 * HOPS_PER_FRAME else -np.inf


def _nuclei(decibels: FloatArray, pitch: Pitch) -> BoolArray:
    """Return the frames that may be the core of a syllable: the periodic ones or, in a whisper, the strong ones."""
    held = _loudest_held(decibels)
    strong = decibels > max(held - STRONG_DB, _background(decibels) + ABOVE_BACKGROUND_DB)
    clear = pitch.periodic & (pitch.periodicity >= CLEAR) & (decibels > held - FAINTEST_VOICE_DB)
    return pitch.periodic if np.count_nonzero(clear) > WHISPERED * np.count_nonzero(strong) else strong


@kernel
def _loudest_held(decibels: FloatArray) -> float:
    """Return the highest level that `SUSTAINED` frames in a row all reach."""
    length = min(SUSTAINED, len(decibels))
    loudest = SILENT_DB
    for start in range(len(decibels) - length + 1):
        held = decibels[start]
        for t in range(start + 1, start + length):
            held = min(held, decibels[t])
        loudest = max(loudest, held)
    return loudest


def _voiced_stretch(found: Runs, level: float) -> tuple[int, int]:
    anchors = np.flatnonzero((found.sustained & (found.peaks > level - ANCHOR_DB)) | (found.peaks == level))
    gaps = np.where(found.sustained, SUSTAINED_GAP, BRIEF_GAP)
    first = found.starts[anchors[0]]
    for run in reversed(range(anchors[0])):
        if first - found.stops[run] <= gaps[run]:
            first = found.starts[run]
    last = found.stops[anchors[-1]]
    for run in range(anchors[-1] + 1, len(gaps)):
        if found.starts[run] - last <= gaps[run]:
            last = found.stops[run]
    return int(first), int(last)


def _consonants(outward: FloatArray, level: float, range_db: float) -> int:
    """Return how many of these frames, which lead away from the voiced stretch, still belong to the speech."""
    if not (outward[: CLOSURE + 1] >= level - range_db).any():
        return 0
    threshold = max(level - range_db, _background(outward[: CONSONANTS + BACKGROUND]) + ABOVE_BACKGROUND_DB)
    count = 0
    for start, stop in zip(*runs(outward[:CONSONANTS] >= threshold), strict=True):
        if start - count > CLOSURE or outward[start:stop].max() > level + BUMP_DB:
            break
        count = int(stop)
    return count
