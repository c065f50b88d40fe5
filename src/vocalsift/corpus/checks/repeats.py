"""Remove duplicates, and group the utterances that share audio so that no split separates them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from os.path import realpath

import numpy as np
import pandas as pd

from vocalsift.audio.bands import Spectra
from vocalsift.audio.copies.search import linked, overlaps
from vocalsift.audio.decoding.reader import LOSSLESS
from vocalsift.audio.signals import NARROW_RATE, SHORTEST_MS, WHOLE, WIDE_RATE, naming
from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.base.errors import counted
from vocalsift.corpus.checks.scanning import PART, SOUND, sounds_of
from vocalsift.corpus.listing import Listing, titles
from vocalsift.corpus.problems import Problem
from vocalsift.corpus.utterances import read_parts

TESTED = "(tested)"  # the column that marks the corpus's own test set, from which nothing may reach a fit
BEST = "(best)"  # and the one that holds the row of the take's best source
# Cliffs above this are those of any resampler, and say nothing of which source is the better.
FULL_BAND_HZ = 7000
# The share of a corpus that may be skipped because its copies disagree on the label.
MOST_DISPUTED = 0.01

Link = tuple[int, int]  # the positions of two rows that share audio


def drop_repeats(listing: Listing, find_copies: bool) -> None:
    """Keep the best copy of each recording. Rows that share audio get the same `origin`."""
    sounds = sounds_of(listing)
    table = listing.table.iloc[_best_first(sounds, listing[TESTED])]
    ids = sounds["id"][table.index].to_numpy(str)
    _, first, members = np.unique(ids, return_index=True, return_inverse=True)
    best = first[members]
    links = list(_overlapping_segments(table))
    if find_copies:
        links += _merge_copies(table, best)
    links += enumerate(best)

    # Drop the test row and keep the training row, so that the test set cannot change what is fitted.
    is_tested = table[TESTED].to_numpy(bool)
    origin = np.array(linked(len(table), [(one, other) for one, other in links if is_tested[one] == is_tested[other]]))
    # Test rows are sorted last, so a test row has the larger position in a pair.
    leaking = [origin[max(link)] for link in links if is_tested[link[0]] != is_tested[link[1]]]
    listing["origin"], listing[BEST] = pd.Series(ids[origin], table.index), pd.Series(table.index[best], table.index)
    _drop_disputed(listing)
    _drop_copies(listing)
    leaks = listing.table.index.isin(table.index[np.isin(origin, leaking)])
    listing.skip(leaks, "it is a test item that shares audio with the training set")
    if sizes := [size for size in listing["origin"].value_counts() if size > 1]:
        listing.note(
            f"{sum(sizes)} utterances share audio with another. They form {counted(len(sizes), 'group')} of up to "
            f"{max(sizes)}, and each group stays on one side of every split."
        )


def tie_recordings(listing: Listing) -> None:
    """If no speakers are named, a recording's segments are likely one person's, and share one `origin`."""
    if listing["speaker"].any() or listing["path"].nunique() in (1, len(listing.table)):
        return
    recordings, paths = listing["path"].factorize()
    links: list[Link] = []
    # The corpus's own split or folds are followed, even where they divide a recording.
    for groups in (listing["origin"], zip(recordings, listing[TESTED], listing["fold"], strict=True)):
        first: dict[object, int] = {}
        links += [(first.setdefault(group, position), position) for position, group in enumerate(groups)]
    listing["origin"] = listing["origin"].to_numpy()[linked(len(recordings), links)]
    is_parted = listing["origin"].groupby(recordings).nunique().max() > 1
    unless = ", except where the corpus's own split separates them" if is_parted else ""
    listing.note(f"No speakers are named, so each of the {counted(len(paths), 'recording')} is held out whole{unless}.")


def _best_first(sounds: pd.DataFrame, is_tested: pd.Series) -> IntArray:
    """Return the rows' positions with the test set last, and better sources before worse. Equals keep their order."""
    band = np.minimum(Spectra(sounds, WIDE_RATE).cliffs, sounds["rate"] // 2).clip(0, FULL_BAND_HZ)
    seconds = sounds["seconds"].map(lambda length: round(length, 1))
    # Among equals, a higher rate is one that was upsampled, and a lower peak has lost resolution.
    faults = [is_tested, sounds["codec"] != LOSSLESS, -band.round(-3), -seconds, sounds["rate"], -sounds["peak"]]
    return np.lexsort(np.array(faults[::-1], float))


def _merge_copies(table: pd.DataFrame, best: IntArray) -> Iterator[Link]:
    """Yield the pairs that share audio, and set each row of `best` to the position of its take's best source."""
    parts, sounds = table[PART].tolist(), table[SOUND].tolist()
    searched = sorted(set(best))

    def read(index: int) -> FloatArray:
        with naming(table["file"].iloc[searched[index]]):
            [turns] = read_parts([parts[searched[index]]], NARROW_RATE)
            return np.concatenate([turn.signal[:] for turn in turns])

    # One search links all copies of a take but need not pair each with the best, so the rest are searched again.
    while searched:
        copies, before = [], best.copy()
        for first, second, correlation, is_copy in overlaps([sounds[each].fingerprint for each in searched], read):
            yield searched[first], searched[second]
            if is_copy:
                copies.append((searched[second], -correlation, searched[first]))
        for worse, _, better in sorted(copies):
            # Segments of one file were listed on purpose, and each is an utterance.
            is_one_file = realpath(parts[worse].path) == realpath(parts[better].path)
            if best[worse] == worse and best[better] == better and not is_one_file:
                best[best == worse] = better
        left = {end for worse, _, better in copies for end in (worse, better) if best[end] == end}
        searched = [] if np.array_equal(best, before) else sorted(left)


def _overlapping_segments(table: pd.DataFrame) -> Iterator[Link]:
    """Yield the rows that share more than a frame of one channel of one file."""
    parts = table[PART].tolist()
    if all(part.spans == (WHOLE,) for part in parts):
        return
    real = cache(realpath)
    by_source: dict[object, list[tuple[float, float, int]]] = defaultdict(list)
    for position, (part, sound) in enumerate(zip(parts, table[SOUND], strict=True)):
        spans = [(start or 0, end or (start or 0) + sound.seconds, position) for start, end in part.spans]
        by_source[real(part.path), part.channel] += spans
    for segments in by_source.values():
        latest_end, latest = 0.0, 0
        for start, end, position in sorted(segments):
            if latest_end - start > SHORTEST_MS / 1000:
                yield latest, position
            if end > latest_end:
                latest_end, latest = end, position


def _drop_disputed(listing: Listing) -> None:
    """Leave out the recordings whose copies disagree on the target. A test row never removes a training row."""
    table = listing.table
    values = table[listing.target].astype(float if listing.numeric else object)
    is_disputed = values.groupby([table[BEST], table[TESTED]]).transform("nunique") > 1
    details = pd.Series("", table.index, dtype=object)
    for _, copies in table[is_disputed].groupby([BEST, TESTED]):
        named = copies.drop_duplicates(listing.target).sort_values(listing.target)
        details[copies.index] = " and ".join(map("{} is {}".format, titles(named), named[listing.target]))
    if (is_disputed.groupby(table["corpus"]).mean() > MOST_DISPUTED).any():
        cause = f"copies of one recording have different labels, in over {MOST_DISPUTED:.0%} of the corpus"
        remedy = "Correct the labels, or leave the wrong copies out with corpus.exclude."
        listing.problems += [Problem(cause, detail, remedy) for detail in details[is_disputed].unique()]
    listing.skip(is_disputed, "its copies have different labels", details)


def _drop_copies(listing: Listing) -> None:
    table = listing.table
    is_copy = (table[BEST] != table.index) & table[BEST].isin(table.index)
    sources = table.loc[np.where(is_copy, table[BEST], table.index)]
    is_same = [own.id == best.id for own, best in zip(table[SOUND], sources[SOUND], strict=True)]
    details = [
        f"the same {'samples' if same else 'take'} as {title}"
        for same, title in zip(is_same, titles(sources), strict=True)
    ]
    listing.skip(is_copy, ["a duplicate" if same else "a copy" for same in is_same], details)
