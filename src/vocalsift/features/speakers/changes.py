"""Speaker change detection. In a quick exchange, one phrase holds both a question and its answer."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from vocalsift.base.arrays import BoolArray, FloatArray
from vocalsift.dsp.framing import FRAME_RATE
from vocalsift.features.speakers.embedding import DIMENSIONS, FRAME_STEP, activations, embedding_of
from vocalsift.speech.speech import Speech

# The voice may change at a dip of the level, after smoothing over this many frames.
SMOOTHING = 7
# No piece has fewer frames than this.
SHORTEST = 30
# Neighbours are joined, the most similar first, until Ward's criterion exceeds this for all of them.
MOST_COST = 70


# `start` and `end` are frames of the piece's phrase.
PIECE = np.dtype([("start", "i8"), ("end", "i8"), ("seconds", "f8"), ("embedding", "f4", DIMENSIONS)])


def cut_by_voice(phrase: Speech, pieces: np.ndarray, is_other: BoolArray) -> Iterator[tuple[Speech, bool]]:
    """Yield the parts of the `phrase`, and whether each is another's. It is cut only where `is_other` changes."""
    lasts = np.r_[np.flatnonzero(np.diff(is_other)), -1]
    edges = phrase.first_frame + np.r_[0, pieces["end"][lasts]]
    for frames, is_others in zip(pairwise(edges), is_other[lasts], strict=True):
        if part := phrase.within([frames]):
            yield part, is_others


def pieces_of(phrase: Speech) -> np.ndarray:
    """Cut a phrase at 16 kHz into an array of `PIECE`, wherever the voice may change. Most phrases stay whole."""
    spoken = phrase.voicing.spoken
    frames = activations(phrase)
    edges = [0, *(dip // FRAME_STEP for dip in _dips(phrase.voicing.decibels[spoken])), len(frames)]

    @cache
    def embedding(first: int, last: int) -> FloatArray:
        return embedding_of(frames[first:last])

    @cache
    def cost_of_joining(first: int, middle: int, last: int) -> float:
        gap = embedding(first, middle) - embedding(middle, last)
        return float(gap @ gap) * FRAME_STEP / (1 / (middle - first) + 1 / (last - middle))

    while (costs := list(map(cost_of_joining, edges, edges[1:], edges[2:]))) and min(costs) <= MOST_COST:
        del edges[costs.index(min(costs)) + 1]
    cuts = [spoken[0] + FRAME_STEP * edge for edge in edges[1:-1]]
    spans = zip(pairwise([0, *cuts, len(phrase.voicing.power)]), pairwise(edges), strict=True)
    return np.array([(start, end, (end - start) / FRAME_RATE, embedding(*own)) for (start, end), own in spans], PIECE)


def _dips(decibels: FloatArray) -> list[int]:
    """Return the deepest dips that lie `SHORTEST` from each other and from the ends."""
    levels, dips = uniform_filter1d(decibels, SMOOTHING), []
    levels[:SHORTEST] = levels[-SHORTEST:] = np.inf
    while levels[dip := int(levels.argmin())] < np.inf:
        dips.append(dip)
        levels[dip - SHORTEST + 1 : dip + SHORTEST] = np.inf
    return sorted(dips)
