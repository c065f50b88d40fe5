"""Voice activity detection: the phrases of a turn, each with its time in the file and whether it is speech.

Predictions, timelines, streams and a study's measurements are all groupings of these phrases.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, tee
from operator import attrgetter

from vocalsift.base.arrays import FloatArray
from vocalsift.base.parallel import Workers, batched
from vocalsift.dsp.framing import Signal
from vocalsift.features.is_speech import Context, fitted_detector
from vocalsift.features.is_speech.parts import Part, parts_of
from vocalsift.features.sets import Acoustic
from vocalsift.settings.speech import VoicingSettings
from vocalsift.speech.phrases import Segmentation, segment
from vocalsift.speech.speech import Speech, joined

# A worker takes this much at a time. It does not depend on the number of workers, so neither do results.
BATCH_SECONDS, BATCH_SIZE = 30, 32
ACOUSTIC = Acoustic()

duration = attrgetter("seconds")


@dataclass(frozen=True)
class Phrase:
    start: float  # seconds in the file
    end: float
    is_speech: bool
    speech: Speech  # its cleaned samples and voicing, whose frames count from the start of its turn
    acoustic: FloatArray  # the statistics that it was judged by, which the model `arousal` takes too
    turn: Speech | None = None  # all the sounds of its turn with the pauses between them, unless it was streamed

    @property
    def seconds(self) -> float:
        return self.speech.seconds


class Detector:
    """Judges the candidate phrases of one turn or stream, in order. The turn begins at `start` seconds of its file.

    A candidate in which music runs into speech becomes two or three phrases.
    The decision does not depend on the level, so `peak` is the one at which a model can use the same statistics.
    """

    def __init__(self, start: float = 0.0, peak: float | None = None, workers: Workers | None = None) -> None:
        self._start = start
        self._peak = peak
        self._workers = workers or Workers()
        self._context = Context()

    def phrases(self, candidates: Iterable[Speech], turn: Speech | None = None) -> Iterator[Phrase]:
        # Each gets samples of its own. A view would keep a large block alive while the phrase waits for a worker.
        copies = (replace(speech, signal=speech.signal[:].copy()) for speech in candidates)
        batches, for_workers = tee(batched(copies, duration, BATCH_SECONDS, BATCH_SIZE))
        for all_parts, batch in zip(self._workers.map(self._parts, for_workers, may_fork=True), batches, strict=True):
            for candidate, parts in zip(batch, all_parts, strict=True):
                for frames, acoustic, log_odds in parts:
                    speech = candidate.at(*frames)
                    start, end = self._start + speech.start, self._start + speech.end
                    yield Phrase(start, end, self._context.is_speech(log_odds, speech.seconds), speech, acoustic, turn)

    def phrases_of(self, turn: Segmentation) -> Iterator[Phrase]:
        return self.phrases(turn.candidates, turn.sounds)

    def speech_in(self, signal: Signal, rate: int, settings: VoicingSettings) -> Iterator[Phrase]:
        """Yield the phrases of a whole turn that are speech, in a form that `speech_of` can join."""
        return (phrase for phrase in self.phrases_of(segment(signal, rate, settings)) if phrase.is_speech)

    def _parts(self, batch: Sequence[Speech]) -> list[list[Part]]:
        return [parts_of(candidate, self._judged) for candidate in batch]

    def _judged(self, speech: Speech) -> Part:
        acoustic = ACOUSTIC.extract(speech, self._peak)
        return Part(speech.frames[0], acoustic, fitted_detector().log_odds(acoustic, speech.rate).item())


def speech_of(phrases: Sequence[Phrase]) -> Speech:
    """Return these phrases as one utterance. Whatever lies between those of one turn counts as a pause."""
    by_turn = groupby(phrases, lambda phrase: phrase.turn or phrase.speech)
    stretches = (turn.within([phrase.speech.frames[0] for phrase in own]) for turn, own in by_turn)
    return joined(list(filter(None, stretches)))
