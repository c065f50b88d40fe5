"""Which phrases of a study are spoken by somebody other than the row's speaker, such as an interviewer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vocalsift.audio.signals import naming, read_audio
from vocalsift.base.arrays import BoolArray
from vocalsift.base.errors import Refusal
from vocalsift.base.files import file_digest
from vocalsift.features.sets import Acoustic
from vocalsift.measurement import arousal
from vocalsift.measurement.overlap import CorpusResult
from vocalsift.measurement.phrases import SpokenPhrases, record, scored, speech_at, speech_behind
from vocalsift.results.cache import Cache, Result, lineage
from vocalsift.results.store import Store, write_arrays

if TYPE_CHECKING:
    from vocalsift.features.speakers.changes import Pieces
    from vocalsift.speech.phrases import Segmentation
    from vocalsift.speech.speech import Speech

EVIDENCE = "evidence"


@dataclass(frozen=True, eq=False)
class Voices(CorpusResult):
    """New phrases for each row in which somebody else speaks: marked, and cut where the voice changes.

    `examples` are recordings of other people, if the user has any. The search is told who each row's speaker is, but
    not its label, so it cannot favour a finding.
    """

    name = "voices"
    phrases: Sequence[SpokenPhrases]
    examples: Sequence[Path]

    @property
    def inputs(self) -> Sequence[Result[Any]]:
        return lineage(self.phrases)

    @cached_property
    def data(self) -> object:
        return [self.corpus.table[["id", "speaker"]].to_numpy().tolist(), list(map(file_digest, self.examples))]

    def write(self, path: Path, cache: Cache) -> None:
        from vocalsift.features.speakers.changes import pieces_of
        from vocalsift.features.speakers.embedding import embed
        from vocalsift.features.speakers.other_voices import find_other_voices

        digests, speakers = self.corpus.table["id"].tolist(), self.corpus.table["speaker"].factorize()[0]
        store, speech = Store(map(cache.load, self.phrases)), speech_behind(self.phrases, cache)
        examples = embed([phrase for file in self.examples for phrase in self._example(file)])

        def pieces_in(digest: str) -> list["Pieces"]:
            turns = speech[digest]
            return [pieces_of(speech_at(turns, phrase)) for phrase in store[digest]]

        rows = list(cache.workers.map(pieces_in, digests, "rows", may_fork=True))
        everything = [pieces for row in rows for pieces in row]
        counts = np.array([len(pieces.embeddings) for pieces in everything], int)
        found = find_other_voices(
            np.vstack([examples[:0], *(pieces.embeddings for pieces in everything)]),
            np.concatenate([[], *(pieces.seconds for pieces in everything)]),
            speakers.repeat(list(map(len, rows))).repeat(counts),
            examples,
        )

        def arrays() -> Iterator[tuple[str, np.ndarray]]:
            verdicts = iter(np.split(found.is_other, np.cumsum(counts)))
            for digest, row in zip(digests, rows, strict=True):
                own = list(islice(verdicts, len(row)))
                if any(map(any, own)):
                    marked = map(partial(_by_voice, speech[digest]), store[digest].copy(), row, own)
                    yield digest, scored(list(chain.from_iterable(marked)))
            yield EVIDENCE, np.array([found.evidence])

        write_arrays(path, arrays())

    def evidence(self, cache: Cache) -> str:
        """Return how strong the evidence of another voice is: "none", "weak" or "clear"."""
        return cache.load(self)[EVIDENCE].item()

    def _example(self, file: Path) -> list["Speech"]:
        """Return its phrases, within the band that the study's recordings have."""
        from vocalsift.features.phrases import Detector

        corpus = self.phrases[0].inputs[0].shard.corpus
        with naming(f"corpus.other_voices: {file}"):
            audio = read_audio(file, corpus.rate, band=corpus.band)
            found = Detector().speech_in(audio.signal, audio.rate, arousal.model().settings.voicing)
            if not (phrases := [phrase.speech for phrase in found]):
                raise Refusal("it holds no speech. Give recordings in which only the interviewer speaks.")
        return phrases


def _by_voice(turns: Sequence["Segmentation"], phrase: np.void, pieces: "Pieces", is_other: BoolArray) -> Iterator[Any]:
    """Yield the marked phrase, or else its parts if it holds two voices."""
    if is_other.any() == is_other.all():
        phrase["is_other"] = is_other[0]
        yield phrase
        return
    for part, is_others in pieces.by_voice(speech_at(turns, phrase), is_other):
        yield record(phrase["turn"], part, Acoustic().extract(part, arousal.model().description.peak), is_others)


def marked_phrases(shards: Sequence[SpokenPhrases], voices: Voices | None, cache: Cache) -> Store:
    """Return each row's array of `PHRASE`. Those of `voices` come last, and so replace the unmarked ones."""
    return Store(map(cache.make, filter(None, [*shards, voices])))
