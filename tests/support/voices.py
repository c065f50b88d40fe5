"""Voices made cycle by cycle, so that their perturbations are known, and their measures."""

import numpy as np

from vocalsift.features.voice import measures as voice
from vocalsift.features.voice.names import NAMES
from vocalsift.settings import Settings
from vocalsift.speech.phrases import find_speech


def cycles(periods, amplitudes=1.0, rate=16000):
    """Ringing pulses that lie `periods` seconds apart, to a fraction of a sample."""
    starts = np.cumsum(periods)
    time = np.arange(round(starts[-1] * rate)) / rate
    signal = np.zeros(len(time))
    for start, amplitude in zip(starts, np.broadcast_to(amplitudes, len(starts)), strict=True):
        near = slice(max(round((start - 0.004) * rate), 0), round((start + 0.004) * rate))
        since = time[near] - start
        ringing = np.cos(2 * np.pi * 600 * since) + 0.4 * np.cos(2 * np.pi * 1300 * since)
        signal[near] += 0.2 * amplitude * np.exp(-((since / 0.001) ** 2)) * ringing
    return signal - signal.mean()


def speech_in(signal, rate):
    return find_speech(signal.astype(np.float32), rate, Settings().voicing)


def measured(signal, rate=16000):
    return dict(zip(NAMES, voice.extract(speech_in(signal, rate)).tolist(), strict=True))
