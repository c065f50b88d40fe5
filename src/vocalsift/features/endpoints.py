"""Where the speech starts and ends, and how loud it is, judged by its voiced runs."""

from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.features.framing import HOPS_PER_FRAME, runs
from vocalsift.features.pitch import Pitch
from vocalsift.features.voicing import NO_POWER

# All lengths are in frames. A run is sustained, as a vowel is and a bump is not, if it stays this long
# within this many dB of its own peak.
SUSTAINED, SUSTAINED_DB = 8, 15
# Sustained runs this near the loudest of them are speech wherever they lie.
ANCHOR_DB = 18
# Other voiced runs are speech if they follow on within these gaps, for sustained runs and for brief ones.
SUSTAINED_GAP, BRIEF_GAP = 50, 20
# Unvoiced sounds reach this far beyond the voiced ones, across the closure of a plosive.
CONSONANTS, CLOSURE = 40, 12
# No speech sound stands this far above the loudest vowel.
BUMP_DB = 10
# Background noise is a level that this many frames share to within `STEADY_DB`. Speech stands above it.
BACKGROUND, STEADY_DB, ABOVE_BACKGROUND_DB = 20, 3, 5
# Speech with a smaller share of its strong frames in sustained voiced runs is taken as whispered.
WHISPERED = 0.25
# Hum of 50 and of 60 Hz repeats every 10 frames. A drone is a level that does so this closely for this long,
# this far under the loudest sound.
MAINS_CYCLE, DRONE_TOLERANCE_DB, DRONE, DRONE_DEPTH_DB = 10, 0.5, 30, 10
DRONE_F0 = 130
SILENT_DB = 10 * np.log10(NO_POWER)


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
        lengths = stops - starts
        offsets = np.cumsum(lengths) - lengths
        inside = decibels[mask]
        peaks = np.maximum.reduceat(inside, offsets)
        near_peak = np.add.reduceat(inside > np.repeat(peaks - SUSTAINED_DB, lengths), offsets, dtype=np.int64)
        return cls(starts, stops, peaks, near_peak >= SUSTAINED)

    def where(self, chosen: BoolArray) -> "Runs":
        return Runs(self.starts[chosen], self.stops[chosen], self.peaks[chosen], self.sustained[chosen])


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


def find_endpoints(decibels: FloatArray, periodic: BoolArray, *, range_db: float, min_run: int) -> Endpoints:
    """Return the stretch from the first voiced run of the speech to its last, with the consonants round them.

    In a whisper, runs of strong frames stand in for the voiced ones. Failing those too, everything within
    `range_db` of the loudest frame counts, so there always is a stretch.
    """
    nuclei = _nuclei(decibels, periodic)
    if not nuclei.any():
        loud = np.flatnonzero(decibels >= decibels.max() - range_db)
        return Endpoints(int(loud[0]), int(loud[-1]) + 1, float(decibels.max()))
    found = Runs.of(nuclei, decibels)
    level = float(found.peaks[found.sustained].max())
    loud = decibels >= level - range_db
    found = Runs.of(nuclei & loud, decibels)
    is_usable = (found.stops - found.starts >= min_run) & (found.peaks < level + BUMP_DB)
    first, last = _voiced_stretch(found.where(is_usable | (found.peaks == level)), level)
    first -= _consonants(decibels[:first][::-1], level, range_db)
    last += _consonants(decibels[last:], level, range_db)
    inside = decibels[first:last]
    return Endpoints(first, last, float(inside[inside < level + BUMP_DB].max()))


def background(decibels: FloatArray) -> float:
    """Return the level of the steady noise under these frames, or −∞ if there is none."""
    ordered = np.sort(decibels[decibels > SILENT_DB + 1])
    steady = np.flatnonzero(ordered[BACKGROUND:] - ordered[:-BACKGROUND] < STEADY_DB)
    # The few frames that overlap digital silence may lie lower.
    return float(ordered[steady[0] + BACKGROUND // 2]) if len(steady) and steady[0] <= 2 * HOPS_PER_FRAME else -np.inf


def _nuclei(decibels: FloatArray, periodic: BoolArray) -> BoolArray:
    """Return the frames that may be the core of a syllable. Some run of them is sustained, or there are none."""
    voiced = Runs.of(periodic, decibels)
    voiced = voiced.where(voiced.sustained)
    held = _loudest_held(decibels)
    is_strong = decibels > max(held - ANCHOR_DB / 2, background(decibels) + ABOVE_BACKGROUND_DB)
    voiced = voiced.where(voiced.peaks > held - 2 * ANCHOR_DB)
    if np.sum(voiced.stops - voiced.starts) > WHISPERED * is_strong.sum():
        return periodic
    return is_strong if Runs.of(is_strong, decibels).sustained.any() else np.zeros_like(periodic)


def _loudest_held(decibels: FloatArray) -> float:
    """Return the highest level that `SUSTAINED` frames in a row all reach."""
    held = decibels
    for _ in range(min(SUSTAINED, len(decibels)) - 1):
        held = np.minimum(held[1:], held[:-1])
    return float(held.max())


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
    threshold = max(level - range_db, background(outward[: CONSONANTS + BACKGROUND]) + ABOVE_BACKGROUND_DB)
    count = 0
    for start, stop in zip(*runs(outward[:CONSONANTS] >= threshold), strict=True):
        if start - count > CLOSURE or outward[start:stop].max() > level + BUMP_DB:
            break
        count = int(stop)
    return count
