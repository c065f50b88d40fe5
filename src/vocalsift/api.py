"""Features with their names, as pandas objects."""

from typing import Any

import numpy as np
import pandas as pd

from vocalsift.audio.signals import array_audio, naming
from vocalsift.features import components, utterance_names
from vocalsift.settings import Settings
from vocalsift.systems.extraction import frame_blocks, utterance_vector

_DEFAULTS = Settings()
_COMPONENTS, _STATISTICS = pd.Index(components.NAMES), pd.Index(utterance_names.NAMES)


def frame_features(samples: Any, rate: float) -> pd.DataFrame:
    """Return the 462 components of each voiced frame, as float32, indexed by the frame's centre in seconds.

    `samples` are floats in [-1, 1], int16 or int32, in one or more channels. They are analysed at
    16 kHz, or at 8 kHz if `rate` is lower. Silence has no frames; a whisper gives its loud ones.
    """
    with naming(samples):
        audio = array_audio(samples, rate)
    empty = (np.zeros(0), np.zeros((0, len(_COMPONENTS)), dtype=np.float32))
    blocks = [empty] if audio.source.emptiness else list(frame_blocks(audio, _DEFAULTS))
    times, values = blocks[0] if len(blocks) == 1 else map(np.concatenate, zip(*blocks, strict=True))
    return pd.DataFrame(values, pd.Index(times, name="time"), _COMPONENTS.view(), copy=False)


def utterance_features(samples: Any, rate: float) -> pd.Series:
    """Return the 90 utterance features, named from `01_formant1_mean` on. A statistic of nothing is NaN."""
    with naming(samples):
        return pd.Series(utterance_vector(array_audio(samples, rate), _DEFAULTS), _STATISTICS.view(), copy=False)
