"""Remove DC offset, infrasound, mains hum and clicks from an excerpt."""

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray
from vocalsift.dsp.filters import low_pass
from vocalsift.dsp.framing import hop_length
from vocalsift.dsp.levels import block_moments, frame_power
from vocalsift.kernels.lanes import kernel
from vocalsift.settings.speech import VoicingSettings
from vocalsift.speech.hum import without_hum

# Means and powers are measured in blocks of 2 ms.
BLOCK_RATE = 500
# What lies under 20 Hz is taken out, and what lies over 40 Hz stays. The filter reaches this many blocks each way.
INFRASOUND_CUTOFF = 30
INFRASOUND_REACH = 50
_LOW_PASS = low_pass(INFRASOUND_CUTOFF / BLOCK_RATE, np.kaiser(2 * INFRASOUND_REACH + 1, 6))
# Any recording has some offset and some infrasound. Under these shares of the samples' range, they stay.
NEGLIGIBLE_OFFSET = 0.003
NEGLIGIBLE_INFRASOUND = 0.015
# A click lies within `REACH` blocks of its loudest one.
REACH = 2
# The blocks this near must all be weaker by `PROMINENCE` (15 dB). The pulses of a creaky voice lie closer.
NEIGHBOURHOOD = 12
PROMINENCE = 30.0
# Steps of 16-bit audio in digital silence are no clicks.
LEAST_POWER = 1e-8


def cleaned(samples: FloatArray, rate: int, settings: VoicingSettings) -> tuple[FloatArray, FloatArray]:
    """Return the samples without their disturbances, and the power of each frame. Clean samples keep every bit."""
    size, hop = rate // BLOCK_RATE, hop_length(rate)
    if not settings.clean:
        return samples, frame_power(samples, hop)
    samples = _without_infrasound(samples, size)
    power = frame_power(samples, hop)
    clean = _without_clicks(without_hum(samples, rate, power), size)
    return clean, power if clean is samples else frame_power(clean, hop)


def _without_infrasound(samples: FloatArray, size: int) -> FloatArray:
    """Subtract the slow part of the samples. Unlike a recursive filter, this shifts no phase of the voice."""
    means = block_moments(samples, size)[0]
    places = np.arange(-INFRASOUND_REACH, len(means) + INFRASOUND_REACH)
    mirrored = np.concatenate([means, means[::-1]]).take(places, mode="wrap")
    slow = np.correlate(mirrored, _LOW_PASS)
    offset = means.sum() / len(means)
    spread = samples.max() - samples.min()
    if np.linalg.norm(slow - offset) > NEGLIGIBLE_INFRASOUND * spread * np.sqrt(len(slow)):
        centres = np.arange(len(slow)) * size + (size - 1) / 2
        return samples - np.interp(np.arange(len(samples)), centres, slow).astype(np.float32)
    return samples - offset if abs(offset) > NEGLIGIBLE_OFFSET * spread else samples


def _without_clicks(samples: FloatArray, size: int) -> FloatArray:
    """A click is a few milliseconds that stand far above all that is near them, which no speech sound does.

    It is replaced by a fade between the mirror images of what comes before it and after it.
    """
    power = block_moments(samples, size)[1]
    (clicks,) = _are_clicks(power).nonzero()
    if len(power) <= 2 * NEIGHBOURHOOD or not len(clicks):
        return samples
    patched = samples.copy()
    for block in clicks.tolist():
        start = max(block - REACH, 0) * size
        stop = min(block + REACH + 1, len(power)) * size
        length = stop - start
        beside = (samples[max(start - length, 0) : start], samples[stop : stop + length])
        sides = [side[::-1] for side in beside if len(side) == length]
        fade = np.linspace(0, 1, length, dtype=np.float32)
        patched[start:stop] = (1 - fade) * sides[0] + fade * sides[-1]
    return patched


@kernel
def _are_clicks(power: FloatArray) -> BoolArray:
    is_click = np.zeros(len(power), np.bool_)
    for t in range(len(power)):
        stands_out = power[t] > LEAST_POWER
        other = max(t - NEIGHBOURHOOD, 0)
        while stands_out and other < min(t + NEIGHBOURHOOD + 1, len(power)):
            if abs(other - t) > REACH:
                stands_out = power[t] > PROMINENCE * power[other]
            elif other != t:
                stands_out = power[t] > power[other] or (power[t] == power[other] and t < other)
            other += 1
        is_click[t] = stands_out
    return is_click
