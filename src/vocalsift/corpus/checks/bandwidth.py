"""The rate and the band at which a corpus is analysed, so that the bandwidth of its sources is no cue."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from vocalsift.audio.bands import Spectra
from vocalsift.audio.signals import NARROW_RATE, WIDE_RATE, analysis_rate
from vocalsift.base.arrays import BoolArray
from vocalsift.base.errors import counted
from vocalsift.corpus.checks.confounds import MOST_ODD, association, classes_of
from vocalsift.corpus.checks.scanning import sounds_of
from vocalsift.corpus.listing import Listing, titles
from vocalsift.corpus.problems import examples

# The share of the band below a filter's cliff that the filter leaves as it was.
INTACT = 0.9
# A band of this many Hz or more lacks only what a resampler to 16 kHz takes away.
ROLL_OFF = 6700
# A few files of another bandwidth leave the others unfiltered, unless they are associated with the target. That takes
# this difference between their shares of one class and of the rest, at this level of significance.
ODD_GAP, ODD_CHANCE = 0.05, 0.05


class Bandwidth(NamedTuple):
    rate: int
    band: int | None
    notes: list[str]


def common_bandwidth(listing: Listing, asked_rate: int | None) -> Bandwidth:
    """Return the widest rate and band that all the rows have intact, but for a few odd ones.

    Pooled corpora may differ in where their resamplers roll off, just as they differ in room and microphone. That is
    not filtered away, so a model trained on some of them is the same as if the others had never been read.
    """
    of_all = _without_odd_files(listing, asked_rate)
    corpora = listing["corpus"]
    if corpora.nunique() == 1 or of_all.band is None or of_all.band < ROLL_OFF:
        return of_all
    alone = [_without_odd_files(listing.keeping(corpora == name), asked_rate) for name in sorted(set(corpora))]
    return min(alone, key=lambda own: own.band or own.rate)


def _without_odd_files(listing: Listing, asked_rate: int | None) -> Bandwidth:
    """Set aside the files that limit the bandwidth, for as long as they are few and do not go with the target."""
    is_odd = np.zeros(len(listing.table), bool)
    while True:
        bandwidth, limiting = _of_all(listing.keeping(~is_odd), asked_rate)
        with_limiting = is_odd.copy()
        with_limiting[~is_odd] = limiting
        if not limiting.any() or with_limiting.all() or not _are_harmless(with_limiting, listing):
            break
        is_odd = with_limiting
    if is_odd.any():
        bandwidth.notes.append(
            f"The rate or bandwidth of {counted(is_odd.sum(), 'file')} differs, but does not go with the "
            f"{listing.target}, so the others keep theirs: {examples(titles(listing.table[is_odd]))}."
        )
    return bandwidth


def _are_harmless(is_odd: BoolArray, listing: Listing) -> bool:
    by_corpus = pd.Series(is_odd).groupby(listing["corpus"].to_numpy())
    if (by_corpus.sum() > np.maximum(1, MOST_ODD * by_corpus.size())).any():
        return False
    return is_odd.sum() == 1 or not association({"odd": is_odd}, classes_of(listing), ODD_GAP, ODD_CHANCE)


def _of_all(listing: Listing, asked_rate: int | None) -> tuple[Bandwidth, BoolArray]:
    """Return the bandwidth that every row has intact, and which rows limit it."""
    table, sounds = listing.table, sounds_of(listing)
    rates = sounds["rate"].to_numpy()
    rate = asked_rate or analysis_rate(rates.min())
    lowers_rate = (rates < WIDE_RATE) & (not asked_rate)
    if asked_rate:
        notes = [f"The audio is analysed at {rate} Hz, as set by corpus.rate."]
    elif rate < WIDE_RATE:
        cause = f"{table['file'].iloc[rates.argmin()]} has only {rates.min()} Hz"
        notes = [f"All audio is analysed at {rate} Hz, so that bandwidth cannot reveal the label: {cause}."]
    else:
        notes = [f"The audio is analysed at a sample rate of {rate} Hz."]

    if cliff := Spectra(sounds, rate).lowest_cliff():
        band = int(round(INTACT * cliff.hz, -2))
        cause = f"{titles(table)[cliff.narrowest]} has nothing above {cliff.hz} Hz"
        narrower = cliff.end_there | (np.arange(len(table)) == cliff.narrowest)
    elif 0 < (is_resampled := rates != rate).sum() < len(table):
        band = round(INTACT * rate / 2)
        cause = "only some files are resampled"
        narrower = is_resampled if is_resampled.mean() < 0.5 else ~is_resampled
    else:
        return Bandwidth(rate, None, notes), lowers_rate
    if not asked_rate and rate > NARROW_RATE >= 2 * band:
        rate = NARROW_RATE
        band = min(band, round(INTACT * rate / 2))
        notes = [f"The audio is analysed at {rate} Hz, which covers the band that all files share."]
    notes.append(f"Every file is low-pass filtered at {band} Hz, so that bandwidth cannot reveal the label: {cause}.")
    is_minority = 0 < lowers_rate.mean() <= 0.5
    return Bandwidth(rate, band, notes), lowers_rate if is_minority else narrower
