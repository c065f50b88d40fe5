"""The public functions that return the named features of any audio."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from vocalsift.audio.signals import naming
from vocalsift.audio.sources import decode
from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal
from vocalsift.base.threads import one_blas_thread
from vocalsift.dsp.framing import frame_times
from vocalsift.features.frames.values import frame_components
from vocalsift.features.phrases import Detector, speech_of
from vocalsift.features.sets import Acoustic, Embedding, FeatureSet, Frames, UtteranceStatistics, Voice
from vocalsift.settings import Settings
from vocalsift.speech.phrases import Segmentation, find_speech, segment, utterance_of
from vocalsift.speech.speech import Speech

# A sound that is voiced for this share of its length counts as a sustained vowel.
SUSTAINED_SHARE = 0.8

_FRAMES, _STATISTICS, _ACOUSTIC, _VOICE = Frames(), UtteranceStatistics(), Acoustic(), Voice()


def frame_features(samples: Any, rate: float | None = None, *, channel: int | None = None) -> pd.DataFrame:
    """Return the 462 components of each voiced frame, as float32, indexed by the frame's centre in seconds.

    `samples` are floats in [-1, 1], int16 or int32, in one or more channels, which are counted from 1. Without a
    `rate`, they are a path, the bytes of a file or an open file. Audio is analysed at 16 kHz, or at 8 kHz if its own
    rate is lower. Silence has no frames; a whisper gives its loud ones.
    """
    blocks: list[tuple[FloatArray, FloatArray]] = [(np.zeros(0), np.zeros((0, len(_FRAMES.columns)), np.float32))]
    with naming(samples), one_blas_thread():
        audio = decode(samples, rate, channel=channel)
        if not audio.source.emptiness:
            blocks = list(frame_blocks(_FRAMES, find_speech(audio.signal, audio.rate, _FRAMES.settings.voicing)))
    times, values = blocks[0] if len(blocks) == 1 else map(np.concatenate, zip(*blocks, strict=True))
    return pd.DataFrame(values, pd.Index(times, name="time"), _names(_FRAMES).view(), copy=False)


def utterance_features(samples: Any, rate: float | None = None, *, channel: int | None = None) -> pd.Series:
    """Return the 90 utterance features, named from `01_formant1_mean` on. A statistic of no values is NaN."""
    return _vector(_STATISTICS, samples, rate, channel)


def voice_features(samples: Any, rate: float | None = None, *, channel: int | None = None) -> pd.Series:
    """Return the voice measures of the speech, or of a sustained vowel. What is undefined, as in a whisper, is NaN."""
    return _vector(_VOICE, samples, rate, channel)


def acoustic_features(samples: Any, rate: float | None = None, *, channel: int | None = None) -> pd.Series:
    """Return the statistics that the `acoustic` system takes, averaged over the phrases."""
    return _vector(_ACOUSTIC, samples, rate, channel)


def embedding_features(
    samples: Any, rate: float | None = None, *, channel: int | None = None, **encoder: Any
) -> pd.Series:
    """Return the embedding, averaged over the phrases. `encoder` takes the keys of that setting, such as `model`."""
    embedding = Embedding()
    settings = embedding.pinned(Settings().changed({"encoder": encoder}))
    return _vector(embedding.configured(settings), samples, rate, channel)


def frame_blocks(frames: FeatureSet, speech: Speech) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Yield the frames' times in the recording and their components, a few seconds at a time."""
    for numbers, block in frame_components(speech.levelled(None), frames.settings.emphasis):
        yield frame_times(numbers + speech.first_frame), block


def input_of(feature_set: FeatureSet, turn: Segmentation, *, is_row: bool = False) -> Speech | None:
    """Return what the set is extracted from, if there is anything.

    The classifiers' sets take any sound, as they do in a corpus. The voice measures take only speech, or a file that
    holds just a sustained vowel or a test tone. A row of a table or a turn must hold speech, as in a study.
    """
    sound = utterance_of([turn])
    if not isinstance(feature_set, Voice):
        return sound
    if phrases := [phrase for phrase in Detector().phrases_of(turn) if phrase.is_speech]:
        return speech_of(phrases)
    is_sustained = np.count_nonzero(sound.voicing.voiced) >= SUSTAINED_SHARE * len(sound.voicing.voiced)
    return sound if is_sustained and not is_row else None


def _vector(feature_set: FeatureSet, samples: Any, rate: float | None, channel: int | None) -> pd.Series:
    with naming(samples), one_blas_thread():
        audio = decode(samples, rate, channel=channel)
        if audio.source.emptiness:
            raise Refusal(f"no features, as it is {audio.source.emptiness}")
        turn = segment(audio.signal, audio.rate, feature_set.settings.voicing)
        speech = input_of(feature_set, turn)
        vector = feature_set.extract(speech) if speech else np.full(len(feature_set.columns), np.nan, np.float32)
    return pd.Series(vector, _names(feature_set).view(), copy=False)


@lru_cache(maxsize=8)
def _names(feature_set: FeatureSet) -> pd.Index:
    return pd.Index(feature_set.columns)
