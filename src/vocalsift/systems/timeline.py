"""Labels along a long recording, segment by segment."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from vocalsift.audio.signals import SHORTEST_MS, Extent, naming
from vocalsift.base.errors import Refusal
from vocalsift.base.parallel import Workers
from vocalsift.features.voicing import POWER_FLOOR, frame_power
from vocalsift.systems.prediction import Model

SILENCE = "silence"
# A segment without a voiced run is silence if it lies this far under the recording's loudest frame,
# or if its level varies less than this, as steady noise does. Otherwise it may be a whisper.
QUIET_DB, STEADY_DB = 30, 10
# So is any segment this far under: a distant voice or a hum.
FAINT_DB = 50


class Segment(NamedTuple):
    """Times are in seconds. Silence has the label "silence" and no probabilities."""

    start: float
    end: float
    label: str
    probabilities: dict[str, float]


def timeline(
    model: Model,
    audio: Any,
    rate: float | None = None,
    *,
    length: float = 2.0,
    hop: float = 1.0,
    threads: int = 1,
) -> Iterator[Segment]:
    """Yield segments of `length` seconds every `hop`, of a path or of samples. The last ends with the recording."""
    if not (SHORTEST_MS / 1000 <= length <= 600 and 0.01 <= hop <= 1e6):
        raise Refusal(f"A segment lasts from 0.03 to 600 seconds and a hop at least 0.01, not {length} and {hop}.")
    with naming(audio):
        signal = model.listen(audio, rate).signal
    size, step = round(length * model.rate), round(hop * model.rate)
    loudest = 10 * np.log10(frame_power(signal, model.rate).max(initial=POWER_FLOOR))

    def label(start: int) -> Segment:
        samples = signal[start : start + size]
        times = (start / model.rate, (start + len(samples)) / model.rate)
        extent = Extent(model.rate).including(samples)
        if not extent.emptiness:
            decibels = 10 * np.log10(frame_power(samples, model.rate))
            levelled = model.levelled(samples, extent.peak)
            voicing, depth = model.voicing(levelled), loudest - decibels.max()
            has_voice = voicing.voiced.sum() >= model.settings.voicing.min_frames
            if depth < FAINT_DB and (has_voice or (depth < QUIET_DB and np.ptp(decibels) > STEADY_DB)):
                return Segment(*times, *model.classify(model.features(levelled, voicing)))
        return Segment(*times, SILENCE, {})

    starts = range(0, min(max(len(signal) - size + step, 1), len(signal)), step)
    return Workers(threads, "Labelling").map(label, starts, "segments")
