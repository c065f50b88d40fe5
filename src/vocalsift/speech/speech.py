"""The speech of a recording, or one phrase of it: what every feature set takes."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from vocalsift.audio.signals import blocks_of, gathered
from vocalsift.dsp.framing import FRAME_RATE, HOPS_PER_FRAME, Signal, Stretch, frame_samples
from vocalsift.speech.voicing import Voicing

# Speech whose peak is this close to the wanted one is left exactly as it is.
PEAK_TOLERANCE = 0.002
# The feature sets see no lower power than this.
POWER_FLOOR = 1e-10


@dataclass(frozen=True, eq=False)
class Speech:
    """Cleaned samples from the start of one phrase to the end of the same or a later one, pauses included.

    Frame 0 of `signal` and `voicing` is frame `first_frame` of the recording. Each of the `spans` is the first
    frame of a phrase and the frame before which it ends. Every phrase has a frame that the voicing keeps.
    """

    signal: Signal
    rate: int
    voicing: Voicing
    first_frame: int
    spans: Sequence[tuple[int, int]]

    @property
    def start(self) -> float:
        """In seconds of the recording. Frames overlap, so each stands for its middle 10 ms."""
        return (self.first_frame + 1) / FRAME_RATE

    @property
    def end(self) -> float:
        return (self.first_frame + self.spans[-1][1] + 1) / FRAME_RATE

    @property
    def seconds(self) -> float:
        """The length of the phrases, without the pauses between them."""
        return sum(last - first for first, last in self.spans) / FRAME_RATE

    @property
    def peak(self) -> float:
        """The largest magnitude among the samples of the phrases."""
        return max(float(np.abs(self.signal[slice(*frame_samples(*span, self.rate))]).max()) for span in self.spans)

    @property
    def phrases(self) -> list["Speech"]:
        return [self.only([span]) for span in self.spans]

    @property
    def frames(self) -> list[tuple[int, int]]:
        """The `spans`, in frames of the recording."""
        return [(self.first_frame + first, self.first_frame + last) for first, last in self.spans]

    def within(self, frames: Sequence[tuple[int, int]]) -> "Speech | None":
        """Return what lies within these ascending spans of the recording's frames, if any speech does."""
        spans = []
        for earliest, latest in np.subtract(frames, self.first_frame).tolist():
            met = slice(bisect(self.spans, earliest, key=itemgetter(1)), bisect(self.spans, latest, key=itemgetter(0)))
            clipped = ((max(first, earliest), min(last, latest)) for first, last in self.spans[met])
            spans += [(first, last) for first, last in clipped if self.voicing.kept[first:last].any()]
        return self.only(spans) if spans else None

    def at(self, first: int, last: int) -> "Speech":
        """Return these frames of the recording as one phrase."""
        return self.only([(first - self.first_frame, last - self.first_frame)])

    def only(self, spans: Sequence[tuple[int, int]]) -> "Speech":
        """Return the speech whose phrases are these frames, without what lies before the first and after the last."""
        first, last = spans[0][0], spans[-1][1]
        spans = [(span[0] - first, span[1] - first) for span in spans]
        voicing = self.voicing.between(first, last)
        if len(spans) > 1:
            voicing = voicing.silent_outside(spans)
        start, stop = frame_samples(first, last, self.rate)
        signal = self.signal[start:stop] if isinstance(self.signal, np.ndarray) else Stretch(self.signal, start, stop)
        return Speech(signal, self.rate, voicing, self.first_frame + first, spans)

    def levelled(self, peak: float | None) -> "Speech":
        """Return this speech with the given `peak`, as a normalised corpus has it, or without one at its own level."""
        gain = peak / (self.peak or peak) if peak else 1.0
        if abs(gain - 1) <= PEAK_TOLERANCE:
            gain = 1.0
        power = np.maximum(self.voicing.power * np.float32(gain**2), np.float32(POWER_FLOOR))
        signal = self.signal if gain == 1 else Stretch(self.signal, 0, len(self.signal), gain)
        return replace(self, signal=signal, voicing=self.voicing._replace(power=power))


def joined(stretches: Sequence[Speech]) -> Speech:
    """Put stretches of speech end to end. What lay between them, such as another speaker's turn, is not a pause."""
    if len(stretches) == 1:
        return stretches[0]
    voicings, spans, n_frames = [], [], 0
    for stretch in stretches:
        spans += [(n_frames + first, n_frames + last) for first, last in stretch.spans]
        # Frames overlap, so the next few hold samples from both sides of the join.
        straddling = Voicing.of_pause(stretch.voicing.power[-1:].repeat(HOPS_PER_FRAME - 1))
        voicings += [stretch.voicing, straddling]
        n_frames += len(stretch.voicing.power) + len(straddling.power)
    signal = gathered(block for stretch in stretches for block in blocks_of(stretch.signal))
    return Speech(signal, stretches[0].rate, Voicing.joined(voicings[:-1]), stretches[0].first_frame, spans)
