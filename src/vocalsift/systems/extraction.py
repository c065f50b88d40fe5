"""The papers' two feature sets, straight from audio, for those who want only the features."""

from collections.abc import Iterator

from vocalsift.audio.signals import Audio
from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal
from vocalsift.features import frames
from vocalsift.features.framing import frame_times
from vocalsift.features.voicing import Voicing, track_voicing
from vocalsift.settings import Settings
from vocalsift.systems.feature_sets import FEATURE_SETS


def frame_blocks(audio: Audio, settings: Settings) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Yield times and components, a few seconds at a time."""
    voicing = _voicing(audio, settings)
    for numbers, block in frames.frame_components(audio.signal, audio.rate, voicing, emphasis=settings.emphasis):
        yield frame_times(numbers), block


def utterance_vector(audio: Audio, settings: Settings) -> FloatArray:
    return FEATURE_SETS["utterance"].extract(audio.signal, audio.rate, _voicing(audio, settings), settings)


def _voicing(audio: Audio, settings: Settings) -> Voicing:
    if audio.source.emptiness:
        raise Refusal(f"no features, as it is {audio.source.emptiness}")
    return track_voicing(audio.signal, audio.rate, **vars(settings.voicing))
