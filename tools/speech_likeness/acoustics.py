"""Sources, filters and surroundings, each drawn at random. Times are in seconds, and all is at 16 kHz."""

from collections.abc import Iterable

import numpy as np
import scipy.signal
import soxr
from numpy.random import Generator

from support import sounds
from support.sounds import RATE
from vocalsift.base.arrays import FloatArray

PERIOD = 1024


def between(rng: Generator, low: float, high: float) -> float:
    """Draw evenly on a logarithmic scale."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def samples_in(rng: Generator, shortest: float, longest: float) -> int:
    return int(between(rng, shortest, longest) * RATE)


def unit(samples: FloatArray) -> FloatArray:
    return samples / (samples.std() + 1e-12)


def through(values: Iterable[float], length: int) -> FloatArray:
    """Return a line through evenly spaced values."""
    knots = list(values)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def wander(rng: Generator, per_second: float, length: int) -> FloatArray:
    return through(rng.normal(size=int(per_second * length / RATE) + 2), length)


def envelope(length: int, rise: float, fall_db: float) -> FloatArray:
    """Rise for so many seconds, fall steadily by `fall_db`, and stop within 20 ms."""
    time = np.arange(length) / RATE
    return np.minimum(time / rise, 1) * np.minimum(time[::-1] / 0.02, 1) * 10 ** np.linspace(0, -fall_db / 20, length)


def pulses(rng: Generator, f0: FloatArray, slope: float, roughness: float) -> FloatArray:
    """Return harmonics that fall as k**-slope. From 0 to 1, `roughness` adds jitter, subharmonics and noise."""
    length = len(f0)
    cycles = np.cumsum(f0 * 2 ** (0.12 * roughness * rng.random() * wander(rng, 150, length))) / RATE
    amplitudes = np.arange(1, min(7500 / f0.max(), PERIOD / 2)) ** -slope
    wave = np.fft.irfft(np.r_[0, amplitudes], PERIOD)
    source = unit(np.interp(cycles % 1 * PERIOD, np.arange(PERIOD), wave))
    source *= 1 + roughness * rng.random() * np.sin(2 * np.pi * cycles / rng.integers(2, 5))
    return source + (0.01 + roughness**2 * rng.uniform(0, 2)) * rng.normal(size=length)


def resonances(rng: Generator, samples: FloatArray, frequencies: Iterable[float], sharpness: float) -> FloatArray:
    """Return the sum of a resonator at each frequency, with a quality factor near `sharpness`."""
    bands = (
        scipy.signal.lfilter(*scipy.signal.iirpeak(hz, max(sharpness * between(rng, 0.6, 1.6), 1), RATE), samples)
        for hz in np.minimum(list(frequencies), 7000)
    )
    return unit(sum(unit(band) * between(rng, 0.3, 1) / number for number, band in enumerate(bands, 1)))


def anywhere(rng: Generator, low: float, high: float) -> list[float]:
    """Return a few frequencies."""
    return [between(rng, low, high) for _ in range(rng.integers(1, 5))]


def faster(samples: FloatArray, factor: float) -> FloatArray:
    return soxr.resample(samples, RATE * factor, RATE, "LQ")


def in_turn(rng: Generator, events: Iterable[FloatArray], shortest_gap: float, longest_gap: float) -> FloatArray:
    """Return the events with gaps between them, up to about four seconds."""
    parts = []
    for event in events:
        parts += [event * between(rng, 0.4, 1), np.zeros(samples_in(rng, shortest_gap, longest_gap))]
        if sum(map(len, parts)) > 4 * RATE:
            break
    return np.concatenate(parts)


def recorded(rng: Generator, samples: FloatArray, *, harshness: float) -> FloatArray:
    """Return the sound through some microphone. `harshness` scales the chance of a room, noise or a telephone."""
    power = np.mean(samples[np.abs(samples) > 0.02 * np.abs(samples).max()] ** 2)
    samples = np.pad(samples / np.sqrt(power), (samples_in(rng, 0.02, 0.4), samples_in(rng, 0.02, 0.4)))
    if rng.random() < 0.35 * harshness:
        echoing = sounds.in_room(samples, rng, between(rng, 0.2, 1))
        samples = np.pad(samples, (0, len(echoing) - len(samples))) * between(rng, 0.1, 4) + echoing
        samples /= np.sqrt(np.sum(samples**2) / np.sum(echoing**2) * 2)
    noise_db = rng.uniform(4, 25) if rng.random() < 0.35 * harshness else rng.uniform(30, 60)
    noise = scipy.signal.lfilter([1], [1, -1 + between(rng, 0.02, 1)], rng.normal(size=len(samples)))
    samples = samples + unit(noise) * 10 ** (-noise_db / 20)
    hz = [0, 150, 300, 600, 1200, 2400, 4800, RATE / 2]
    gains_db = rng.normal(0, 3, len(hz)) + rng.normal(0, 1.5) * np.arange(len(hz))
    samples = scipy.signal.oaconvolve(samples, scipy.signal.firwin2(129, hz, 10 ** (gains_db / 20), fs=RATE), "same")
    if rng.random() < 0.15 * harshness:
        samples = sounds.by_telephone(samples)
    samples = samples / np.abs(samples).max()
    if rng.random() < 0.15:
        samples = np.tanh(samples * rng.uniform(1, 4))
    return (0.5 * samples).astype(np.float32)
