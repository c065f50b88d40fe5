"""The speaker embeddings of a corpus's phrases. They are most of the cost of finding other voices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vocalsift.measurement.phrases import MeasuredShard, Measurer, SpokenPhrases, speech_at, speech_behind
from vocalsift.results.cache import Cache, Result, lineage
from vocalsift.results.store import Store


class EmbeddedPieces(MeasuredShard):
    """For each row of a shard, the pieces of all its phrases, as `speakers.changes.pieces_of` gives them."""

    name = "pieces"
    parts = ()

    @property
    def inputs(self) -> Sequence[Result[Any]]:
        return lineage([SpokenPhrases(self.shard)])

    def _measurer(self, cache: Cache) -> Measurer:
        from vocalsift.features.speakers.changes import PIECE, pieces_of

        spoken = SpokenPhrases(self.shard)
        phrases, speech = Store([cache.load(spoken)]), speech_behind([spoken], cache)

        def embedded(digest: str) -> np.ndarray:
            turns = speech[digest]
            found = [pieces_of(speech_at(turns, phrase)) for phrase in phrases[digest]]
            return np.concatenate([np.empty(0, PIECE), *found])

        return embedded
