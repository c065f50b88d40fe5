"""Sounds that are no speech. Each kind is drawn far more widely than it occurs, so that little lies outside them all.

Some are made of real speech, so that a network cannot tell the two sides apart by which is synthetic.
"""

from collections.abc import Callable
from itertools import count

import numpy as np
from numpy.random import Generator

from speech_likeness.acoustics import (
    anywhere,
    between,
    envelope,
    faster,
    in_turn,
    pulses,
    resonances,
    samples_in,
    through,
    unit,
    wander,
)
from support import sounds
from support.sounds import RATE
from vocalsift.base.arrays import FloatArray


def _some(rng: Generator, make: Callable[[], FloatArray], shortest_gap: float, longest_gap: float) -> FloatArray:
    """Return one event, a few, or many."""
    return in_turn(rng, (make() for _ in range(rng.choice([1, 1, 2, 3, 20]))), shortest_gap, longest_gap)


def _opening(rng: Generator, source: FloatArray, formants: list[float], openness: FloatArray) -> FloatArray:
    """Return the source through a mouth that only opens and closes."""
    sharpness = between(rng, 2, 10)
    shut = resonances(rng, source, np.array(formants) * rng.uniform(0.6, 1), sharpness)
    return openness * resonances(rng, source, formants, sharpness) + (1 - openness) * shut


def barks(rng: Generator, speech: FloatArray) -> FloatArray:
    f0 = between(rng, 150, 900)
    first = between(rng, 350, 1300)
    formants = [first, first * rng.uniform(1.5, 2.6), first * rng.uniform(2.8, 4.5)]
    roughness = rng.uniform(0.25, 1)
    seed = rng.integers(1 << 30)

    def bark() -> FloatArray:
        length = samples_in(rng, 0.1, 0.35)
        arch = through([rng.uniform(0, 0.8), 1, rng.uniform(0.5, 1), rng.uniform(0, 0.5), 0], length)
        source = pulses(rng, f0 * 2 ** (rng.uniform(0.2, 0.9) * (arch - 0.8)), 1, roughness)
        level = envelope(length, between(rng, 0.005, 0.05), rng.uniform(0, 20)) * (0.15 + arch)
        return _opening(np.random.default_rng(seed), source, formants, arch) * level

    return _some(rng, bark, 0.05, 0.8)


def crows(rng: Generator, speech: FloatArray) -> FloatArray:
    """A few high notes from one small throat, of which the last is held."""
    f0 = between(rng, 400, 900)
    lengths = [samples_in(rng, 0.1, 0.4) for _ in range(rng.integers(2, 5))] + [samples_in(rng, 0.4, 1.3)]
    pitch = np.concatenate([through(rng.normal(0, 0.15) + rng.normal(0, 0.07, 4), length) for length in lengths])
    level = np.concatenate([between(rng, 0.3, 1) * np.hanning(length) ** between(rng, 0.1, 0.7) for length in lengths])
    source = pulses(rng, f0 * 2**pitch, rng.uniform(0, 1), rng.uniform(0.05, 0.7))
    formants = [rng.uniform(900, 2000), rng.uniform(1800, 3000), rng.uniform(2800, 4500)]
    return _opening(rng, source, formants, level) * level


def cries(rng: Generator, speech: FloatArray) -> FloatArray:
    """The calls of an infant, a cat or a gull."""
    f0 = between(rng, 350, 1100)
    formants = [rng.uniform(1000, 1900), rng.uniform(2200, 3600), rng.uniform(4000, 5500)]
    roughness = between(rng, 0.05, 0.7)

    def cry() -> FloatArray:
        length = samples_in(rng, 0.15, 1.5)
        arch = np.hanning(length) ** 0.5
        pitch = rng.uniform(0, 0.5) * (arch - 0.7) + 0.07 * wander(rng, 8, length)
        source = pulses(rng, f0 * 2**pitch, 0.7, roughness)
        return _opening(rng, source, formants, arch) * arch * 10 ** (0.15 * wander(rng, 8, length))

    return in_turn(rng, (cry() for _ in range(rng.integers(2, 8))), 0.05, 0.7)


def blasts(rng: Generator, speech: FloatArray) -> FloatArray:
    """Sneezes and coughs: a rush of air, which a gasp may precede and some voice may follow."""

    def blast() -> FloatArray:
        length = samples_in(rng, 0.2, 0.7)
        air = resonances(rng, rng.normal(size=length), anywhere(rng, 500, 6000), between(rng, 1, 6))
        hiss = resonances(rng, rng.normal(size=length), anywhere(rng, 2000, 7000), 2)
        air += hiss * through(rng.uniform(0, 2, 4), length)
        air = unit(air) * envelope(length, between(rng, 0.005, 0.12), rng.uniform(5, 35))
        f0 = between(rng, 180, 600) * 2 ** np.linspace(0.2, rng.uniform(-0.8, 0), length)
        source = pulses(rng, f0, 1.3, rng.uniform(0.15, 0.9))
        voice = resonances(rng, source, [between(rng, 300, 900), between(rng, 1000, 2200), 2800], 4)
        place = (np.linspace(0, 1, length) - rng.uniform(0.1, 0.8)) * length / RATE
        sound = air + voice * between(rng, 0.05, 1.3) * np.exp(-((place / between(rng, 0.025, 0.11)) ** 2))
        if rng.random() < 0.4:
            gasp = _grain(rng, speech, 0.06, 0.25) * between(rng, 0.05, 0.7)
            return np.r_[gasp, np.zeros(samples_in(rng, 0.03, 0.4)), sound]
        return sound

    return in_turn(rng, (blast() for _ in range(rng.choice([1, 1, 1, 2, 3]))), 0.1, 1.2)


def engines(rng: Generator, speech: FloatArray) -> FloatArray:
    length = samples_in(rng, 0.4, 4)
    throttle = np.tanh(between(rng, 0.5, 3) * wander(rng, between(rng, 0.5, 4), length))
    f0 = between(rng, 40, 230) * 2 ** (between(rng, 0.05, 0.8) * throttle + 0.02 * wander(rng, 15, length))
    source = pulses(rng, f0, rng.uniform(0.2, 1.2), rng.uniform(0.1, 0.9))
    body = resonances(rng, source, anywhere(rng, 120, 1500), between(rng, 1, 6))
    chain = resonances(rng, source + rng.normal(size=length), anywhere(rng, 1000, 5000), between(rng, 1, 6))
    load = rng.uniform(0, 0.5) * throttle + rng.uniform(0, 0.25) * wander(rng, 4, length) + rng.uniform(-0.8, 0.2)
    level = rng.uniform(0, 0.6) * throttle + rng.uniform(0, 0.15) * wander(rng, 8, length)
    return (body + chain * 10**load) * 10**level


def _blow(rng: Generator, modes: list[float], seconds: float) -> FloatArray:
    """Return the click and the ringing of a struck thing, whose high modes die first."""
    time = np.arange(int(seconds * RATE) + 200) / RATE
    ringing = sum(
        np.sin(2 * np.pi * hz * time) * np.exp(-5 * time / seconds * (hz / min(modes)) ** 0.5) for hz in modes
    )
    click = resonances(rng, rng.normal(size=len(time)), modes, 2) * np.exp(-time / between(rng, 0.002, 0.05))
    return ringing * between(rng, 0.1, 1) + click * between(rng, 0.2, 2)


def blows(rng: Generator, speech: FloatArray) -> FloatArray:
    """Ticks, knocks, steps, drips and chimes, of one thing or of two in turn."""
    things = [anywhere(rng, 100, 5000) + anywhere(rng, 200, 3000) for _ in range(rng.integers(1, 3))]
    seconds = between(rng, 0.03, 0.8)
    gap = between(rng, 0.02, 0.8)
    events = (_blow(rng, things[number % len(things)], seconds) for number in range(rng.choice([1, 2, 4, 30])))
    return in_turn(rng, events, gap, gap * rng.choice([1, 3]))


def weather(rng: Generator, speech: FloatArray) -> FloatArray:
    """Wind, water and fire: bands of noise that swell, with pops among them."""
    length = samples_in(rng, 0.3, 4)
    sound = np.zeros(length)
    for hz in anywhere(rng, 50, 5000):
        swell = 10 ** (between(rng, 0.05, 0.45) * wander(rng, between(rng, 0.5, 15), length))
        sound += resonances(rng, rng.normal(size=length), [hz], between(rng, 1, 12)) * swell
    strength = between(rng, 0.5, 15) * sound.std()
    for start in rng.integers(length, size=rng.choice([0, 3, 12])):
        pop = _blow(rng, anywhere(rng, 200, 6000), between(rng, 0.005, 0.08))[: length - start]
        sound[start : start + len(pop)] += strength * rng.exponential() * pop
    return sound


def _grain(rng: Generator, speech: FloatArray, shortest: float, longest: float) -> FloatArray:
    """Return a scrap from a loud place in the speech."""
    length = samples_in(rng, shortest, longest)
    power = speech[:-length] ** 2
    start = max(rng.choice(len(power), p=power / power.sum()) - length // 2, 0)
    return unit(speech[start : start + length]) * np.hanning(length) ** 0.5


def yelps(rng: Generator, speech: FloatArray) -> FloatArray:
    """A scrap of a voice, as from a far smaller throat."""
    scrap = _grain(rng, speech, 0.25, 0.6)
    factor = between(rng, 2, 3.5)
    return _some(rng, lambda: faster(scrap, factor * rng.uniform(0.93, 1.07)), 0.05, 0.8)


def repeats(rng: Generator, speech: FloatArray) -> FloatArray:
    """One scrap of a voice, again and again."""
    scrap = faster(_grain(rng, speech, 0.08, 0.2), between(rng, 0.7, 1.8))
    scrap *= envelope(len(scrap), 0.005, rng.uniform(0, 25))
    return in_turn(rng, (faster(scrap, rng.uniform(0.95, 1.05)) for _ in count()), 0.15, 0.8)


def everyday(rng: Generator, speech: FloatArray) -> FloatArray:
    """One of those that the tests use."""
    return sounds.EVERYDAY[rng.integers(len(sounds.EVERYDAY))](rng)[: samples_in(rng, 2.5, 5)]


# Each kind, and how often it is drawn. Those that are nearest to speech are drawn most.
KINDS = {barks: 4, crows: 5, cries: 2, blasts: 5, engines: 3, blows: 2, weather: 2, yelps: 2, repeats: 1, everyday: 2}
