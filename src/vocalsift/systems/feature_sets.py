"""The sets of features that systems take, listed with the module that extracts each and the settings it reads."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from vocalsift.base.arrays import FloatArray
    from vocalsift.features.framing import Signal
    from vocalsift.features.voicing import Voicing
    from vocalsift.settings import Settings


class FeatureSet(NamedTuple):
    """`module` has `extract(signal, rate, voicing, **options)`. A section of settings is passed key by key."""

    module: str
    settings: tuple[str, ...]

    def options(self, settings: "Settings") -> dict[str, object]:
        options: dict[str, object] = {}
        for key in self.settings:
            value = getattr(settings, key)
            options |= vars(value) if hasattr(value, "model_dump") else {key: value}
        return options

    def extract(self, signal: "Signal", rate: int, voicing: "Voicing", settings: "Settings") -> "FloatArray":
        """Return a vector, or for `frames` an array shaped (frames, components)."""
        return import_module(self.module).extract(signal, rate, voicing, **self.options(settings))


FEATURE_SETS = {
    "frames": FeatureSet("vocalsift.features.frames", ("emphasis",)),
    "utterance": FeatureSet("vocalsift.features.utterance", ("emphasis", "contours")),
    "acoustic": FeatureSet("vocalsift.features.acoustic", ("emphasis",)),
    "embedding": FeatureSet("vocalsift.features.encoder", ("encoder",)),
}
