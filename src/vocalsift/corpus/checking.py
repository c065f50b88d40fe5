"""Every check that a corpus gets before any work: from a listing of recordings to a table of usable utterances."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from statistics import median

import pandas as pd

from vocalsift.audio.signals import NARROW_RATE, WIDE_RATE, analysis_rate
from vocalsift.base.errors import Refusal, counted, listing
from vocalsift.base.files import shown
from vocalsift.base.parallel import Workers
from vocalsift.corpus.readers.susas import ACTUAL_LABELS
from vocalsift.corpus.recordings import ACTUAL, MAIN, Listing, Recording
from vocalsift.corpus.scanning import Scanned, scan
from vocalsift.corpus.table import COLUMNS, Corpus
from vocalsift.settings.corpus import CorpusOptions

NEARLY_DETERMINES = 0.8
# A corpus counts as peak-normalised if its lowest peak is this share of its highest.
NORMALISED = 0.95
NAMED_PER_REASON = 20


def check_corpus(
    found: Listing, options: CorpusOptions, workers: Workers, memory: Path | None = None, *, for_training: bool = True
) -> Corpus:
    """Return the usable utterances and what is known of them, or refuse with every problem at once."""
    recordings = sorted(found.recordings, key=lambda one: (one.corpus, one.file, one.start or 0))
    sound, broken = scan(recordings, workers, memory)
    problems = [*found.problems, *(f"{recording.place}: {cause}" for recording, cause in broken)]
    skipped, notes = list(found.skipped), list(found.notes)
    by_samples: dict[str, Scanned] = {}
    for one in sound:
        if one.extent.emptiness:
            skipped.append((one.recording.title, one.extent.emptiness))
        elif (first := by_samples.setdefault(one.id, one)) is not one:
            skipped.append((one.recording.title, f"a duplicate: the same samples as {first.recording.title}"))
    kept = sorted(by_samples.values(), key=lambda one: _row_order(one.recording))
    main = [one for one in kept if one.recording.domain == MAIN]
    present = {one.recording.label for one in main} | {recording.label for recording, _ in broken}
    problems += _label_problems(found, present, for_training)
    lowest = min(kept, key=lambda one: one.extent.rate, default=None)
    if lowest and lowest.extent.rate < (options.rate or 0):
        problems.append(
            f"{lowest.recording.place}: its {lowest.extent.rate} Hz is below corpus.rate; "
            f"set that to {NARROW_RATE} or null"
        )
    if problems or lowest is None:
        heading = f"The corpus (read as {found.format}) has {counted(len(problems), 'problem')}:"
        raise Refusal(shown("\n".join([listing(heading, problems), *skipped_lines(skipped)])))
    rate = options.rate or analysis_rate(lowest.extent.rate)
    if rate < WIDE_RATE:
        notes.append(f"Analysed at {rate} Hz.")
    names = sorted({one.recording.corpus for one in main})
    table = _table(main, found)
    corpus = Corpus(
        table,
        name=_name(options.path, names),
        format=found.format,
        target=found.target,
        labels=[] if found.numeric else found.labels,
        neutral=options.neutral if options.neutral in found.labels else None,
        rate=rate,
        band=None,
        peaks={name: _peak([one for one in main if one.recording.corpus == name]) for name in names},
        synthetic=options.path is None and names == [""],
        raters=found.raters,
        skipped=skipped,
        warnings=[] if found.numeric else list(_warnings(table, found.target)),
        notes=notes,
    )
    actual = [one for one in kept if one.recording.domain == ACTUAL]
    if {one.recording.label for one in actual} >= set(ACTUAL_LABELS):
        corpus.actual_domain = replace(
            corpus, table=_table(actual, found), labels=list(ACTUAL_LABELS), skipped=[], warnings=[], notes=[]
        )
    return corpus


def _row_order(recording: Recording) -> tuple[str, str, str, str, float]:
    """Ordering by name and not by folder gives the same splits however the files are arranged."""
    return recording.corpus, recording.speaker, PurePath(recording.file).stem, recording.file, recording.start or 0


def _label_problems(found: Listing, present: set[str], for_training: bool) -> Iterator[str]:
    if not present:
        yield "there is no usable recording"
    elif for_training and len(present if found.numeric else found.labels) < 2:
        yield f"two or more labels are needed, but there is only {min(present)}"
    elif for_training:
        yield from (f"no usable recording is left of the label {name}" for name in found.labels if name not in present)


def _name(path: str | None, names: list[str]) -> str:
    if any(names):
        return " + ".join(names)
    return "the built-in synthetic corpus" if path is None else PurePath(path).name or path


def _peak(utterances: list[Scanned]) -> float | None:
    peaks = [one.extent.peak for one in utterances]
    return median(peaks) if min(peaks) > NORMALISED * max(peaks) else None


def _table(utterances: list[Scanned], found: Listing) -> pd.DataFrame:
    recordings = [one.recording for one in utterances]
    columns = {
        "file": [shown(one.file) for one in recordings],
        "start": pd.Series([one.start for one in recordings], dtype=float),
        "end": pd.Series([one.end for one in recordings], dtype=float),
        "corpus": [one.corpus for one in recordings],
        "speaker": [shown(one.speaker) for one in recordings],
        "text": [shown(one.text) for one in recordings],
        "take": [one.take for one in recordings],
        "id": [one.id for one in utterances],
        "origin": [one.id for one in utterances],
        "path": pd.Series([one.path for one in recordings], dtype=object),
        "signature": [one.signature for one in utterances],
        "seconds": [one.extent.seconds for one in utterances],
        "fingerprint": [one.fingerprint for one in utterances],
        found.target: [float(one.label) if found.numeric else shown(one.label) for one in recordings],
    }
    for name in dict.fromkeys(name for one in recordings for name in one.others if name != found.target):
        columns[f"{name} (own)" if name in COLUMNS else name] = [shown(one.others.get(name, "")) for one in recordings]
    return pd.DataFrame(columns)


def _warnings(table: pd.DataFrame, target: str) -> Iterator[str]:
    for noun in ("speaker", "text"):
        counts = pd.crosstab(table[noun], table[target])
        share = counts.max(axis=1).sum() / len(table)
        if len(counts) > 1 and share >= NEARLY_DETERMINES:
            yield (
                f"The {noun} nearly determines the label: each {noun}'s commonest label covers {share:.0%} of the "
                f"files. A system can score well here by recognising the {noun}."
            )


def skipped_lines(skipped: Sequence[tuple[str, str]]) -> Iterator[str]:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for file, reason in skipped:
        by_reason[reason.partition(":")[0]].append(file)
    for reason, files in by_reason.items():
        more = f" and {len(files) - NAMED_PER_REASON} more" if len(files) > NAMED_PER_REASON else ""
        yield f"Skipped {counted(len(files), 'file')} ({reason}): {', '.join(files[:NAMED_PER_REASON])}{more}"


def describe(corpus: Corpus) -> str:
    """Return what the terminal says of a corpus."""
    parts = [counted(len(corpus.table), "utterance"), f"{corpus.minutes:.1f} minutes"]
    parts += [counted(len(corpus.speakers), "speaker"), counted(len(corpus.texts), "text")]
    return "\n".join([
        f"Recognised {corpus.name} as {corpus.format}: {', '.join(parts)}.",
        f"Labels: {', '.join(corpus.labels)}.",
        *corpus.notes,
        *skipped_lines(corpus.skipped),
        *(f"Warning: {warning}" for warning in corpus.warnings),
    ])  # fmt: skip
