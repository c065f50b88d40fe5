"""Speaker embeddings from a small time-delay network, as in x-vectors (Snyder and others, ICASSP 2018).

`tools/speakers` trains it and writes `weights.npz`. CREDITS.txt names the recordings that it was trained on.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from python_speech_features import get_filterbanks

from vocalsift.base.arrays import Arrays, FloatArray
from vocalsift.dsp import spectrum
from vocalsift.speech.speech import Speech

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
RATE = 16000
BANDS = 64
LOWEST_HZ = 60
# Frames overlap by two thirds, so every second one is enough.
FRAME_STEP = 2
EMPHASIS = 0.97
# Bands are floored this far (40 dB) under the phrase's mean power.
FLOOR = 1e-4
# Brings the network's inputs to about zero on average.
LOG_OFFSET = 3
# The frames that each layer takes from the one before, relative to its own.
CONTEXTS = ((-1, 0, 1), (-2, 0, 2), (0,), (0,))
# Keeps the slope of the square root finite in training.
LEAST_SQUARE = 1e-4
DIMENSIONS = 128


def embed(phrases: Sequence[Speech]) -> FloatArray:
    """Return a vector of length 1 for each phrase at 16 kHz. Those of one voice lie close, whatever the level."""
    return np.array([embedding_of(activations(phrase)) for phrase in phrases], np.float32).reshape(-1, DIMENSIONS)


def log_mel(phrase: Speech) -> FloatArray:
    """Return the network's input, shaped (frames, bands)."""
    if phrase.rate != RATE:
        raise ValueError(f"Speaker embeddings need speech at {RATE} Hz, not at {phrase.rate} Hz.")
    frames = phrase.voicing.spoken[::FRAME_STEP]
    samples, starts = spectrum.emphasised_excerpt(phrase.signal, RATE, frames, EMPHASIS)
    power = spectrum.frame_spectra(samples, starts, RATE).T @ _mel_filters()
    return np.log(power / power.mean() + FLOOR) + LOG_OFFSET


def activations(phrase: Speech) -> FloatArray:
    """Return the last layer's output for each frame of the phrase's `log_mel` spectrogram."""
    weights, frames = _weights(), log_mel(phrase)
    padding = sum(map(max, CONTEXTS))
    frames = frames.take(np.arange(-padding, len(frames) + padding), axis=0, mode="clip")
    for layer, context in enumerate(CONTEXTS):
        if reach := max(context):
            centres = np.arange(reach, len(frames) - reach)
            frames = frames[centres[:, None] + context].reshape(len(centres), -1)
        frames = frames @ weights[f"weights{layer}"]
        frames += weights[f"bias{layer}"]
        np.maximum(frames, 0, out=frames)
    return frames


def embedding_of(frames: FloatArray) -> FloatArray:
    """Pool the `activations` of some frames by their mean and root mean square, and project those."""
    shares = np.full(len(frames), 1 / len(frames), np.float32)
    statistics = np.concatenate([shares @ frames, np.sqrt(shares @ np.square(frames) + LEAST_SQUARE)])
    embedding = statistics @ _weights()["projection"] + _weights()["offset"]
    return embedding / np.linalg.norm(embedding)


@cache
def _mel_filters() -> FloatArray:
    filters = get_filterbanks(BANDS, spectrum.fft_length(RATE), RATE, LOWEST_HZ, spectrum.RELIABLE_BANDWIDTH)
    return filters.T.astype(np.float32)


@cache
def _weights() -> Arrays:
    with np.load(WEIGHTS_FILE) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}
