"""A corpus's features as results in the cache, shard by shard."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from vocalsift.audio.signals import Audio, naming, read_audio, read_segments
from vocalsift.base.arrays import FloatArray
from vocalsift.base.cache import Cache, Result
from vocalsift.base.errors import Refusal
from vocalsift.base.files import digest, is_unchanged
from vocalsift.base.parallel import Workers
from vocalsift.corpus.table import Corpus
from vocalsift.features.sets import FeatureSet
from vocalsift.features.store import Store, write_arrays, write_vectors
from vocalsift.settings.part import Part

if TYPE_CHECKING:
    from vocalsift.audio.conditions import Condition
    from vocalsift.features.framing import Signal
    from vocalsift.features.hearing import Heard

# A thread takes utterances until it has this many, or this much audio.
BATCH_SIZE, BATCH_SECONDS = 16, 60

Batch = list[tuple[str, "Signal"]]  # utterances' ids and signals


@dataclass(frozen=True, eq=False)
class Shard:
    """The utterances that one job extracts. It is named by them, so it is out of date when they change."""

    corpus: Corpus
    table: pd.DataFrame

    @classmethod
    def of(cls, corpus: Corpus, minutes: float) -> list[Self]:
        """Share a corpus out in the order of its files, so that one job decodes a long recording."""
        table = corpus.table.sort_values(["file", "start"], kind="stable", na_position="first")
        starts = table["seconds"].cumsum() - table["seconds"]
        return [cls(corpus, part) for _, part in table.groupby(starts // (60 * minutes))]

    @cached_property
    def name(self) -> str:
        return digest(sorted(self.table["id"]))


@dataclass(frozen=True)
class Hearing:
    """What is done to the audio before its features are taken: a degradation, and then levelling to a `peak`."""

    condition: "Condition | None" = None
    peak: float | None = None
    sounds: str = ""  # a digest of the files that the condition reads

    @property
    def name(self) -> str:
        return (self.condition.name if self.condition else "clean") + ("-levelled" if self.peak else "")


CLEAN = Hearing()


@dataclass(frozen=True, eq=False)
class _ShardResult(Result[Path]):
    """Its key knows nothing of the corpus, so an utterance that an earlier shard holds is not extracted again."""

    code = ("base", "kernels", "audio", "features")
    shard: Shard

    @property
    def data(self) -> object:
        return [self.shard.corpus.rate, self.shard.corpus.band]

    @property
    def path(self) -> Path:
        return Path(self.stage, self.name, self.key, self.shard.name + self.suffix)

    def read(self, path: Path) -> Path:
        return path

    @abstractmethod
    def _extractor(self, cache: Cache) -> Callable[[Batch], list[FloatArray]]: ...

    def _arrays(self, cache: Cache) -> Iterator[tuple[str, FloatArray]]:
        earlier = Store((cache.folder / self.path.parent).glob(f"{'[0-9a-f]' * 16}{self.suffix}"))
        is_known = np.array([digest in earlier for digest in self.shard.table["id"]])
        for known in self.shard.table["id"][is_known]:
            yield known, earlier[known]
        extract = self._extractor(cache)

        def work(readers: list[tuple[str, Callable[[], "Signal"]]]) -> list[tuple[str, FloatArray]]:
            batch = [(digest, read()) for digest, read in readers]
            return [(digest, array) for (digest, _), array in zip(batch, extract(batch), strict=True)]

        missing = self.shard.table[~is_known]
        done = Workers(cache.workers.threads).map(work, _batches(missing, self.shard.corpus), "batches")
        yield from cache.workers.counting((pair for batch in done for pair in batch), len(missing), "utterances")


class _Analysis(Part):
    reads = ("voicing",)


@dataclass(frozen=True, eq=False)
class Voiced(_ShardResult):
    """Where the speech is in each utterance, with its energy and pitch."""

    stage = "voiced"
    name = "clean"
    analysis: _Analysis = field(default_factory=_Analysis)

    @property
    def parts(self) -> Sequence[Part]:
        return [self.analysis]

    def _extractor(self, cache: Cache) -> Callable[[Batch], list[FloatArray]]:
        from vocalsift.features.hearing import analyse

        rate, options = self.shard.corpus.rate, self.analysis.settings.voicing
        return lambda batch: [analyse(signal, rate, options).to_array() for _, signal in batch]

    def write(self, path: Path, cache: Cache) -> None:
        write_arrays(path, self._arrays(cache))


@dataclass(frozen=True, eq=False)
class Features(_ShardResult):
    """One feature set of one shard."""

    stage = "features"
    feature_set: FeatureSet
    hearing: Hearing = CLEAN

    @property
    def name(self) -> str:
        return f"{self.feature_set.name}/{self.hearing.name}"

    @property
    def suffix(self) -> str:  # type: ignore[override]
        return self.feature_set.suffix

    @property
    def parts(self) -> Sequence[Part]:
        return [self.feature_set]

    @property
    def data(self) -> object:
        return [super().data, self.hearing]

    @cached_property
    def inputs(self) -> Sequence[Voiced]:
        """Degraded audio is analysed in the same job, since nothing else would use that analysis."""
        return [voiced(self.shard, self.feature_set)] if self.hearing.condition is None else []

    def _extractor(self, cache: Cache) -> Callable[[Batch], list[FloatArray]]:
        from vocalsift.features.hearing import cut_out, hear
        from vocalsift.features.speech import Speech

        analyses = Store(map(cache.load, self.inputs))
        rate, condition, peak = self.shard.corpus.rate, self.hearing.condition, self.hearing.peak

        def heard(digest: str, signal: "Signal") -> "Heard":
            if condition is None:
                return cut_out(signal, rate, Speech.from_array(analyses[digest]), peak)
            return hear(condition.apply(signal[:], rate), rate, self.feature_set.settings.voicing, peak)

        return lambda batch: self.feature_set.extract_all([heard(digest, signal) for digest, signal in batch])

    def write(self, path: Path, cache: Cache) -> None:
        if self.suffix == ".parquet":
            write_vectors(path, self._arrays(cache), self.feature_set.columns)
        else:
            write_arrays(path, self._arrays(cache))


def voiced(shard: Shard, feature_set: FeatureSet) -> Voiced:
    """Return the analysis that `feature_set` starts from."""
    return Voiced(shard, _Analysis(settings=feature_set.settings))


def read_utterance(utterance: Any, corpus: Corpus) -> "Signal":
    """Return the signal of one row of the corpus's table."""
    return _checked(utterance, partial(read_audio, utterance.path, corpus.rate, *_span(utterance), corpus.band))


def _span(utterance: Any) -> tuple[float | None, float | None]:
    return None if pd.isna(utterance.start) else utterance.start, None if pd.isna(utterance.end) else utterance.end


def _checked(utterance: Any, read: Callable[[], Audio]) -> "Signal":
    with naming(utterance.file):
        signal = read().signal
        if not is_unchanged(utterance.path, utterance.signature):
            raise Refusal("it changed during the run. Run the same command again.")
    return signal


def _batches(table: pd.DataFrame, corpus: Corpus) -> Iterator[list[tuple[str, Callable[[], "Signal"]]]]:
    batch: list[tuple[str, Callable[[], Signal]]] = []
    seconds = 0.0
    for utterance, read in _readers(table, corpus):
        batch.append((utterance.id, read))
        seconds += utterance.seconds
        if len(batch) == BATCH_SIZE or seconds >= BATCH_SECONDS:
            yield batch
            batch, seconds = [], 0.0
    if batch:
        yield batch


def _readers(table: pd.DataFrame, corpus: Corpus) -> Iterator[tuple[Any, Callable[[], "Signal"]]]:
    """A whole file is left for a thread to decode. The segments of a long one are decoded here, in one pass."""
    by_path: dict[str, list[Any]] = {}
    for utterance in table[["id", "file", "path", "start", "end", "signature", "seconds"]].itertuples():
        by_path.setdefault(str(utterance.path), []).append(utterance)
    for path, utterances in by_path.items():
        if len(utterances) == 1:
            yield utterances[0], partial(read_utterance, utterances[0], corpus)
            continue
        segments = read_segments(path, [_span(utterance) for utterance in utterances], corpus.rate, corpus.band)
        for utterance in utterances:
            yield utterance, partial(_itself, _checked(utterance, segments.__next__))


def _itself(signal: "Signal") -> "Signal":
    return signal
