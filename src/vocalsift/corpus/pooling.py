"""Make one listing of several corpora, whose files, speakers and texts stay apart."""

from collections.abc import Mapping
from dataclasses import replace

from vocalsift.base.errors import Refusal, listing
from vocalsift.corpus.problems import Problem
from vocalsift.corpus.recordings import Listing


def shared_labels(labels: Mapping[str, set[str]]) -> list[str]:
    shared = sorted(set.intersection(*labels.values()))
    if len(shared) < 2:
        heading = "The corpora share fewer than two labels. Match their labels up with each one's `rename`:"
        raise Refusal(listing(heading, (f"{name}: {', '.join(sorted(own))}" for name, own in labels.items())))
    return shared


def pooled(parts: Mapping[str, Listing]) -> Listing:
    first = next(iter(parts.values()))
    formats = ", ".join(dict.fromkeys(parts[name].format for name in sorted(parts)))
    found = Listing(formats, target=first.target, numeric=first.numeric, labels=first.labels)
    columns = [column for part in parts.values() if part.recordings for column in part.recordings[0].others]
    blank = dict.fromkeys((column for column in columns if column != found.target), "")
    for name, part in parts.items():
        found.recordings += [
            replace(
                recording,
                corpus=name,
                file=f"{name}/{recording.file}",
                speaker=recording.speaker and f"{name}/{recording.speaker}",
                text=recording.text and f"{name}/{recording.text}",
                others={column: recording.others.get(column, "") for column in blank},
            )
            for recording in part.recordings
        ]
        if not part.recordings and not part.problems:
            remedy = "Match its labels up with its `rename`, or remove it from corpora."
            found.problems.append(Problem("none of its recordings is left", name, remedy))
        found.raters = list(dict.fromkeys(found.raters + part.raters))
        found.sources += part.sources
        found.skipped += [(f"{name}/{file}", reason) for file, reason in part.skipped]
        found.problems += [replace(problem, place=f"{name}: {problem.place}") for problem in part.problems]
        found.notes += [f"{name}: {note}" for note in part.notes]
    _keep_only_what_all_have(found)
    if found.numeric:
        _note_scales(found, parts)
    return found


def _keep_only_what_all_have(found: Listing) -> None:
    """A split by speakers or by texts needs one for every recording."""
    speakerless = dict.fromkeys(recording.corpus for recording in found.recordings if not recording.speaker)
    textless = dict.fromkeys(recording.corpus for recording in found.recordings if not recording.text)
    if speakerless and any(recording.speaker for recording in found.recordings):
        found.notes.append(
            f"No speakers are known in {' and '.join(speakerless)}, so all its recordings stay on one side of a split."
        )
        found.recordings = [r if r.speaker else replace(r, speaker=f"{r.corpus}/(all)") for r in found.recordings]
    if textless and any(recording.text for recording in found.recordings):
        found.notes.append(f"Texts are not used, as there are none in {' and '.join(textless)}.")
        found.recordings = [replace(recording, text="") for recording in found.recordings]


def _note_scales(found: Listing, parts: Mapping[str, Listing]) -> None:
    ratings = {name: [float(recording.label) for recording in part.recordings] for name, part in parts.items()}
    ranges = [f"{min(values):g} to {max(values):g} in {name}" for name, values in ratings.items() if values]
    found.notes.append(f"The {found.target} runs from {', '.join(ranges)}. The corpora must share one scale.")
