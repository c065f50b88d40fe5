"""Every check that a corpus gets before any work, from `vocalsift check` and from the workflow alike."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any

from vocalsift.audio.signals import NARROW_RATE, WIDE_RATE, analysis_rate
from vocalsift.base.errors import Refusal, counted, listing
from vocalsift.base.files import digest
from vocalsift.base.parallel import Workers
from vocalsift.corpus.manifest import Utterance
from vocalsift.corpus.readers.susas import ACTUAL_LABELS
from vocalsift.corpus.recordings import ACTUAL, MAIN, Listing, Recording
from vocalsift.corpus.scanning import scan
from vocalsift.evaluation.folds import Design, find_support
from vocalsift.evaluation.protocols import UNSEEN_SPEAKERS, Support
from vocalsift.evaluation.summary import CorpusSummary
from vocalsift.settings import Folds
from vocalsift.settings.corpus import CorpusOptions

NEARLY_DETERMINES = 0.8
# A corpus counts as peak-normalised if its lowest peak is this share of its highest.
NORMALISED = 0.95
NAMED_PER_REASON = 20


def inspect(
    found: Listing, options: CorpusOptions, sizes: Folds, protocol: str, workers: Workers, remembered: dict[str, Any]
) -> tuple[list[Utterance], CorpusSummary]:
    """Return the usable utterances and what is known of them, or refuse with every problem at once."""
    utterances, broken = scan(found, workers, remembered)
    # The design is judged as it will be once the broken files are mended.
    labels, support = _domains(found, [*utterances, *broken], sizes)
    if MAIN in support:
        try:
            support[MAIN].split(protocol, frames=False)
        except Refusal as refusal:
            found.problems.append(str(refusal))
    lowest = min(utterances, key=lambda utterance: utterance.rate, default=None)
    if lowest and lowest.rate < (options.rate or 0):
        found.problems.append(
            f"{lowest.place}: its {lowest.rate} Hz is below corpus.rate; set that to {NARROW_RATE} or null"
        )
    if found.problems or lowest is None:
        heading = f"The corpus (read as {found.format}) has {counted(len(found.problems), 'problem')}:"
        raise Refusal("\n".join([listing(heading, found.problems), *skipped_lines(found.skipped)]))

    utterances = [utterance for utterance in utterances if utterance.domain in labels]
    main = [utterance for utterance in utterances if utterance.domain == MAIN]
    rate = options.rate or analysis_rate(lowest.rate)
    if options.rate:
        found.notes.append(f"Analysed at {rate} Hz, as corpus.rate asks.")
    elif rate < WIDE_RATE:
        found.notes.append(
            f"Analysed at {rate} Hz, so that bandwidth is no cue: {lowest.file} has only {lowest.rate} Hz."
        )
    else:
        found.notes.append(f"Analysed at {rate} Hz, as no file has less.")
    peaks = [utterance.peak for utterance in main]
    peak = median(peaks) if min(peaks) > NORMALISED * max(peaks) else None
    if peak:
        found.notes.append(
            "Every file is peak-normalised, so loudness is lost. A trained model normalises its input likewise."
        )
    return utterances, CorpusSummary(
        path=options.path,
        format=found.format,
        digest=digest(
            labels,
            found.format == "susas",
            [(u.digest, u.label, u.speaker, u.text, u.take, u.domain) for u in utterances],
        ),
        files_digest=digest([(u.file, u.start, u.end) for u in utterances]),
        rate=rate,
        peak=peak,
        neutral=options.neutral if options.neutral in found.labels else None,
        n_utterances=len(main),
        n_speakers=len({u.speaker for u in main} - {""}),
        n_texts=len({u.text for u in main} - {""}),
        minutes=round(sum(u.seconds for u in main) / 60, 2),
        labels=labels,
        support=support,
        skipped=found.skipped,
        warnings=list(_warnings(main, support[MAIN])),
        notes=found.notes,
    )


def _domains(
    found: Listing, recordings: list[Recording], sizes: Folds
) -> tuple[dict[str, list[str]], dict[str, Support]]:
    labels, support = {}, {}
    for domain, names in {MAIN: found.labels, ACTUAL: list(ACTUAL_LABELS)}.items():
        own = [recording for recording in recordings if recording.domain == domain]
        absent = [name for name in names if name not in {recording.label for recording in own}]
        if len(names) > 1 and not absent:
            labels[domain], support[domain] = (
                names,
                find_support(Design.of(own, names, found.format == "susas"), sizes),
            )
        elif domain == MAIN and len(names) < 2:
            found.problems.append(
                f"two or more labels are needed, but there is {'only ' + names[0] if names else 'no usable recording'}"
            )
        elif domain == MAIN:
            listed = {recording.label for recording in found.recordings}
            found.problems += [f"no usable recording is left of the label {name}" for name in absent if name in listed]
    return labels, support


def _warnings(utterances: list[Utterance], support: Support) -> Iterator[str]:
    for noun in ("speaker", "text"):
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for utterance in utterances:
            counts[getattr(utterance, noun)][utterance.label] += 1
        share = sum(max(own.values()) for own in counts.values()) / len(utterances)
        if len(counts) > 1 and share >= NEARLY_DETERMINES:
            yield (
                f"The {noun} nearly determines the label: each {noun}'s commonest label covers {share:.0%} of the "
                f"files. A system can score well here by recognising the {noun}."
            )
    if not support.unseen_speakers:
        yield f"No result will show how a system does on new speakers: {support.obstacles[UNSEEN_SPEAKERS]}."


def skipped_lines(skipped: Sequence[tuple[str, str]]) -> Iterator[str]:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for file, reason in skipped:
        by_reason[reason.partition(":")[0]].append(file)
    for reason, files in by_reason.items():
        more = f" and {len(files) - NAMED_PER_REASON} more" if len(files) > NAMED_PER_REASON else ""
        yield f"Skipped {counted(len(files), 'file')} ({reason}): {', '.join(files[:NAMED_PER_REASON])}{more}"


def describe(summary: CorpusSummary) -> str:
    """Return what the terminal says of a corpus."""
    parts = [counted(summary.n_utterances, "utterance"), f"{summary.minutes:.1f} minutes"]
    parts += [counted(summary.n_speakers, "speaker"), counted(summary.n_texts, "text")]
    return "\n".join([
        f"Recognised {summary.name} as {summary.format}: {', '.join(parts)}.",
        f"Labels: {', '.join(summary.labels[MAIN])}.",
        *summary.notes,
        *skipped_lines(summary.skipped),
        *(f"Warning: {warning}" for warning in summary.warnings),
    ])  # fmt: skip
