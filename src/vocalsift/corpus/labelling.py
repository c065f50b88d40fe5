"""Tidy the names that a reader found, and keep the labels that were asked for."""

from dataclasses import replace

from vocalsift.base.errors import counted
from vocalsift.corpus.readers import susas
from vocalsift.corpus.recordings import ACTUAL, MAIN, Listing, Recording
from vocalsift.settings.corpus import CorpusOptions
from vocalsift.settings.section import tidy_label, tidy_name


def settle_names(found: Listing, options: CorpusOptions) -> Listing:
    """Return `found` with its labels renamed, ordered and filtered, and its speakers and texts tidied."""
    recordings = []
    for recording in found.recordings:
        label = tidy_label(recording.label)
        tidy = (options.rename.get(label, label), tidy_name(recording.speaker), tidy_name(recording.text))
        if tidy != (recording.label, recording.speaker, recording.text):
            recording = replace(recording, label=tidy[0], speaker=tidy[1], text=tidy[2])
        recordings.append(recording)
    original = {tidy_label(recording.label) for recording in found.recordings}
    found.problems += _unknown("corpus.rename", list(options.rename), original)

    # The actual domain of SUSAS is the corpus only when nothing else is, or when its labels are asked for.
    defaults: tuple[str, ...] = susas.STYLES if found.format == "susas" else ()
    present = {domain: {r.label for r in recordings if r.domain == domain} for domain in (MAIN, ACTUAL)}
    wanted = set(options.labels or ())
    if present[ACTUAL] and (not present[MAIN] or (wanted <= present[ACTUAL] and not wanted <= present[MAIN])):
        recordings = [replace(r, domain=MAIN) for r in recordings if r.domain == ACTUAL]
        defaults, present[MAIN] = susas.ACTUAL_LABELS, present[ACTUAL]
    usual = [label for label in dict.fromkeys(options.rename.get(d, d) for d in defaults) if label in present[MAIN]]
    found.labels = options.labels or (usual if len(usual) > 1 else sorted(present[MAIN]))
    found.problems += _unknown("corpus.labels", found.labels, present[MAIN])
    if options.neutral not in (None, "neutral"):
        found.problems += _unknown("corpus.neutral", [options.neutral], set(found.labels))

    kept = {MAIN: found.labels, ACTUAL: susas.ACTUAL_LABELS}
    found.recordings = [r for r in recordings if r.label in kept[r.domain]]
    if others := [r.label for r in recordings if r.label not in kept[r.domain]]:
        found.notes.append(
            f"{counted(len(others), 'recording')} of other labels went unused: {', '.join(sorted(set(others)))}."
        )
    found.problems += _speaker_problems(found.recordings)
    if 0 < (textless := sum(not r.text for r in found.recordings)) < len(found.recordings):
        found.notes.append(f"Texts are not used, as {counted(textless, 'recording')} lack one.")
        found.recordings = [replace(r, text="") for r in found.recordings]
    # A text typed in two cases is one text, or it would stand on both sides of a text-independent split.
    spelling: dict[str, str] = {}
    for recording in sorted(found.recordings, key=lambda r: r.text):
        spelling.setdefault(recording.text.lower(), recording.text)
    found.recordings = [
        r if r.text == (text := spelling[r.text.lower()]) else replace(r, text=text) for r in found.recordings
    ]
    return found


def _unknown(key: str, names: list[str], known: set[str]) -> list[str]:
    return [
        f"{key}: there is no label {name!r}, only {', '.join(sorted(known))}" for name in names if name not in known
    ]


def _speaker_problems(recordings: list[Recording]) -> list[str]:
    speakers = sorted({recording.speaker for recording in recordings} - {""})
    problems = [
        f"{r.place}: the speaker is empty, though others have one" for r in recordings if speakers and not r.speaker
    ]
    first: dict[str, str] = {}
    for speaker in speakers:
        if (other := first.setdefault(speaker.lower(), speaker)) != speaker:
            problems.append(f"the speakers {other!r} and {speaker!r} differ only in case; spell one person one way")
    return problems
