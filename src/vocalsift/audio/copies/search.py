"""Find the recordings that share audio. Fingerprints find candidate pairs, which their samples must confirm."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vocalsift.audio.copies.agreement import SampleAgreement, agreement
from vocalsift.audio.copies.fingerprints import unpack
from vocalsift.audio.copies.proposals import proposals
from vocalsift.base.arrays import FloatArray

# Codecs leave a correlation of 0.9 or more, and a room about 0.7. A speaker's second take of a sentence has under 0.4,
# but that of one word can reach 0.95. So each threshold is a pair: for sounds longer than a word, and for shorter ones.
CONFIRMING = (0.5, 0.8)  # where the fingerprints are convincing too
PROOF = (0.9, 0.97)  # where they are not
WORD_SECONDS = 0.7
COPY = 0.8  # the correlation from which two recordings are duplicates, and do not merely share audio


class Overlap(NamedTuple):
    """Two recordings that share audio, by their positions. `first` is the smaller."""

    first: int
    second: int
    correlation: float
    is_copy: bool  # both are one take, and not just in part


def overlaps(fingerprints: Sequence[bytes], read: Callable[[int], FloatArray]) -> list[Overlap]:
    """Return pairs that share audio. Of many copies of one take, enough pairs are returned to link them all.

    `read` gives the samples at `NARROW_RATE` of the recording at a position. It is asked only for those proposed.
    """
    read = lru_cache(maxsize=4)(read)
    found = []
    for shorter, longer, delay_ms, is_convincing, is_whole in proposals(fingerprints):
        agreed = agreement(read(shorter), read(longer), delay_ms)
        is_confirmed = is_convincing and _reaches(agreed, CONFIRMING, most_diverging=1)
        if is_confirmed or _reaches(agreed, PROOF, most_diverging=0):
            is_copy = is_whole and agreed.correlation >= COPY and not agreed.n_diverging
            found.append(Overlap(min(shorter, longer), max(shorter, longer), agreed.correlation, is_copy))
    return found


def _reaches(agreed: SampleAgreement, correlations: tuple[float, float], most_diverging: int) -> bool:
    least = correlations[0] if agreed.seconds > WORD_SECONDS else correlations[1]
    return agreed.correlation >= least and agreed.n_diverging <= most_diverging


def matches(known: Sequence[bytes], new: Sequence[bytes]) -> list[int | None]:
    """For each of `new`, return the position of a fingerprint in `known` with which it shares audio, or None.

    The samples are not available to confirm a match, so the fingerprints must be equal or match convincingly.
    """
    distinct = list(dict.fromkeys([*known, *new]))
    sources = {fingerprint: position for position, fingerprint in enumerate(known) if len(unpack(fingerprint).bits)}
    matched = {}
    for proposal in proposals(distinct):
        one, other = (distinct[position] for position in sorted(proposal[:2]))
        if proposal.is_convincing and one in sources:
            matched[other] = sources[one]
    return [sources.get(fingerprint, matched.get(fingerprint)) for fingerprint in new]


def linked(count: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """For each of `count` items, return the first item to which a chain of `pairs` leads from it."""
    if not (links := [(one, other) for one, other in pairs if one != other]):
        return list(range(count))
    from scipy.sparse import coo_array, csgraph  # slow to import, and most corpora have no links

    _, groups = csgraph.connected_components(coo_array((np.ones(len(links)), np.transpose(links)), (count, count)))
    return np.unique(groups, return_index=True)[1][groups].tolist()
