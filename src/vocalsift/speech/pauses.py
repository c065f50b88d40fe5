"""Cut audio at its pauses as it arrives, into excerpts that are short enough to be analysed whole.

Only levels are used here, and only those up to the present, so the cuts do not depend on how the audio is fed.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vocalsift.audio.signals import blocks_of
from vocalsift.base.arrays import FloatArray
from vocalsift.dsp.framing import FRAME_RATE, Signal, frame_samples, hop_length
from vocalsift.dsp.levels import detrended_levels
from vocalsift.kernels.lanes import kernel, subroutine

# All lengths are in frames.
# A level counts only if it is held for this long, so that clicks are ignored.
HELD = 5
# In a quiet place, a pause lies this far under the speech.
PAUSE_DEPTH_DB = 30
# In noise, a pause lies in the lowest third between the noise floor and the speech. The floor is taken over this long.
RECENT = 150
# A level this close to the noise floor is always a pause.
FLUCTUATION_DB = 4
# The speech starts where the level first comes this near its loudest.
ONSET_DB = 15
# Speech shorter than this may be the start of a sentence, so it takes twice the usual pause to end it.
SHORT = 100
# Beyond this length, ever shorter pauses end a phrase.
LONG = 600
# At this length a phrase is cut even without a pause, which bounds the delay of a stream.
LONGEST = 1000
# An excerpt keeps at most about this much of the pause before its speech.
LEAD = 200
# Where there is no pause, the cut goes to the quietest of so many frames.
SEARCHED = 50


class Excerpt(NamedTuple):
    """The frames from `first_frame` on, with their `levels` in dB. The next excerpt has the next frames."""

    samples: FloatArray
    first_frame: int
    levels: FloatArray
    is_everything: bool = False  # whether the audio has no other excerpt


class Cutter:
    """Holds the audio since the last cut. A phrase ends after `pause` seconds."""

    def __init__(self, rate: int, pause: float) -> None:
        self._rate = rate
        self._pause = round(pause * FRAME_RATE)
        self._samples: FloatArray = np.empty(0, np.float32)
        self._levels: FloatArray = np.empty(0, np.float32)
        self._first_frame = 0

    def feed(self, samples: FloatArray) -> list[Excerpt]:
        """Return the excerpts that these samples complete."""
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32)
        hop = hop_length(self._rate)
        levels = detrended_levels(self._samples[len(self._levels) * hop :], hop)
        self._levels = np.concatenate([self._levels, levels])
        excerpts = []
        while n_frames := _next_cut(self._levels, self._pause):
            excerpts.append(self._take(n_frames))
        return excerpts

    def close(self) -> list[Excerpt]:
        """Return the last excerpt, if a frame is left."""
        is_everything = self._first_frame == 0
        return [self._take(len(self._levels))._replace(is_everything=is_everything)] if len(self._levels) else []

    def _take(self, n_frames: int) -> Excerpt:
        _, stop = frame_samples(0, n_frames, self._rate)
        excerpt = Excerpt(self._samples[:stop], self._first_frame, self._levels[:n_frames])
        self._samples = self._samples[n_frames * hop_length(self._rate) :]
        self._levels = self._levels[n_frames:]
        self._first_frame += n_frames
        return excerpt


def excerpts(signal: Signal, rate: int, pause: float) -> Iterator[Excerpt]:
    cutter = Cutter(rate, pause)
    for block in blocks_of(signal):
        yield from cutter.feed(block)
    yield from cutter.close()


@kernel
def _next_cut(levels: FloatArray, pause: int) -> int:
    """Return how many of these frames make up the next excerpt, or 0 if that is not known yet."""
    loudest = -math.inf
    floor = math.inf
    onset = 0
    for now in range(HELD, len(levels) + 1):
        loudest = max(loudest, lowest_level(levels, now - HELD, now))
        if now == HELD or (now > RECENT and levels[now - RECENT - 1] == floor):  # the lowest is no longer recent
            floor = lowest_level(levels, max(now - RECENT, 0), now)
        floor = min(floor, levels[now - 1])
        threshold = max(loudest - PAUSE_DEPTH_DB, floor + max(FLUCTUATION_DB, (loudest - floor) / 3))
        if threshold < loudest - FLUCTUATION_DB:  # or else nothing stands out yet
            while levels[onset] < max(threshold, loudest - ONSET_DB):
                onset += 1
            if onset > LEAD + 2 * SEARCHED:
                return _quietest(levels, onset - LEAD - SEARCHED, onset - LEAD)
            sound_ends = now
            while levels[sound_ends - 1] < threshold:
                sound_ends -= 1
            if now - sound_ends >= _needed_pause(sound_ends - onset, pause):
                return _quietest(levels, sound_ends, now)
        if now - onset >= LONGEST:
            return _quietest(levels, now - SEARCHED, now)
    return 0


@subroutine
def _needed_pause(spoken: int, pause: int) -> float:
    if spoken < SHORT:
        return 2.0 * pause
    return max(pause * min(1.0, (LONGEST - spoken) / (LONGEST - LONG)), HELD)


@subroutine
def lowest_level(levels: FloatArray, first: int, last: int) -> float:
    lowest = levels[first]
    for frame in range(first + 1, last):
        lowest = min(lowest, levels[frame])
    return lowest


@subroutine
def _quietest(levels: FloatArray, first: int, last: int) -> int:
    """Return the end of the last frame that is about as quiet as any. What follows it may be quieter speech."""
    limit = lowest_level(levels, first, last) + FLUCTUATION_DB
    while levels[last - 1] > limit:
        last -= 1
    return last
