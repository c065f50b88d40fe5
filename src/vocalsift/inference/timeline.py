"""Labels along a recording, for Python: segment by segment, or phrase by phrase."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from vocalsift.audio.signals import naming
from vocalsift.base.parallel import Workers
from vocalsift.base.threads import one_blas_thread
from vocalsift.dsp.framing import Signal
from vocalsift.inference.assessment import Assessed, Segment
from vocalsift.inference.labeller import Labeller, require_segments
from vocalsift.inference.model import Model, ModelOrName

SEGMENTS_AT_ONCE = 256


def timeline(
    model: ModelOrName,
    audio: Any,
    rate: float | None = None,
    *,
    length: float = 2.0,
    hop: float = 1.0,
    channel: int | None = None,
    threads: int = 1,
) -> Iterator[Segment]:
    """Yield segments of `length` seconds every `hop`. The last ends with the recording."""
    require_segments(length, hop)
    labeller, signal = _opened(model, audio, rate, channel, threads)
    return _segments(labeller.timeline(signal, length, hop))


def phrases(
    model: ModelOrName,
    audio: Any,
    rate: float | None = None,
    *,
    channel: int | None = None,
    threads: int = 1,
) -> Iterator[Segment]:
    """Yield each phrase with its times and its label. `audio` is whatever `Model.predict` takes."""
    labeller, signal = _opened(model, audio, rate, channel, threads)
    return _segments(labeller.phrases(signal))


def _opened(
    model: ModelOrName, audio: Any, rate: float | None, channel: int | None, threads: int
) -> tuple[Labeller, Signal]:
    model = model if isinstance(model, Model) else Model(model)
    labeller = Labeller([model], workers=Workers(threads))
    with naming(audio):
        return labeller, model.decode(audio, rate, channel).signal


def _segments(results: Iterator[Assessed]) -> Iterator[Segment]:
    """BLAS is limited while we work, but not while the caller does."""
    while True:
        with one_blas_thread():
            segments = [assessed.segment() for assessed in islice(results, SEGMENTS_AT_ONCE)]
        if not segments:
            return
        yield from segments
