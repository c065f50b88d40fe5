"""The choice of frame components for many training sets, from scatter sums and with few frames in memory."""

from collections.abc import Iterator

import numpy as np

from vocalsift.base.arrays import IntArray
from vocalsift.base.parallel import Workers
from vocalsift.features.components import N_STATIC, NAMES, components_named
from vocalsift.selection.scatter import Found, Scatter, ScatterSums
from vocalsift.selection.search import search
from vocalsift.settings import Settings
from vocalsift.systems.dataset import Dataset

FRAMES_AT_ONCE = 4096


def candidates(settings: Settings, *, static: bool) -> IntArray:
    named = np.array(components_named(settings.selection.candidates))
    return named[named < N_STATIC] if static else named


def scatters(
    data: Dataset, trains: list[IntArray], components: IntArray, ridge: float, workers: Workers
) -> Iterator[Scatter]:
    """Yield the scatter of each training set.

    Sums are taken speaker by speaker, in one fixed order. Training sets that hold the same utterances of a
    speaker share that work, and yet each result is the same to the last bit as if it were computed alone.
    """
    users: dict[tuple[int, ...], list[int]] = {}
    for speaker in np.unique(data.speakers):
        own = data.speakers == speaker
        for index, train in enumerate(trains):
            if rows := tuple(train[own[train]].tolist()):
                users.setdefault(rows, []).append(index)
    totals: dict[int, ScatterSums] = {}
    parts = workers.map(lambda rows: _sums(data, rows, components), list(users), "scatter sums")
    for part, indices in zip(parts, users.values(), strict=True):
        for index in indices:
            totals[index] = totals[index] + part if index in totals else part
    return (Scatter.from_sums(totals.pop(index), ridge) for index in range(len(trains)))


def _sums(data: Dataset, rows: tuple[int, ...], components: IntArray) -> ScatterSums:
    def batches() -> Iterator[ScatterSums]:
        frames, labels = [], []
        for row in rows:
            frames.append(data.frames(row, None if len(components) == len(NAMES) else components))
            labels += [data.labels[row]] * len(frames[-1])
            if len(labels) >= FRAMES_AT_ONCE or row == rows[-1]:
                yield ScatterSums.of(np.vstack(frames, dtype=np.float64), np.array(labels), data.n_labels)
                frames, labels = [], []

    sums = batches()
    return sum(sums, next(sums))


def configured_search(scatter: Scatter, m: int, method: str, settings: Settings) -> Found:
    return search(scatter, m, method, settings.seed, ga=vars(settings.ga), restarts=settings.selection.restarts)
