"""Clipped z-scores, which are the input of the linear models and of the speech detector."""

import numpy as np

from vocalsift.base.arrays import FloatArray

# Standardised features are clipped here, so one odd value from another microphone cannot decide a label.
CLIP = 3.0


def standardised(features: FloatArray, mean: FloatArray, scale: FloatArray) -> FloatArray:
    """Return clipped z-scores in single precision. A missing value counts as the mean."""
    scores = np.asarray(features - mean.astype(np.result_type(features, np.float32)), np.float32)
    scores *= scale.astype(np.float32)
    np.copyto(scores, 0, where=np.isnan(scores))
    return np.clip(scores, -CLIP, CLIP, out=scores)
