"""Synthetic utterances of about two seconds."""

import numpy as np

from support.signals import word


def sentence(style, speaker, take):
    return np.concatenate([word(style, speaker, text, take) for text in ("mark", "hello", "zero", "gain")])
