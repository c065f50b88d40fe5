"""Which phrases of a study are spoken by somebody other than the row's speaker, such as an interviewer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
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
from vocalsift.measurement.pieces import EmbeddedPieces
from vocalsift.results.cache import Cache, Result, lineage
from vocalsift.results.store import Store, write_arrays

if TYPE_CHECKING:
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

    @cached_property
    def pieces(self) -> list[EmbeddedPieces]:
        return [EmbeddedPieces(spoken.shard) for spoken in self.phrases]

    @property
    def inputs(self) -> Sequence[Result[Any]]:
        return lineage(self.pieces)

    @cached_property
    def data(self) -> object:
        return [self.corpus.table[["id", "speaker"]].to_numpy().tolist(), list(map(file_digest, self.examples))]

    def write(self, path: Path, cache: Cache) -> None:
        from vocalsift.features.speakers.embedding import embed
        from vocalsift.features.speakers.other_voices import find_other_voices

        table, store = self.corpus.table, Store(map(cache.load, self.pieces))
        rows = [store[digest] for digest in table["id"]]
        pieces, counts = np.concatenate(rows), list(map(len, rows))
        examples = embed([phrase for file in self.examples for phrase in self._example(file)])
        speakers = table["speaker"].factorize()[0].repeat(counts)
        found = find_other_voices(pieces["embedding"], pieces["seconds"], speakers, examples)

        phrases, speech = marked_phrases(self.phrases, None, cache), speech_behind(self.phrases, cache)
        verdicts = np.split(found.is_other, np.cumsum(counts[:-1]))
        marked = (
            (digest, scored(list(_by_voice(speech[digest], phrases[digest], row, is_other))))
            for digest, row, is_other in zip(table["id"], rows, verdicts, strict=True)
            if is_other.any()
        )
        write_arrays(path, chain(marked, [(EVIDENCE, np.array([found.evidence]))]))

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


def _by_voice(
    turns: Sequence["Segmentation"], phrases: np.ndarray, pieces: np.ndarray, is_other: BoolArray
) -> Iterator[Any]:
    """Yield each of a row's phrases with its mark, or else its parts if it holds two voices."""
    from vocalsift.features.speakers.changes import cut_by_voice

    starts = np.flatnonzero(pieces["start"] == 0)[1:]
    for phrase, own, marks in zip(phrases.copy(), np.split(pieces, starts), np.split(is_other, starts), strict=True):
        if marks.any() == marks.all():
            phrase["is_other"] = marks[0]
            yield phrase
            continue
        for part, is_others in cut_by_voice(speech_at(turns, phrase), own, marks):
            yield record(phrase["turn"], part, Acoustic().extract(part, arousal.model().description.peak), is_others)


def marked_phrases(shards: Sequence[SpokenPhrases], voices: Voices | None, cache: Cache) -> Store:
    """Return each row's array of `PHRASE`. Those of `voices` come last, and so replace the unmarked ones."""
    return Store(map(cache.make, filter(None, [*shards, voices])))
