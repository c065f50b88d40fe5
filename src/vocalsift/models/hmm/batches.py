"""Sequences in batches of bounded size, and the temporary file that holds the batches which memory does not."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.base.errors import Refusal
from vocalsift.base.spill import Spill
from vocalsift.kernels.lanes import CACHE_LINE
from vocalsift.models.hmm.parameters import Engine

_MALFORMED = "X must be finite and shaped (frames, dimensions), with at least one of each."


class Batch(NamedTuple):
    """Sequences end to end, shaped (frames, dimensions), and their sizes."""

    frames: FloatArray
    lengths: IntArray


def split_sequences(X: Any, lengths: Any) -> list[FloatArray]:
    """Return the sequences that lie end to end in `X`. Without `lengths` it is one sequence."""
    frames = np.asarray(X)
    if frames.ndim != 2 or not frames.size:
        raise Refusal(_MALFORMED)
    lengths = np.asarray([len(frames)] if lengths is None else lengths, dtype=np.int64)
    if lengths.ndim != 1 or lengths.sum() != len(frames) or lengths.min() < 1:
        raise Refusal(f"lengths must be positive and add up to the {len(frames)} rows of X.")
    return [frames[start:end] for start, end in pairwise([0, *np.cumsum(lengths).tolist()])]


def batches(sequences: Iterable[FloatArray], shortest: int, most_frames: Callable[[int], int]) -> Iterator[Batch]:
    """Yield whole sequences in order, at most `most_frames(dimensions)` frames at a time unless one is longer.

    A sequence of fewer than `shortest` frames is stretched to that by repeating its frames evenly.
    """
    waiting: list[FloatArray] = []
    n_frames = dimensions = limit = 0
    for sequence in map(np.asarray, sequences):
        if sequence.ndim != 2 or not sequence.size:
            raise Refusal(_MALFORMED)
        if not dimensions:
            dimensions = sequence.shape[1]
            limit = most_frames(dimensions)
        if sequence.shape[1] != dimensions:
            raise Refusal(f"A sequence has {sequence.shape[1]} columns, but the first has {dimensions}.")
        if len(sequence) < shortest:
            sequence = sequence[np.arange(shortest) * len(sequence) // shortest]
        if waiting and n_frames + len(sequence) > limit:
            yield _drain(waiting)
            n_frames = 0
        waiting.append(sequence)
        n_frames += len(sequence)
    if not waiting:
        raise Refusal("There are no sequences: give at least one.")
    yield _drain(waiting)


def _drain(sequences: list[FloatArray]) -> Batch:
    """Join `sequences`, and empty the list so that they are not held twice."""
    batch = Batch(np.concatenate(sequences), np.array([len(sequence) for sequence in sequences]))
    sequences.clear()
    if not np.isfinite(batch.frames).all():
        raise Refusal(_MALFORMED)
    return batch


class EngineStore(Spill):
    """Keeps engines in memory until they fill `room` bytes, and later ones in a temporary file."""

    def __init__(self, room: int) -> None:
        super().__init__()
        self._room = room

    def keep(self, engine: Engine, size: int) -> Callable[[], Engine]:
        """Return a function that gives the engine back. The pages of a mapped file leave the process when it does."""
        self._room -= size
        if self._room >= 0:
            return lambda: engine
        arrays: list[pickle.PickleBuffer] = []
        skeleton = pickle.dumps(engine, protocol=5, buffer_callback=arrays.append)
        places = [self.append(array.raw(), CACHE_LINE) for array in arrays]
        return lambda: pickle.loads(skeleton, buffers=[np.memmap(self.file, np.uint8, "c", *at).data for at in places])
