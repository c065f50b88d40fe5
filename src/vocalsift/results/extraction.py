"""A corpus's features as results in the cache, shard by shard."""

import math
from abc import abstractmethod
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, pairwise, starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
import pandas as pd

from vocalsift.audio.conditions.condition import Condition
from vocalsift.audio.signals import Spool
from vocalsift.base.arrays import FloatArray
from vocalsift.base.files import KEY, digest
from vocalsift.base.parallel import Workers, batched
from vocalsift.corpus.table import Corpus
from vocalsift.dsp.framing import Signal
from vocalsift.features.sets import FeatureSet
from vocalsift.results.cache import Cache, Result
from vocalsift.results.signals import signal_readers
from vocalsift.results.speech_store import SpeechStore, speech_arrays
from vocalsift.results.store import Store, write_arrays
from vocalsift.settings.part import Part

if TYPE_CHECKING:
    from vocalsift.speech.phrases import Segmentation

# A thread takes utterances until it has this many, or this much audio.
BATCH_SIZE, BATCH_SECONDS = 16, 60
# Jobs use the cores better than threads do, so even a small corpus is cut. Its shards double at each of these lengths.
DOUBLING_MINUTES = (15, 60)
DEGRADED_SECONDS = 120  # at once, at most

Output = TypeVar("Output")
# A row of the corpus, and what computes its result.
Task = tuple[Any, Callable[[], Output]]


@dataclass(frozen=True, eq=False)
class Shard:
    """The utterances that one job extracts. Its name is their digest, so it changes when they do."""

    corpus: Corpus
    table: pd.DataFrame

    @classmethod
    def of(cls, corpus: Corpus, minutes: float) -> list[Self]:
        """Share a corpus out in the order of its files, so that one job decodes a long recording."""
        table = corpus.table.sort_values(["file", "start"], kind="stable", na_position="first")
        starts = table["seconds"].cumsum() - table["seconds"]
        minutes = min(minutes, corpus.minutes / 2 ** bisect(DOUBLING_MINUTES, corpus.minutes))
        return [cls(corpus, part) for _, part in table.groupby(starts // (60 * minutes))]

    @cached_property
    def name(self) -> str:
        return digest(sorted(self.table["id"]))


@dataclass(frozen=True)
class Treatment:
    """What is done to the audio before its features are taken: a degradation, and then levelling to a `peak`."""

    condition: Condition | None = None
    peak: float | None = None
    sounds: str = ""  # a digest of the files that the condition reads

    @property
    def name(self) -> str:
        return (self.condition.name if self.condition else "clean") + ("-levelled" if self.peak else "")


CLEAN = Treatment()


@dataclass(frozen=True, eq=False)
class ArrayShard(Result[Path]):
    """Arrays for each utterance of a shard.

    Its key does not depend on the corpus, so an utterance that an earlier shard holds is not extracted again.
    """

    shard: Shard

    @property
    def data(self) -> object:
        return [self.shard.corpus.rate, self.shard.corpus.band]

    @property
    def path(self) -> Path:
        return Path(self.stage, self.name, self.key, self.shard.name + self.suffix)

    def read(self, path: Path) -> Path:
        return path

    def write(self, path: Path, cache: Cache) -> None:
        write_arrays(path, self._completed(Store, cache))

    @abstractmethod
    def _tasks(self, table: pd.DataFrame, cache: Cache) -> Iterator[Task[Any]]:
        """Yield each row of `table`, and a function that computes its result."""

    def _completed(self, open_store: Callable[..., Any], cache: Cache) -> Iterator[tuple[str, Any]]:
        """Yield the id and the result of each utterance: from earlier shards, or from its task, done by a thread."""
        # A user's rule may have altered its earlier shards after we wrote them.
        shards = [] if self.own_code else (cache.folder / self.path.parent).glob(KEY + self.suffix)
        table, earlier = self.shard.table, open_store(shards)
        is_known = np.array([own in earlier for own in table["id"]])
        for known in table["id"][is_known]:
            yield known, earlier[known]
        missing = table[~is_known]
        batches = batched(self._tasks(missing, cache), lambda task: task[0].seconds, BATCH_SECONDS, BATCH_SIZE)
        done = Workers(cache.workers.threads).map(lambda batch: [(row.id, work()) for row, work in batch], batches)
        yield from cache.workers.counting(chain.from_iterable(done), len(missing), "utterances")


class _Analysis(Part):
    reads = ("voicing",)


@dataclass(frozen=True, eq=False)
class FoundSpeech(ArrayShard):
    """The turns of each row, cleaned and segmented, with their energy and pitch."""

    stage = "voiced"
    name = "clean"
    analysis: _Analysis

    @property
    def parts(self) -> Sequence[Part]:
        return [self.analysis]

    def _tasks(
        self, table: pd.DataFrame, cache: Cache, condition: Condition | None = None
    ) -> Iterator[Task[list["Segmentation"]]]:
        from vocalsift.speech.phrases import segment

        rate, voicing = self.shard.corpus.rate, self.analysis.settings.voicing

        def find(read: Callable[[], list[Signal]]) -> list["Segmentation"]:
            return [segment(_degraded(turn, rate, condition) if condition else turn, rate, voicing) for turn in read()]

        return ((row, partial(find, read)) for row, read in signal_readers(table, self.shard.corpus))

    def write(self, path: Path, cache: Cache) -> None:
        rows = self._completed(partial(SpeechStore, rate=self.shard.corpus.rate), cache)
        write_arrays(path, chain.from_iterable(starmap(speech_arrays, rows)))


@dataclass(frozen=True, eq=False)
class Features(ArrayShard):
    """One feature set of one shard."""

    stage = "features"
    feature_set: FeatureSet
    treatment: Treatment = CLEAN

    @property
    def name(self) -> str:
        return f"{self.feature_set.name}/{self.treatment.name}"

    @property
    def suffix(self) -> str:  # type: ignore[override]
        return self.feature_set.suffix

    @property
    def parts(self) -> Sequence[Part]:
        return [self.feature_set]

    @property
    def data(self) -> object:
        return [super().data, self.treatment]

    @cached_property
    def inputs(self) -> Sequence[FoundSpeech]:
        """Degraded audio is analysed in the same job, since nothing else would use that analysis."""
        return [found_speech(self.shard, self.feature_set)] if self.treatment.condition is None else []

    def _tasks(self, table: pd.DataFrame, cache: Cache) -> Iterator[Task[FloatArray]]:
        from vocalsift.speech.phrases import utterance_of

        def extract(find: Callable[[], list["Segmentation"]]) -> FloatArray:
            return self.feature_set.extract(utterance_of(find()), self.treatment.peak)

        if self.treatment.condition:
            finders = found_speech(self.shard, self.feature_set)._tasks(table, cache, self.treatment.condition)
        else:
            found = SpeechStore(map(cache.load, self.inputs), self.shard.corpus.rate)
            finders = ((row, partial(found.__getitem__, row.id)) for row in table[["id", "seconds"]].itertuples())
        return ((row, partial(extract, find)) for row, find in finders)

    def write(self, path: Path, cache: Cache) -> None:
        if self.suffix == ".parquet":
            ids, vectors = zip(*self._completed(Store, cache), strict=True)
            pd.DataFrame(np.array(vectors), pd.Index(ids, name="id"), list(self.feature_set.columns)).to_parquet(path)
        else:
            super().write(path, cache)


def _degraded(signal: Signal, rate: int, condition: Condition) -> Signal:
    """A long signal is degraded in equal pieces, which bounds the memory."""
    edges = np.linspace(0, len(signal), math.ceil(len(signal) / rate / DEGRADED_SECONDS) + 1).round().astype(int)
    pieces = (condition.apply(signal[start:stop], rate) for start, stop in pairwise(edges.tolist()))
    return next(pieces) if len(edges) == 2 else Spool(pieces)


def found_speech(shard: Shard, feature_set: FeatureSet) -> FoundSpeech:
    """Return the analysis that `feature_set` starts from."""
    return FoundSpeech(shard, _Analysis(settings=feature_set.settings))
