"""F0 from the normalised autocorrelation, with a best path that resists octave jumps.

In creak, whispers and bursts, a formant rings long enough to correlate one cycle later, and so looks like a high
pitch. But ringing dies away and a voice does not. So each peak is also given its *persistence*, the correlation
several periods later less what the level has changed by then, and a stretch of the path is periodic only if that is
high enough.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.dsp.filters import decimated, low_pass
from vocalsift.dsp.framing import count_frames, excerpt, frame_length
from vocalsift.kernels.lanes import WIDTH, anywhere, broadcast, gather, in_blocks, inlined, kernel, rows, stack, where
from vocalsift.settings.speech import VoicingSettings

# The harmonics that carry the period lie below the cutoff, so the search runs at a low rate.
SEARCH_RATE = 4000
CUTOFF = 1100
WINDOW = frame_length(SEARCH_RATE)
CANDIDATES = 5
# What is known of each candidate. Octaves are counted down from `REFERENCE_F0`.
MERIT, LAG, PERSISTENCE, OCTAVE = range(4)
REFERENCE_F0 = 600
# Costs, in units of correlation: per octave down, per octave jumped, and per change of voicing.
OCTAVE_COST = 0.03
JUMP_COST = 0.4
SWITCH_COST = 0.2
# Persistence is taken at the last multiple of the period within this many samples (6 ms), give or take the second.
PERSISTENCE_LAG = 24
LAG_TOLERANCE = 1.5
# Each octave below `REFERENCE_F0` is likelier to be a voice, and needs this much less persistence.
LESS_PER_OCTAVE = 0.25
# No voice moves by this many octaves from one frame to the next.
LEAP = 0.3
# The formants of a whisper can pass for periodic, but seldom reach this correlation.
CLEAR = 0.75
# The F0 of a frame without any peak.
TYPICAL_F0 = 190


class Pitch(NamedTuple):
    """For each frame asked about: F0 in Hz, the correlation at that period, and whether it is periodic.

    An aperiodic frame still has the F0 of its highest peak, or `TYPICAL_F0` if it has none.
    """

    f0: FloatArray
    periodicity: FloatArray
    periodic: BoolArray
    ringing: BoolArray  # it correlates like a periodic frame, but without persistence


def pitch_candidates(signal: FloatArray, rate: int, settings: VoicingSettings) -> FloatArray:
    """Return every frame's best peaks, shaped (4, CANDIDATES, frames). The first axis is `MERIT` to `OCTAVE`."""
    stride, taps = rate // SEARCH_RATE, _low_pass(rate)
    shortest = int(SEARCH_RATE / settings.f0_max)
    longest = math.ceil(SEARCH_RATE / settings.f0_min) + 2
    reach = max(longest, PERSISTENCE_LAG + 8) // 2 + 1
    frames = np.arange(count_frames(len(signal), rate))
    samples, starts = excerpt(signal, rate, frames, reach * stride + len(taps) // 2)
    blocks = in_blocks((starts - starts[0]) // stride)
    candidates = np.zeros((4, CANDIDATES, blocks.size), np.float32)
    candidates[MERIT] = -1
    candidates[LAG] = SEARCH_RATE / TYPICAL_F0
    _find_candidates(decimated(samples, taps, stride), blocks, shortest, longest, 2 * reach, candidates)
    candidates[OCTAVE] = np.log2(candidates[LAG] * (REFERENCE_F0 / SEARCH_RATE))
    return candidates


def track_pitch(candidates: FloatArray, frames: IntArray, settings: VoicingSettings) -> Pitch:
    """Track F0 through the `pitch_candidates` of ascending `frames`; those not listed count as silent.

    A voice must correlate by `threshold` after one period and, at `REFERENCE_F0`, by `persistence` after several.
    """
    choice = _best_path(candidates, frames, settings.threshold)
    f0, periodicity, periodic = _read_path(
        candidates, frames, choice, settings.f0_min, settings.f0_max, settings.persistence
    )
    return Pitch(f0, periodicity, periodic, ringing=(choice < CANDIDATES) & ~periodic)


@cache
def _low_pass(rate: int) -> FloatArray:
    return low_pass(CUTOFF / rate, np.hamming(12 * rate // SEARCH_RATE + 1))


@kernel
def _find_candidates(
    smooth: FloatArray, blocks: IntArray, shortest: int, longest: int, last_lag: int, out: FloatArray
) -> None:
    length = WINDOW + last_lag
    x, energy = stack(length, np.float32), stack(length + 1, np.float32)
    heights, places = stack(last_lag, np.float32), stack(last_lag, np.float32)
    steadiness = stack(last_lag + 1, np.float32)
    for block, starts in enumerate(blocks):
        gather(smooth, starts, x, length)
        _correlation_peaks(x, length, energy, heights, places, steadiness)
        for lag in range(shortest, longest + 1):
            height, place = heights[lag], places[lag]
            if not anywhere(height > 0.0):
                continue
            periods = max(PERSISTENCE_LAG // lag, 1)
            persistence = height
            if periods > 1:
                persistence, far_place = _peak_near(heights, places, periods * place, periods * lag, periods // 2 + 1)
                # Several periods together are measured more finely than one.
                place = where(persistence > CLEAR, far_place / periods, place)
            persistence *= steadiness[periods * lag]
            merit = where(height > 0.0, height - OCTAVE_COST * math.log2(lag * REFERENCE_F0 / SEARCH_RATE), -1.0)
            _insert_by_merit(out, block * WIDTH, merit, place, persistence)


@inlined
def _correlation_peaks(x: Any, length: int, energy: Any, heights: Any, places: Any, steadiness: Any) -> None:
    """Write three values for each lag.

    They are the height and the exact place of the correlation's peak, both 0 where there is none, and the amplitude
    of the weaker window over that of the stronger.
    """
    mean = 0.0
    for n in range(length):
        mean += x[n] / length
    energy[0] = 0.0
    for n in range(length):
        x[n] -= mean
        energy[n + 1] = energy[n] + x[n] * x[n]
    floor = energy[length] * 1e-4 + 1e-18

    here = after = lowest = broadcast(1.0)
    for lag in range(1, length - WINDOW + 1):
        # Two windows, one lag apart and together centred on the frame.
        a = (length - WINDOW - lag) // 2
        b = a + lag
        even = odd = 0.0
        for n in range(0, WINDOW, 2):
            even += x[a + n] * x[b + n]
            odd += x[a + n + 1] * x[b + n + 1]
        left = np.maximum(energy[a + WINDOW] - energy[a], floor)
        right = np.maximum(energy[b + WINDOW] - energy[b], floor)
        scale = math.sqrt(left * right)
        steadiness[lag] = scale / np.maximum(left, right)
        before, here, after = here, after, (even + odd) / scale
        lowest = np.minimum(lowest, here)

        # A periodic signal's correlation dips between its peaks; that of rumble does not.
        is_peak = (here > before) & (here >= after) & (here > 0.1) & (lowest < 0.5 * here)
        # A parabola would underrate narrow peaks, and so favour lower octaves. Fit a cosine.
        cosine = (before + after) / (2.0 * here)
        sine = (after - before) * 0.5
        height = math.sqrt(here * here + sine * sine / np.maximum(1.0 - cosine * cosine, 1e-9))
        heights[lag - 1] = where(is_peak, np.minimum(height, 1.0), 0.0)
        places[lag - 1] = where(is_peak, (lag - 1) + sine / (2.0 * here - before - after), 0.0)


@inlined
def _peak_near(heights: Any, places: Any, wanted: Any, lag: int, reach: int) -> tuple[Any, Any]:
    """Return the height and place of the peak at `wanted`, which is within `reach` of `lag` in every lane, or zeros."""
    height = place = 0.0 * wanted
    for near in range(lag - reach, lag + reach + 1):
        is_better = (abs(places[near] - wanted) < LAG_TOLERANCE) & (heights[near] > height)
        height = where(is_better, heights[near], height)
        place = where(is_better, places[near], place)
    return height, place


@inlined
def _insert_by_merit(out: FloatArray, start: int, merit: Any, lag: Any, persistence: Any) -> None:
    """Put a candidate in its place among the best so far. Each one that it beats moves down a rank."""
    merits, lags, persistences = rows(out[MERIT], start), rows(out[LAG], start), rows(out[PERSISTENCE], start)
    for rank in range(CANDIDATES):
        wins = merit > merits[rank]
        merits[rank], merit = _swapped(wins, merits[rank], merit)
        lags[rank], lag = _swapped(wins, lags[rank], lag)
        persistences[rank], persistence = _swapped(wins, persistences[rank], persistence)


@inlined
def _swapped(mask: Any, first: Any, second: Any) -> tuple[Any, Any]:
    return where(mask, second, first), where(mask, first, second)


@kernel
def _best_path(candidates: FloatArray, frames: IntArray, threshold: float) -> IntArray:
    """Return the rank that Viterbi's search chooses in each frame, or `CANDIDATES` for "aperiodic".

    A gap in `frames` is free to cross.
    """
    merit, octave = candidates[MERIT], candidates[OCTAVE]
    came_from = np.empty((len(frames), CANDIDATES + 1), np.int64)
    scores = np.zeros((len(frames) + 1, CANDIDATES + 1))
    for t in range(len(frames)):
        frame = np.uint64(frames[t])
        previous = np.uint64(frames[max(t - 1, 0)])
        is_joined = frame - previous == 1
        jump_cost = JUMP_COST * is_joined
        switch_cost = SWITCH_COST * is_joined
        for state in range(CANDIDATES + 1):
            best = -np.inf
            origin = 0
            for earlier in range(CANDIDATES + 1):
                score = scores[t, earlier]
                if state < CANDIDATES and earlier < CANDIDATES:
                    score -= jump_cost * abs(octave[state, frame] - octave[earlier, previous])
                elif state != earlier:
                    score -= switch_cost
                origin = earlier if score > best else origin
                best = score if score > best else best
            came_from[t, state] = origin
            scores[t + 1, state] = best + (merit[state, frame] if state < CANDIDATES else threshold)
    choice = np.empty_like(frames)
    state = 0
    for other in range(CANDIDATES + 1):
        if scores[-1, other] > scores[-1, state]:
            state = other
    for t in range(len(frames) - 1, -1, -1):
        choice[t] = state
        state = came_from[t, state]
    return choice


@kernel
def _read_path(
    candidates: FloatArray, frames: IntArray, choice: IntArray, f0_min: float, f0_max: float, least: float
) -> tuple[FloatArray, FloatArray, BoolArray]:
    """Return the first three contours of `Pitch`.

    Each stretch of the path, between gaps and leaps, is periodic if its mean persistence is enough for its pitch.
    """
    f0, periodicity = np.empty((2, len(frames)), np.float32)
    periodic = np.zeros(len(frames), np.bool_)
    start = 0
    surplus = 0.0
    for t, frame in enumerate(frames):
        merit, lag, persistence, octave = candidates[:, choice[t] % CANDIDATES, frame]
        f0[t] = min(max(SEARCH_RATE / lag, f0_min), f0_max)
        periodicity[t] = min(max(merit + OCTAVE_COST * octave, 0), 1)
        if choice[t] < CANDIDATES:
            surplus += persistence - (least - LESS_PER_OCTAVE * octave)
            is_joined = t + 1 < len(frames) and frames[t + 1] == frame + 1 and choice[t + 1] < CANDIDATES
            if is_joined and abs(candidates[OCTAVE, choice[t + 1], frame + 1] - octave) < LEAP:
                continue
            periodic[start : t + 1] = surplus > 0
        start = t + 1
        surplus = 0.0
    return f0, periodicity, periodic
