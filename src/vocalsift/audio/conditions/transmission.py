"""What lies between a voice and its recording: a room, a microphone, a telephone line."""

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal
from vocalsift.base.files import remembered_while_unchanged

LEVEL_FRAME_RATE = 50
# A frame this far (20 dB) under the loud ones is a pause.
PAUSE_DEPTH = 0.01
CURVE_POINTS = 8
EQUALISER_DB = 4.0
FILTER_SECONDS = 0.016
LONGEST_RESPONSE_SECONDS = 3
MU = 255
SHORTEST_FFT = 1024


def level_frames(samples: FloatArray, rate: int) -> FloatArray:
    size = min(rate // LEVEL_FRAME_RATE, len(samples))
    return samples[: len(samples) // size * size].reshape(-1, size)


def speech_power(samples: FloatArray, rate: int) -> float:
    """Return the variance of the speech, which pauses and a click hardly change."""
    frames = level_frames(samples, rate)
    centred = frames - np.einsum("ij->i", frames)[:, None] / frames.shape[1]  # `var` is much slower
    powers = np.sort(np.einsum("ij,ij->i", centred, centred)) / frames.shape[1]
    loud = powers[max(len(powers) - 5, len(powers) // 2)]
    return float(powers[powers >= PAUSE_DEPTH * loud].mean())


def amplified(samples: FloatArray, decibels: float) -> FloatArray:
    return np.multiply(samples, 10 ** (decibels / 20), dtype=np.float32)


def at_speed(samples: FloatArray, rate: int, speed: float) -> FloatArray:
    """Return `samples` played `speed` times as fast, and filled up with silence if that leaves under 0.1 s."""
    import soxr

    played = soxr.resample(np.asarray(samples, np.float32), rate * speed, rate, "MQ")
    shortest = min(len(samples), rate // 10)
    return np.pad(played, (0, shortest - len(played))) if len(played) < shortest else played


def fft_size(length: int) -> int:
    """Return the least of 4, 5 or 6 times a power of two that holds `length`. Few sizes means few FFT plans."""
    unit = 1 << max(length.bit_length() - 3, 1)
    return next(factor * unit for factor in (4, 5, 6, 8) if factor * unit >= length)


def convolved(samples: FloatArray, response: FloatArray) -> FloatArray:
    """Convolve by overlap-add, since many short FFTs at once are much faster than a long one."""
    import scipy.fft

    size = fft_size(max(2 * len(response), SHORTEST_FFT))
    step = size - len(response)
    blocks = np.zeros((len(samples) // step + 1, step), np.float32)
    blocks.ravel()[: len(samples)] = samples
    spectra = scipy.fft.rfft(blocks, size)
    spectra *= scipy.fft.rfft(response.astype(np.float32), size)
    pieces = scipy.fft.irfft(spectra, size)
    pieces[1:, : len(response)] += pieces[:-1, step:]
    return np.append(pieces[:, :step], pieces[-1, step:])[: len(samples) + len(response) - 1]


def through(samples: FloatArray, rate: int, response: FloatArray) -> FloatArray:
    """Return `samples` filtered by an impulse `response`, at their own length and level."""
    filtered = convolved(samples, response)[: len(samples)]
    return filtered * np.float32(np.sqrt(speech_power(samples, rate) / max(speech_power(filtered, rate), 1e-30)))


def random_curve(hz: FloatArray, decibels: float, rng: np.random.Generator) -> FloatArray:
    """Return smooth gains at `hz`, with a standard deviation of `decibels` at each octave from 62 Hz to 8 kHz."""
    octaves = 8000 / 2.0 ** np.arange(CURVE_POINTS)[::-1]
    return np.interp(hz, octaves, 10 ** (rng.normal(0, decibels, CURVE_POINTS) / 20)).astype(np.float32)


def _filter_frequencies(rate: int) -> FloatArray:
    return np.fft.rfftfreq(round(FILTER_SECONDS * rate), 1 / rate)


def _filter(gains: FloatArray) -> FloatArray:
    """Return the linear-phase impulse response with `gains` at the `_filter_frequencies`."""
    response = np.fft.fftshift(np.fft.irfft(gains))
    return response * np.hanning(len(response) + 1)[:-1]


def equaliser(rate: int, rng: np.random.Generator) -> FloatArray:
    """Return the impulse response of a random microphone."""
    return _filter(random_curve(_filter_frequencies(rate), EQUALISER_DB, rng))


def synthetic_room(rate: int, seconds: float, direct_db: float, rng: np.random.Generator) -> FloatArray:
    """Return an impulse response that decays by 60 dB in `seconds`, with the direct sound `direct_db` above the rest.

    The echoes grow denser with time, as they do between walls.
    """
    time = np.arange(round(seconds * rate)) / rate
    density = np.minimum((time / rng.uniform(0.02, 0.08)) ** 2 + 0.01, 1)
    echoes = rng.standard_normal(len(time)) * (rng.random(len(time)) < density) / np.sqrt(density)
    response = echoes * 10 ** (-3 * time / seconds)
    response[0] = 0
    response[0] = np.linalg.norm(response) * 10 ** (direct_db / 20)
    return response


@remembered_while_unchanged(256)
def recorded_room(path: str, rate: int) -> FloatArray:
    """Return the impulse response in a file, from just before its direct sound."""
    from vocalsift.audio.signals import naming, read_audio

    with naming(path):
        response = read_audio(path, rate).signal[:]
        if not response.any():
            raise Refusal("it is silent, so it cannot serve as an impulse response; remove it from augment.rooms")
    start = max(int(np.abs(response).argmax()) - rate // 1000, 0)
    return response[start : start + LONGEST_RESPONSE_SECONDS * rate].copy()


def telephone(samples: FloatArray, rate: int, low: float, high: float) -> FloatArray:
    """Return the band from `low` to `high` Hz, with the noise of 8-bit mu-law."""
    step = np.float32(np.log1p(MU) / 127)
    unit = np.float32(max(2 * np.abs(samples).max(), 1e-9) / MU)
    codes = np.rint(np.log1p(np.abs(samples) / unit) / step)
    decoded = np.copysign(np.expm1(codes * step) * unit, samples)
    hz = _filter_frequencies(rate)
    band = _filter(((hz >= low) & (hz <= high)).astype(float))
    delay = len(band) // 2
    return convolved(decoded, band)[delay : delay + len(samples)]
