"""Whether the arousal model was trained on the corpus that it measures."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vocalsift.corpus.table import Corpus
from vocalsift.measurement import arousal
from vocalsift.results.cache import Cache, Result
from vocalsift.results.store import Store, write_arrays

NOT_INDEPENDENT = "The arousal model was trained on speech of this corpus, so what it finds here is not independent."


@dataclass(frozen=True, eq=False)
class CorpusResult(Result[Store]):
    """Arrays that are computed from all rows together. Its file is named like a shard, and is the only one."""

    stage = "measures"
    parts = ()
    corpus: Corpus

    @property
    def path(self) -> Path:
        return Path(self.stage, self.name, self.key, self.key + self.suffix)

    def read(self, path: Path) -> Store:
        return Store([path])


class TrainingOverlap(CorpusResult):
    """The model's training recordings are recognised by their fingerprints, and their corpora by their file names."""

    name = "overlap"

    @property
    def data(self) -> object:
        return [self.corpus.format, self.corpus.table["id"].tolist()]

    def write(self, path: Path, cache: Cache) -> None:
        model = arousal.model()
        is_named_alike = set(self.corpus.format.split(", ")) & set(model.description.speakers or ())
        overlaps = is_named_alike or model.was_trained_on(self.corpus.table["fingerprint"].tolist()).any()
        write_arrays(path, [(self.name, np.array([bool(overlaps)]))])

    def warnings(self, cache: Cache) -> list[str]:
        return [NOT_INDEPENDENT] if cache.load(self)[self.name] else []
