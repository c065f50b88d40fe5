"""Every check that a corpus gets before any work: from a listing to a table of usable utterances."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

import pandas as pd

from vocalsift.audio.signals import NARROW_RATE
from vocalsift.base.errors import Refusal, counted
from vocalsift.base.files import shown
from vocalsift.base.parallel import Workers
from vocalsift.corpus.checks.bandwidth import common_bandwidth
from vocalsift.corpus.checks.confounds import clipping_warnings, design_warnings, encoding_confounds
from vocalsift.corpus.checks.repeats import TESTED, drop_repeats, tie_recordings
from vocalsift.corpus.checks.scanning import scan, sounds_of
from vocalsift.corpus.listing import BLANK, Listing, places
from vocalsift.corpus.problems import Problem, examples, refusal
from vocalsift.corpus.table import COLUMNS, Corpus
from vocalsift.corpus.vocabulary import REFERENCES
from vocalsift.settings.corpus import CorpusOptions

# A corpus counts as peak-normalised if its lowest peak is this share of its highest.
NORMALISED = 0.95
NAMED_PER_REASON = 20


def check_corpus(
    listed: Listing, options: CorpusOptions, workers: Workers, memory: Path | None = None, *, for_training: bool = True
) -> Corpus:
    """Return the usable utterances and what is known of them, or refuse with every problem at once.

    `memory` is a file that keeps what was learnt of unchanged recordings. A corpus that is only scored, and so not
    `for_training`, may have one label, and its confounds are only warnings.
    """
    listing = listed.keeping([True] * len(listed.table))  # a copy, which the checks change
    listing.table = listing.table.sort_values(["corpus", "file", "start"], na_position="first")
    listing[TESTED] = _is_tested(listing["split"]) & for_training
    scan(listing, workers, memory)
    unreadable = listed.table.index.difference(listing.table.index)
    emptiness = sounds_of(listing)["emptiness"]
    listing.skip(emptiness.notna(), emptiness)
    confounds = []
    if not listing.table.empty:
        drop_repeats(listing, options.find_copies)
        tie_recordings(listing)
    if not listing.table.empty:
        listing.table = _in_final_order(listing.table)
        confounds = [(name, found) for name, own in _corpora(listing) for found in encoding_confounds(own)]
        listing.warnings += [*clipping_warnings(listing), *design_warnings(listing)]
    left = listed.table.loc[listing.table.index.union(unreadable)]
    listing.problems += [*_lacking(listed, left, for_training), *_below_rate(listing, options.rate)]
    if for_training and not options.allow_confounds:
        remedy = "Store all recordings alike, from their originals, or set corpus.allow_confounds to true."
        listing.problems += [Problem(confound, name, remedy) for name, confound in confounds]
    if listing.problems:
        heading = f"The corpus (read as {listing.format}) cannot be used:"
        findings = _findings(listing.skipped, listing.warnings)
        raise Refusal(shown("\n".join([str(refusal(heading, listing.problems)), *findings])))

    allowed = [f"In {name or 'this corpus'}, {confound}. Scores may be too high." for name, confound in confounds]
    listing.warnings = allowed + listing.warnings
    corpus = _corpus(listing, listed.table.columns, options)
    if listed.companion:
        beside = memory and memory.with_suffix(".companion")
        companion = check_corpus(listed.companion, options, workers, beside, for_training=for_training)
        corpus.skips += companion.skips
        corpus.companion = replace(companion, skips=[], notes=[])
    return corpus


def _is_tested(split: pd.Series) -> pd.Series:
    """Mark the corpus's own test set, which is its dev set if it has no other."""
    names = set(split)
    return (split == ("test" if "test" in names else "dev")) & ("train" in names)


def _in_final_order(table: pd.DataFrame) -> pd.DataFrame:
    """Ordering by name and not by folder gives the same splits however the files are arranged."""
    keys = table.assign(start=table["start"].fillna(0), stem=[PurePath(file).stem for file in table["file"]])
    return table.loc[keys.sort_values(["corpus", "speaker", "stem", "file", "start"]).index]


def _corpora(listing: Listing) -> Iterator[tuple[str, Listing]]:
    for name in listing["corpus"].unique():
        yield name, listing.keeping(listing["corpus"] == name)


def _lacking(listed: Listing, left: pd.DataFrame, for_training: bool) -> Iterator[Problem]:
    """Yield the labels and corpora of which too little is `left`, which includes files that are only unreadable."""
    if left.empty:
        if not listed.problems:
            yield Problem("there is no usable recording")
        return
    for name in sorted(set(listed["corpus"]) - set(left["corpus"])):
        yield Problem("every recording of this corpus is skipped", name, "Remove it from corpora.")
    if not for_training:
        return
    present = set(left[listed.target])
    if listed.numeric:
        if len(set(map(float, present))) < 2:
            yield Problem(f"every recording has the same {listed.target}, so there is nothing to learn")
    elif len(listed.labels) < 2:
        yield Problem(f"two or more labels are needed, but there is only {min(present)}")
    else:
        for label in sorted(listed.present - present):
            yield Problem("no usable recording is left of this label", label, "Leave it out with corpus.labels.")


def _below_rate(listing: Listing, asked_rate: int | None) -> Iterator[Problem]:
    rates = sounds_of(listing)["rate"]
    is_below = rates < (asked_rate or 0)
    for place, rate in zip(places(listing.table[is_below]), rates[is_below], strict=True):
        yield Problem("its rate is below corpus.rate", f"{place} ({rate} Hz)", f"Set that to {NARROW_RATE} or null.")


def _corpus(listing: Listing, columns: pd.Index, options: CorpusOptions) -> Corpus:
    """Whatever a fit depends on is taken from the rows outside the corpus's own test set."""
    bandwidth = common_bandwidth(_untested(listing), options.rate)
    listing.note(*bandwidth.notes)
    peaks = {name: _common_peak(_untested(own)) for name, own in _corpora(listing)}
    if all(peaks.values()):
        listing.note(
            "Every file is peak-normalised, so loudness is lost. A trained model normalises its input likewise."
        )
    elif normalised := list(filter(peaks.get, peaks)):
        listing.note(f"Every file of {', '.join(normalised)} is peak-normalised, so its loudness is lost.")
    names = list(filter(None, peaks))  # a corpus on its own has none
    if listing[TESTED].any():
        listing.note("The sample rate, bandwidth and level were chosen without the test set.")
    neutral = options.neutral if options.neutral in listing.labels else None
    if not neutral and options.neutral and (references := [name for name in REFERENCES if name in listing.labels]):
        neutral = references[0]
        listing.note(f"{neutral} is taken as the reference for the others. corpus.neutral chooses another.")
    ordered = listing.labels if options.labels else [*listing.spellings, *listing.labels]
    return Corpus(
        _table(listing, columns),
        name=shown(options.name or " + ".join(names) or _name(options.path)),
        format=listing.format,
        target=listing.target,
        labels=listing.labels,
        neutral=neutral,
        rate=bandwidth.rate,
        band=bandwidth.band,
        peaks=peaks,
        synthetic=options.path is None and not names,
        formats=listing.formats,
        spellings={label: listing.spellings.get(label, label) for label in ordered if label in listing.labels},
        raters=listing.raters,
        other_labels=listing.other_labels,
        skips=[(shown(file), shown(reason), shown(detail)) for file, reason, detail, _ in listing.skipped],
        warnings=list(map(shown, listing.warnings)),
        notes=list(map(shown, listing.notes)),
    )


def _untested(listing: Listing) -> Listing:
    is_tested = listing[TESTED].astype(bool)
    return listing if is_tested.all() else listing.keeping(~is_tested)


def _common_peak(listing: Listing) -> float | None:
    peaks = sounds_of(listing)["peak"]
    return float(peaks.median()) if peaks.min() > NORMALISED * peaks.max() else None


def _name(path: str | None) -> str:
    if path is None:
        return "the built-in synthetic corpus"
    place = Path(os.path.normpath(Path(path).expanduser().absolute()))
    return (place.parent if place.is_file() else place).name or path


def _table(listing: Listing, listed: pd.Index) -> pd.DataFrame:
    """Return the columns that every corpus has, the target, and the rest of those that were `listed`."""
    sounds = sounds_of(listing)[["id", "signature", "seconds", "fingerprint"]]
    names = dict.fromkeys([*COLUMNS, listing.target, *(column for column in listed if column not in BLANK)])
    rows = listing.table.join(sounds)[list(names)].reset_index(drop=True)
    # Paths stay Python's strings, as they need not be UTF-8.
    table = rows.drop(columns="path").infer_objects().join(rows["path"])[list(names)]
    return table.astype({listing.target: float}) if listing.numeric else table


def _findings(skips: Sequence[tuple[str, ...]], warnings: list[str]) -> Iterator[str]:
    by_reason = defaultdict(list)
    for file, reason, *_ in skips:
        by_reason[reason].append(file)
    for reason, files in by_reason.items():
        yield f"Skipped {counted(len(files), 'file')} ({reason}): {examples(files, most=NAMED_PER_REASON)}"
    yield from (f"Warning: {warning}" for warning in warnings)


def describe(corpus: Corpus) -> str:
    """Return what the terminal says of a corpus."""
    sizes = [
        counted(len(corpus.table), "utterance"),
        f"{corpus.minutes:.1f} minutes",
        counted(len(corpus.speakers), "speaker"),
        counted(len(corpus.texts), "text"),
    ]
    values = corpus.table[corpus.target]
    if corpus.labels:
        target = f"Labels: {', '.join(corpus.labels)}."
    else:
        target = f"Target: {corpus.target}, a number from {values.min():g} to {values.max():g}."
    return "\n".join([
        f"Recognised {corpus.name} as {corpus.format}: {', '.join(sizes)}.",
        target,
        *corpus.notes,
        *_findings(corpus.skips, corpus.warnings),
    ])  # fmt: skip
