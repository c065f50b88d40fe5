"""Degraded versions of a recording: data augmentation for training, and conditions for tests of robustness.

Each is seeded by the samples themselves, so it is the same whatever the order or the sharding.
"""

import zlib
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from vocalsift.audio.conditions import noises, transmission
from vocalsift.base.arrays import FloatArray

# An inner pause has at most this share of the speech's power (30 dB less).
LOUDEST_PAUSE = 0.001
# Data augmentation draws a speed, a signal-to-noise ratio and a gain (both in dB) uniformly from these ranges.
SPEEDS, SNRS, GAINS = (0.9, 1.1), (5, 30), (-10, 10)
# The probabilities with which it adds each of these.
P_ROOM, P_NOISE, P_TELEPHONE = 0.5, 0.7, 0.25


class Condition(Protocol):
    @property
    def name(self) -> str: ...

    def apply(self, samples: FloatArray, rate: int) -> FloatArray: ...


def _generator(samples: FloatArray, name: str) -> np.random.Generator:
    checksum = zlib.crc32(np.ascontiguousarray(samples, np.float32).data)
    return np.random.default_rng([checksum, zlib.crc32(name.encode())])


@dataclass(frozen=True)
class TrainingCopy:
    """The same utterance from a slightly different voice, place and microphone.

    `noise` and `rooms` are audio files of noises and of impulse responses. Without any, they are synthetic.
    """

    number: int
    noise: tuple[str, ...] = ()
    rooms: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"copy-{self.number}"

    def apply(self, samples: FloatArray, rate: int) -> FloatArray:
        rng = _generator(samples, self.name)
        samples = transmission.at_speed(samples, rate, rng.uniform(*SPEEDS))
        response = transmission.equaliser(rate, rng)
        if rng.random() < P_ROOM:
            response = transmission.convolved(self._room(rate, rng), response)
        samples = transmission.through(samples, rate, response)
        if rng.random() < P_NOISE:
            samples = noises.mixed(samples, rate, self._noise(len(samples), rate, rng), rng.uniform(*SNRS))
        if rng.random() < P_TELEPHONE:
            samples = transmission.telephone(samples, rate, rng.uniform(150, 400), rng.uniform(3000, 3800))
        return transmission.amplified(samples, rng.uniform(*GAINS))

    def _room(self, rate: int, rng: np.random.Generator) -> FloatArray:
        if self.rooms:
            return transmission.recorded_room(self.rooms[rng.integers(len(self.rooms))], rate)
        return transmission.synthetic_room(rate, rng.uniform(0.15, 0.8), rng.uniform(-8, 10), rng)

    def _noise(self, length: int, rate: int, rng: np.random.Generator) -> FloatArray:
        if self.noise:
            return noises.recorded(self.noise[rng.integers(len(self.noise))], length, rate, rng)
        return noises.synthetic(length, rate, rng)


@dataclass(frozen=True)
class TestCondition:
    kind: Literal["noise", "room", "telephone", "quieter", "clipped", "pause"]
    title: str  # what a report calls it
    decibels: int | None = None  # by which the noise lies under the speech, or the speech is made quieter

    @property
    def name(self) -> str:
        return self.kind if self.decibels is None else f"{self.kind}-{self.decibels}db"

    @property
    def method(self) -> str:
        """What a methods section says of it."""
        return {
            "noise": f"pink noise at an SNR of {self.decibels} dB",
            "room": "synthetic reverberation (RT60 0.5 s, direct-to-reverberant ratio 0 dB)",
            "telephone": "a telephone channel (300 to 3400 Hz)",
            "quieter": f"a gain of −{self.decibels} dB",
            "clipped": "clipping at 12 dB under the peak",
            "pause": "a pause of 1 s inserted into the speech",
        }[self.kind]

    @property
    def kind_in_training(self) -> bool:
        """Whether training copies include degradations of this kind."""
        return self.kind not in ("clipped", "pause")

    def apply(self, samples: FloatArray, rate: int) -> FloatArray:
        rng, decibels = _generator(samples, self.name), self.decibels or 0
        match self.kind:
            case "noise":
                return noises.mixed(samples, rate, noises.pink(len(samples), rate, rng), decibels)
            case "room":  # its sound dies away by 60 dB in half a second, and is as strong as the direct sound
                return transmission.through(samples, rate, transmission.synthetic_room(rate, 0.5, 0, rng))
            case "telephone":
                return transmission.telephone(samples, rate, 300, 3400)
            case "quieter":
                return transmission.amplified(samples, -decibels)
            case "clipped":  # an overloaded input, which cuts off the top 12 dB of the waveform
                limit = np.abs(samples).max() / 4
                return np.clip(samples, -limit, limit).astype(np.float32)
            case "pause":
                return _with_inner_pause(samples, rate, rng)


def _with_inner_pause(samples: FloatArray, rate: int, rng: np.random.Generator) -> FloatArray:
    """Put a second of the recording's own background at the quietest moment in the middle third of its speech."""
    frames = transmission.level_frames(samples, rate)
    powers = frames.var(axis=1)
    speech_power = transmission.speech_power(samples, rate)
    spoken = np.flatnonzero(powers >= transmission.PAUSE_DEPTH * speech_power)
    middle = np.arange(spoken[len(spoken) // 3], spoken[2 * len(spoken) // 3] + 1)
    cut = round((middle[powers[middle].argmin()] + 0.5) * frames.shape[1])
    pause = noises.like(frames[powers.argmin()], rate, rng)
    # In a tightly trimmed recording even the quietest frame is speech.
    pause *= np.sqrt(min(1, LOUDEST_PAUSE * speech_power / max(powers.min(), 1e-30)))
    return np.concatenate([samples[:cut], pause + samples.mean(), samples[cut:]], dtype=np.float32)


TEST_CONDITIONS = (
    TestCondition("noise", "noise 20 dB under the speech", 20),
    TestCondition("noise", "noise 10 dB under the speech", 10),
    TestCondition("noise", "noise as loud as the speech", 0),
    TestCondition("room", "a reverberant room"),
    TestCondition("telephone", "a telephone line"),
    TestCondition("quieter", "10 dB quieter", 10),
    TestCondition("clipped", "clipping"),
    TestCondition("pause", "a pause of 1 s inside"),
)
