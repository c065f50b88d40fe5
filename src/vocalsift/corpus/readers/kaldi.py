"""A Kaldi data folder: `wav.scp`, a label file such as `utt2emo`, and optionally `utt2spk`, `segments` and `text`."""

from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.corpus.readers.rows import add_row, read_text
from vocalsift.corpus.recordings import Listing

LABEL_FILES = ("utt2emo", "utt2emotion", "utt2label", "utt2class", "utt2style")


def recognises(path: Path) -> bool:
    return path.name == "wav.scp" or (path / "wav.scp").is_file()


def read(path: Path) -> Listing:
    folder = path if path.is_dir() else path.parent
    label_files = [name for name in LABEL_FILES if (folder / name).is_file()]
    if len(label_files) != 1 or not recognises(folder):
        raise Refusal(f"{folder} needs wav.scp and exactly one of {', '.join(LABEL_FILES)}.")
    listing = Listing("kaldi")
    sources, segments, labels, speakers, texts = (
        _entries(folder / name, listing) for name in ("wav.scp", "segments", label_files[0], "utt2spk", "text")
    )
    # Recipes give paths from their own root, which is two levels above data/train.
    first = next(iter(sources.values()), ("", ""))[1]
    root = next((above for above in [folder, *folder.parents[:2]] if (above / first[:200]).is_file()), folder)
    utterances = segments or {key: (row, key) for key, (row, _) in sources.items()}
    for utterance, (row, description) in utterances.items():
        recording, *times = description.split() or [""]
        source_row, source = sources.get(recording, ("", ""))
        if not source or len(times) != (2 if segments else 0):
            listing.problems.append(
                f"{row}: {utterance} needs a recording in wav.scp{', a start and an end' if segments else ''}"
            )
        elif source.endswith("|"):
            listing.problems.append(
                f"{source_row}: this is a shell command, which is never run; give the path of an audio file"
            )
        else:
            cells = dict(
                zip(("start", "end"), (time if time != "-1" else "" for time in times), strict=False),
                file=source,
            )
            for column, entries in {"label": labels, "speaker": speakers, "text": texts}.items():
                cells[column] = entries.get(utterance, ("", ""))[1]
            add_row(listing, root, row, cells)
    listing.problems = list(dict.fromkeys(listing.problems))
    listing.problems += [
        f"{row}: {key} has a label but no audio" for key, (row, _) in labels.items() if key not in utterances
    ]
    # By Kaldi's convention, an utterance whose speaker is unknown is its own speaker.
    if speakers and all(key == speaker for key, (_, speaker) in speakers.items()):
        listing.problems.append(
            "utt2spk: every utterance is its own speaker; give the real speakers, or remove the file"
        )
    return listing


def _entries(path: Path, listing: Listing) -> dict[str, tuple[str, str]]:
    """Return, for the first word of each line, where it stands and the rest of the line."""
    entries: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(read_text(path).split("\n") if path.is_file() else [], 1):
        if words := line.split(None, 1):
            row = f"{path.name}, line {number}"
            if words[0] in entries:
                listing.problems.append(f"{row}: {words[0]} is listed twice")
            entries[words[0]] = (row, "".join(words[1:]).strip())
    return entries
