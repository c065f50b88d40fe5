"""The choice of frame components by their separability J1, from scatter sums and with few frames in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from vocalsift.base.arrays import Arrays, FloatArray, IntArray
from vocalsift.base.errors import Refusal
from vocalsift.base.parallel import Workers, batched
from vocalsift.features.frames.components import N_STATIC, NAMES, components_named
from vocalsift.selection.separability.limits import search_problem
from vocalsift.systems.parts import Selector
from vocalsift.systems.training import Training

if TYPE_CHECKING:
    from vocalsift.selection.separability.scatter import Found, Scatter, ScatterSums

FRAMES_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Separability(Selector):
    """Chooses `selection.m` components or, if `static`, `selection.m_static` of those without differences."""

    reads = ("seed", "ga", "selection.method", "selection.candidates", "selection.ridge", "selection.restarts")
    static: bool = False

    def keys_read(self) -> tuple[str, ...]:
        return (*self.reads, "selection.m_static" if self.static else "selection.m")

    @property
    def m(self) -> int:
        return self.settings.selection.m_static if self.static else self.settings.selection.m

    @property
    def candidates(self) -> IntArray:
        named = np.array(components_named(self.settings.selection.candidates))
        return named[named < N_STATIC] if self.static else named

    def require_usable_settings(self) -> None:
        if problem := search_problem(self.settings.selection.method, self.m, len(self.candidates)):
            raise Refusal(f"{self.keys_read()[-1]} cannot be used: {problem}.")

    def select(self, trainings: Sequence[Training], workers: Workers) -> list[Arrays]:
        method, candidates = self.settings.selection.method, self.candidates
        searches = workers.map(
            lambda scatter: self.search(scatter, self.m, method), self.scatters(trainings, workers), "folds"
        )
        return [{"components": candidates[found.components], "history": found.history} for found in searches]

    def search(self, scatter: "Scatter", m: int, method: str) -> "Found":
        from vocalsift.selection.separability.search import search

        settings = self.settings
        return search(scatter, m, method, settings.seed, ga=settings.ga, restarts=settings.selection.restarts)

    def scatters(self, trainings: Sequence[Training], workers: Workers) -> Iterator["Scatter"]:
        """Yield the scatter of each training set.

        Sums are taken block by block, in one fixed order. Training sets that hold the same utterances of a
        block share that work, and yet each result is the same to the last bit as if it were computed alone.
        """
        from vocalsift.selection.separability.scatter import Scatter

        parts: dict[tuple[int, bytes], Training] = {}
        users: dict[tuple[int, bytes], list[int]] = {}
        for fold, training in enumerate(trainings):
            for block in np.unique(training.blocks).tolist():
                positions = np.flatnonzero(training.blocks == block)
                key = (block, training.data.rows[positions].tobytes())
                if key not in parts:
                    parts[key] = training.take(positions)
                users.setdefault(key, []).append(fold)
        keys, candidates = sorted(parts), self.candidates
        totals: dict[int, ScatterSums] = {}
        for key, sums in zip(keys, workers.map(lambda key: _sums(parts[key], candidates), keys, "sums"), strict=True):
            for fold in users[key]:
                totals[fold] = totals[fold] + sums if fold in totals else sums
        return (Scatter.from_sums(totals.pop(fold), self.settings.selection.ridge) for fold in range(len(trainings)))


def _sums(training: Training, components: IntArray) -> "ScatterSums":
    from vocalsift.selection.separability.scatter import ScatterSums

    columns = None if len(components) == len(NAMES) else components

    def sums_of(batch: list[tuple[FloatArray, int]]) -> ScatterSums:
        sequences, labels = zip(*batch, strict=True)
        frames = np.vstack(sequences, dtype=np.float64)
        return ScatterSums.of(frames, np.repeat(labels, list(map(len, sequences))), training.n_labels)

    utterances = zip(training.data.sequences(columns), training.targets, strict=True)
    return reduce(add, map(sums_of, batched(utterances, lambda utterance: len(utterance[0]), FRAMES_AT_ONCE)))
