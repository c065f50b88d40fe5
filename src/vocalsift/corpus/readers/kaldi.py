"""A Kaldi data folder: `wav.scp`, optionally `segments`, and a column for each file such as `utt2spk` or `utt2emo`."""

import re
from pathlib import Path
from typing import NamedTuple

from vocalsift.base.errors import Refusal
from vocalsift.corpus.listing import PROBLEM, ROW, Listing
from vocalsift.corpus.locating import locate
from vocalsift.corpus.problems import Problem
from vocalsift.corpus.recordings import tidy_file
from vocalsift.corpus.request import Request
from vocalsift.corpus.tables.cells import read_lines
from vocalsift.corpus.tables.times import TimeColumn, Times

_BOOKKEEPING = ("utt2dur", "utt2num_frames", "utt2num_samples", "utt2uniq", "spk2utt")
# A recording, a start, an end (-1 is the recording's) and perhaps a channel, counted from 0.
_SEGMENT = re.compile(r"(?P<recording>\S+)\s+(?P<start>\S+)\s+(-1(\.0*)?|(?P<end>\S+))(\s+(?P<channel>\S+))?")
_TIMES = Times(start=TimeColumn("start"), end=TimeColumn("end"))


class Line(NamedTuple):
    place: str = ""
    rest: str = ""  # after its first word


def recognises(request: Request) -> bool:
    return request.path.name == "wav.scp" or (request.path / "wav.scp").is_file()


def read(request: Request) -> Listing:
    folder = request.folder
    if not (folder / "wav.scp").is_file():
        raise Refusal(f"The format kaldi needs a wav.scp, which {folder} lacks.")
    others = [path for glob in ("segments", "utt2*", "text", "spk2*") for path in sorted(folder.glob(glob))]
    # Backups, such as utt2spk.bak, are no columns.
    others = [path for path in others if path.name.isidentifier() and path.name not in _BOOKKEEPING and path.is_file()]
    paths = [folder / "wav.scp", *others]
    problems: list[Problem] = []
    files = {path.name: _lines(path, problems) for path in paths}
    recordings = files.pop("wav.scp")
    if "segments" in files:
        rows = {name: _segment(line, recordings) for name, line in files.pop("segments").items()}
    else:
        rows = {name: _whole(line) for name, line in recordings.items()}

    cells = {}
    if any(channels := [str(row.get("channel", "")) for row in rows.values()]):
        cells["channel"] = channels
    for file, lines in files.items():
        column = "speaker" if file == "utt2spk" else file.removeprefix("utt2").removeprefix("spk2")
        keys = cells.get("speaker", [""] * len(rows)) if file.startswith("spk2") else rows
        cells.setdefault(column, [lines.get(key, Line()).rest for key in keys])
        if file.startswith("utt2") and column != "speaker":
            cause = "the utterance has no audio"
            problems += [Problem(cause, f"{line.place}: {name}") for name, line in lines.items() if name not in rows]
    listing = Listing.of("kaldi", list(rows.values()), sources=list(map(str, paths)), problems=problems)
    # By Kaldi's convention, an utterance whose speaker is unknown is its own speaker.
    if rows and cells.get("speaker") == list(rows):
        cells["speaker"] = [""] * len(rows)
        listing.note("In utt2spk every utterance is its own speaker, so no speaker is known.")
    listing.add_cells(cells, request.chosen)
    # Recipes give paths from their own root, which is two levels above data/train.
    return locate(listing, request.audio or [folder, *folder.parents[:2], Path.cwd()])


def _whole(recording: Line) -> dict[str, object]:
    problem = None
    if recording.rest.endswith("|"):
        remedy = "Give the path of an audio file."
        problem = Problem("this is a shell command, which is never run", recording.place, remedy)
    return {"file": tidy_file(recording.rest), ROW: recording.place, PROBLEM: problem}


def _segment(line: Line, recordings: dict[str, Line]) -> dict[str, object]:
    segment = _SEGMENT.fullmatch(line.rest)
    if not segment or segment["recording"] not in recordings:
        cause = "the segment needs a recording in wav.scp, a start and an end"
        return {"file": "", ROW: line.place, PROBLEM: Problem(cause, line.place)}
    fields, whole = segment.groupdict(""), _whole(recordings[segment["recording"]])
    start, end, problem = _TIMES.stretch(fields, f"{line.place}: {whole['file']}")
    channel = int(fields["channel"]) + 1 if fields["channel"].isdecimal() else fields["channel"]
    return whole | {"start": start, "end": end, "channel": channel, ROW: line.place, PROBLEM: whole[PROBLEM] or problem}


def _lines(path: Path, problems: list[Problem]) -> dict[str, Line]:
    """Return the lines by their first word, adding to `problems` those that repeat one."""
    lines: dict[str, Line] = {}
    for at, text in read_lines(path).items():
        name, *rest = text.split(None, 1)
        place = f"{path.name}, {at}"
        if name in lines:
            problems.append(Problem("the name is listed twice", f"{place}: {name}"))
        lines[name] = Line(place, "".join(rest).strip())
    return lines
