"""Find confounds: properties of the recordings that reveal the target, but are not part of how people speak."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from vocalsift.audio.bands import Spectra
from vocalsift.audio.signals import analysis_rate
from vocalsift.base.arrays import BoolArray
from vocalsift.base.errors import counted
from vocalsift.corpus.checks.scanning import sounds_of
from vocalsift.corpus.listing import Listing, titles
from vocalsift.corpus.problems import examples

NEARLY_DETERMINES = 0.8
# Files of another bandwidth are outliers if they are no more than this share of a corpus.
MOST_ODD = 0.1
# A gap of 20 points lets a system reach a UAR of 60% on two labels without using the speech.
SMALLEST_GAP = 0.2
SIGNIFICANCE = 0.01
# A complete separation counts from this many utterances on each side, although no test could show it yet.
FEWEST_SEPARATED = 3
# The rank correlation of the rows' lengths with the target from which it is warned of.
STRONG_CORRELATION = 0.6
# A row with a smaller share of clipped samples is named only if such rows go with the target.
AUDIBLY_CLIPPED = 0.001
MOST_CLIPPED_NAMED = 20


def encoding_confounds(listing: Listing) -> list[str]:
    """Return a sentence for each property of the files that is associated with the target in one corpus."""
    sounds = sounds_of(listing)
    properties = {
        "codec": sounds["codec"],
        "rate": sounds["rate"].map("at {} Hz".format),
        "number of channels": sounds["channels"].map(lambda count: "mono" if count == 1 else f"in {count} channels"),
    }
    found = []
    for noun, values in properties.items():
        kinds = {value: (values == value).to_numpy() for value in sorted(set(values))}
        if len(kinds) > 1 and (example := _confound(kinds, listing)):
            found.append(f"the {noun} gives the {listing.target} away: {example}")
    unclipped = listing.keeping(sounds["clipped"] == 0)  # clipping fills the band, and has a warning of its own
    return found or list(_bandwidth_confounds(unclipped, analysis_rate(sounds["rate"].min())))


def _bandwidth_confounds(listing: Listing, rate: int) -> Iterator[str]:
    """Bandwidth reveals an earlier codec even after conversion. A few narrow-band outliers must not hide that."""
    fewest = (1 - MOST_ODD) * len(listing.table)
    while len(listing.table) >= max(fewest, 1):
        spectra = Spectra(sounds_of(listing), rate)
        if not (cliff := spectra.lowest_cliff()):
            return
        is_clear = cliff.end_there | cliff.go_on
        ends = cliff.end_there[is_clear]
        kinds = {f"empty above {cliff.hz} Hz": ends, f"wider than {cliff.hz} Hz": ~ends}
        if example := _confound(kinds, listing.keeping(is_clear)):
            yield f"the bandwidth gives the {listing.target} away, as after another codec or resampler: {example}"
            return
        listing = listing.keeping(spectra.cliffs > cliff.hz)


def _confound(kinds: Mapping[str, BoolArray], listing: Listing) -> str | None:
    classes = classes_of(listing)
    return association(kinds, classes, SMALLEST_GAP, SIGNIFICANCE / (len(kinds) * len(classes)))


def classes_of(listing: Listing) -> dict[str, BoolArray]:
    """Return which utterances have each label, or lie in each low and high part of a numeric target."""
    if not listing.numeric:
        labels = listing[listing.target].to_numpy()
        return {f"labelled {label}": labels == label for label in sorted(set(labels))}
    numbers = listing[listing.target].to_numpy(float)
    cuts = np.unique(np.quantile(numbers, [0.1, 0.25, 0.5, 0.75, 0.9], method="lower"))
    low = {f"with {listing.target} up to {cut:g}": numbers <= cut for cut in cuts}
    return low | {f"with {listing.target} over {cut:g}": numbers > cut for cut in cuts[cuts < numbers.max()]}


def association(
    kinds: Mapping[str, BoolArray], classes: Mapping[str, BoolArray], smallest_gap: float, level: float
) -> str | None:
    """Describe the widest gap between a class and the rest in how often a kind occurs, if it is beyond chance."""
    found = []
    for kind, is_kind in kinds.items():
        for name, members in classes.items():
            if members.all():
                continue
            inside, outside = is_kind[members].mean(), is_kind[~members].mean()
            if inside - outside >= smallest_gap and _is_beyond_chance(is_kind, members, level):
                example = f"{inside:.0%} of the utterances {name} are {kind}, against {outside:.0%} of the others"
                # Describe the rarer kind of file, since those are the ones to fix.
                found.append((round(inside - outside, 2), -is_kind.sum(), example))
    return max(found)[-1] if found else None


def _is_beyond_chance(is_kind: BoolArray, members: BoolArray, level: float) -> bool:
    from scipy.stats import hypergeom

    if np.array_equal(is_kind, members) and min(members.sum(), (~members).sum()) >= FEWEST_SEPARATED:
        return True
    both = (is_kind & members).sum()
    return hypergeom.sf(both - 1, len(members), is_kind.sum(), members.sum()) < level


def clipping_warnings(listing: Listing) -> Iterator[str]:
    """Yield a warning that names the audibly clipped rows, and slightly clipped ones if they go with the target."""
    shares = sounds_of(listing)["clipped"].to_numpy()
    for is_clipped in (shares > 0, shares >= AUDIBLY_CLIPPED):
        if example := _confound({"clipped": is_clipped}, listing):
            break
    if not is_clipped.any():
        return
    worst_first = np.argsort(-shares, kind="stable")[: is_clipped.sum()]
    rows = examples(titles(listing.table.iloc[worst_first]), most=MOST_CLIPPED_NAMED)
    found = f"Clipping distorts {counted(is_clipped.sum(), 'row')} (up to {shares.max():.2%} of the samples): {rows}."
    if example:
        found += (
            f" It is confounded with the {listing.target}: {example}. Clipping makes a voice measure as harsher and "
            "more aroused, so a difference or a score may come from the recording level and not from the speaker."
        )
    yield found


def design_warnings(listing: Listing) -> Iterator[str]:
    """Yield a warning if the speaker, the text or the length nearly determines the target."""
    target = listing[listing.target]
    if target.nunique() < 2:
        return
    for noun in () if listing.numeric else ("speaker", "text"):
        share = target.groupby(listing[noun]).value_counts().groupby(level=0).max().sum() / len(target)
        if listing[noun].nunique() > 1 and share >= NEARLY_DETERMINES:
            yield (
                f"The {noun} nearly determines the label: each {noun}'s commonest label covers {share:.0%} of the "
                f"files. A system can score well here by recognising the {noun}."
            )
    if evidence := _length_with_target(sounds_of(listing)["seconds"], target, listing.numeric):
        yield (
            f"The length of the rows is confounded with the {listing.target} ({evidence}). A system may learn that, or "
            "whatever fills the longer rows, such as an interviewer. Use corpus.turns to keep only the speaker."
        )


def _length_with_target(seconds: pd.Series, target: pd.Series, numeric: bool) -> str | None:
    """Test the lengths by Spearman's correlation for a numeric target, or by the Kruskal-Wallis test for labels."""
    ranks = seconds.round(2).rank()
    if ranks.nunique() < 2:
        return None
    expected = target.astype(float).rank() if numeric else ranks.groupby(target).transform("mean")
    correlation = ranks.corr(expected) if expected.nunique() > 1 else 0
    if abs(correlation) < STRONG_CORRELATION:
        return None
    from scipy.special import chdtrc

    if chdtrc(1 if numeric else target.nunique() - 1, (len(ranks) - 1) * correlation**2) >= SIGNIFICANCE:
        return None
    if numeric:
        return f"rank correlation {correlation:.2f}"
    medians = seconds.groupby(target).median()
    return f"typically {medians.max():.1f} s for {medians.idxmax()}, and {medians.min():.1f} s for {medians.idxmin()}"
