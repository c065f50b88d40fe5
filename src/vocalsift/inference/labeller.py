"""Predictions for files, turns, phrases and timelines. Each of those is a grouping of phrases."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from vocalsift.audio.signals import SHORTEST_MS, SILENCE, Extent
from vocalsift.base.errors import Refusal
from vocalsift.base.parallel import Workers, batched
from vocalsift.dsp.framing import FRAME_RATE, Signal, Stretch, count_frames
from vocalsift.features.is_speech import NOT_SPEECH
from vocalsift.features.phrases import BATCH_SECONDS, BATCH_SIZE, Detector, Phrase, duration
from vocalsift.inference.assessment import Assessed, Assessments, averaged
from vocalsift.inference.extraction import Utterance, features_for, shared_peak
from vocalsift.inference.scorer import Scorer
from vocalsift.speech.phrases import find_phrases, find_speech
from vocalsift.speech.speech import Speech

# Longer speech is assessed in parts of this many seconds, whose results are averaged. That bounds memory.
PART_SECONDS = 60
# A timeline cuts phrases into pieces as long as its segments, but no shorter than a brief word.
SHORTEST_PIECE = 0.3

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Labeller:
    """Several `models` must agree in their rate and in how they find phrases, as the ready ones do.

    Signals are at that rate, and begin at `start` seconds of their file. With `assume_speech`, any sound gets a label.
    """

    models: Sequence[Scorer]
    assume_speech: bool = False
    workers: Workers = Workers()  # noqa: RUF009 (it is frozen)

    def __post_init__(self) -> None:
        for model in self.models:
            if not model.system.extracts_its_features:
                raise Refusal(f"{model.name} takes its features from a table, so it cannot label new audio.")
            model.require_references()

    @property
    def lead(self) -> Scorer:
        """The model that says how to decode audio and find its phrases."""
        return self.models[0]

    @property
    def gains_by_forks(self) -> bool:
        return all(features.gains_by_forks for model in self.models for features in model.feature_sets)

    def detector(self, start: float = 0.0) -> Detector:
        return Detector(start, shared_peak(self.models), self.workers)

    def assess(self, utterances: Sequence[Utterance]) -> list[Assessments]:
        """Each model scores all the utterances at once, which is quicker than one by one."""
        by_model = zip(*(features_for(self.models, utterance) for utterance in utterances), strict=True)
        return list(zip(*map(Scorer.assess, self.models, by_model), strict=True))

    def together(self, phrases: Iterable[Phrase]) -> Assessments:
        """Return one result for any number of phrases, or none for none."""
        return self._mean_of(map(Utterance.of, batched(phrases, duration, PART_SECONDS)))

    def each(self, phrases: Iterable[Phrase]) -> Iterator[Assessed]:
        """Yield a result for each phrase that is speech."""

        def assessed(batch: list[Phrase]) -> list[Assessed]:
            results = self.assess([Utterance(phrase.speech, phrase.acoustic) for phrase in batch])
            return [Assessed(phrase.start, phrase.end, result) for phrase, result in zip(batch, results, strict=True)]

        wanted = (phrase for phrase in phrases if phrase.is_speech or self.assume_speech)
        return self._in_batches(assessed, wanted, duration)

    def whole(self, signal: Signal) -> Assessments:
        """Return one result for a file, a turn or a table's row of any length."""
        rate, voicing = self.lead.rate, self.lead.settings.voicing
        if not count_frames(len(signal), rate):
            return ()
        if not self.assume_speech:
            return self.together(self.detector().speech_in(signal, rate, voicing))
        sound = find_speech(signal, rate, voicing)  # what a classifier scores in a corpus
        parts = batched(sound.spans, lambda span: (span[1] - span[0]) / FRAME_RATE, PART_SECONDS)
        return self._mean_of(Utterance(sound.only(spans)) for spans in parts) if sound.peak >= SILENCE else ()

    def wholes(self, signals: Sequence[Signal]) -> Iterator[Assessments]:
        """The workers share out the signals, or the parts of the only one."""
        if len(signals) == 1:
            return iter([self.whole(signals[0])])
        alone = replace(self, workers=Workers())
        return self._in_batches(
            lambda numbers: [alone.whole(signals[number]) for number in numbers],
            range(len(signals)),  # a signal may lie on disk, and so cannot be sent to a fork
            lambda number: len(signals[number]) / self.lead.rate,
        )

    def phrases(self, signal: Signal, start: float = 0.0) -> Iterator[Assessed]:
        return self.each(self.detector(start).phrases(self._candidates(signal)))

    def timeline(self, signal: Signal, length: float, hop: float, start: float = 0.0) -> Iterator[Assessed]:
        """Yield segments of `length` seconds every `hop`. Each gets the mean of the pieces of phrases within it."""
        rate = self.lead.rate
        size, step = round(length * rate), round(hop * rate)
        firsts = range(0, min(max(len(signal) - size + step, 1), len(signal)), step)
        spans = [(first, min(first + size, len(signal))) for first in firsts]
        times = [(start + first / rate, start + stop / rate) for first, stop in spans]
        if self.assume_speech:  # a steady sound cannot be segmented into phrases
            results = self.wholes([Stretch(signal, *span) for span in spans])
        else:
            pieces = (piece for phrase in self._candidates(signal) for piece in _pieces(phrase, length))
            wanted = (piece for piece in pieces if _meets_a_segment(piece, size / rate, step / rate))
            results = _within(times, self.each(self.detector(start).phrases(wanted)))
        return (Assessed(*time, assessments) for time, assessments in zip(times, results, strict=True))

    def _candidates(self, signal: Signal) -> Iterator[Speech]:
        return find_phrases(signal, self.lead.rate, self.lead.settings.voicing)

    def _mean_of(self, parts: Iterable[Utterance]) -> Assessments:
        def assessed(part: Utterance) -> tuple[Assessments, float]:
            return self.assess([part])[0], part.speech.seconds

        results = list(self.workers.map(assessed, parts, "minutes of speech"))
        return averaged([result for result, _ in results], [seconds for _, seconds in results])

    def _in_batches(
        self, work: Callable[[list[Item]], list[Result]], items: Iterable[Item], seconds: Callable[[Item], float]
    ) -> Iterator[Result]:
        batches = batched(items, seconds, BATCH_SECONDS, BATCH_SIZE)
        return chain.from_iterable(self.workers.map(work, batches, "batches", may_fork=self.gains_by_forks))


def no_label(source: Extent, assume_speech: bool = False) -> str:
    """Say why audio in which no speech was found has no label."""
    if source.emptiness:
        return f"no label, as it is {source.emptiness}"
    if assume_speech:
        return "no label, as no sound stands out from its background"
    return f"no label, as {NOT_SPEECH}"


def require_segments(length: float, hop: float) -> None:
    if not (SHORTEST_MS / 1000 <= length <= 600 and 0.01 <= hop <= 1e6):
        raise Refusal(f"A segment lasts from 0.03 to 600 seconds and a hop at least 0.01, not {length} and {hop}.")


def _pieces(phrase: Speech, length: float) -> list[Speech]:
    """Cut a phrase into equal pieces of about `length` seconds."""
    count = round(phrase.seconds / max(length, SHORTEST_PIECE))
    if count <= 1:
        return [phrase]
    edges = np.linspace(*phrase.frames[0], count + 1).round().astype(int).tolist()
    return [piece for frames in pairwise(edges) if (piece := phrase.within([frames]))]


def _meets_a_segment(piece: Speech, length: float, hop: float) -> bool:
    """With a hop longer than the segments, some speech lies between them and need not be assessed."""
    since_last_start = piece.start % hop
    return since_last_start < length or since_last_start + piece.seconds > hop


def _within(times: Iterable[tuple[float, float]], pieces: Iterator[Assessed]) -> Iterator[Assessments]:
    """Yield the mean of the pieces from each start to each end, by how much of them lies there. Both are in order."""
    inside: deque[Assessed] = deque()
    following = next(pieces, None)
    for start, end in times:
        while following and following.start < end:
            inside.append(following)
            following = next(pieces, None)
        while inside and inside[0].end <= start:
            inside.popleft()
        seconds = [min(piece.end, end) - max(piece.start, start) for piece in inside]
        yield averaged([piece.assessments for piece in inside], seconds)
