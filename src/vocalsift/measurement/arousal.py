"""The ready model `arousal`, as a study uses it."""

from functools import cache

from vocalsift.inference.model import Model

NOTE = "Arousal is a pretrained model's estimate from the sound alone. It is not a rating, and diagnoses nothing."


@cache
def model() -> Model:
    return Model("arousal")
