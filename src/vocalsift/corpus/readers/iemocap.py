"""IEMOCAP: `dialog/EmoEvaluation/*.txt` labels and rates the cut turns in `sentences/wav`."""

import re

from vocalsift.corpus.listing import ROW, Listing
from vocalsift.corpus.problems import Problem
from vocalsift.corpus.recordings import name_of, stem_of
from vocalsift.corpus.request import Request
from vocalsift.corpus.tables.cells import read_lines
from vocalsift.corpus.vocabulary import SEXES, SYNONYMS

_EVALUATION = re.compile(r"(?:.*/)?dialog/EmoEvaluation/Ses\w+\.txt")
_TURN = re.compile(
    r"\[[^\]]*\]\s+(?P<turn>(?P<dialog>Ses(?P<session>\d\d)[FM]_(?P<kind>impro|script)\w*)_(?P<sex>[FM])\d+)\s+"
    r"(?P<label>[a-z]+)\s+\[(?P<valence>[^,]+),(?P<arousal>[^,]+),(?P<dominance>[^,\]]+)\]\s*"
)
# A listener's first answer. The lines C-F1 and C-M1 are the actors' own.
_ANSWER = re.compile(r"C-(?P<rater>E\d+):\s*(?P<label>[A-Za-z]+)")
_LABELS = SYNONYMS | {"xxx": "", "oth": "other"}


def evaluations(request: Request) -> list[str]:
    return list(filter(_EVALUATION.fullmatch, request.files)) if request.is_folder else []


def read(request: Request) -> Listing:
    if not (sources := evaluations(request)):
        raise request.lacking("Session1/dialog/EmoEvaluation")
    turns, rows, cells, problems = [], [], [], []
    for source in sources:
        latest: dict[str, str] = {}  # the cells of the turn that the listeners' answers belong to
        for at, line in read_lines(request.folder / source).items():
            place = f"{name_of(source)}, {at}"
            if answer := _ANSWER.match(line):
                latest[answer["rater"]] = _LABELS.get(answer["label"].lower(), answer["label"])
            elif turn := _TURN.fullmatch(line):
                turns.append(turn["turn"])
                rows.append(place)
                cells.append(latest := _cells(turn))
            elif line.startswith("["):
                latest = {}
                problems.append(Problem("the line lacks a turn, a label or its three ratings", place))
    files = {stem_of(file): file for file in request.media.all_recordings}
    listing = request.media.listing("iemocap", [files.get(turn, turn) for turn in turns])
    listing[ROW], listing.problems = rows, problems
    listing.sources = [f"{request.folder}/{source}" for source in sources]
    remedy = "Unpack it, or set corpus.where."
    listing.fault([turn not in files for turn in turns], "the turn has no audio in sentences/wav", remedy)
    listing.add_cells(cells, request.chosen)
    listing.raters = sorted(name for typed, name in listing.typed.items() if re.fullmatch(r"E\d+", typed))
    return listing


def _cells(turn: re.Match[str]) -> dict[str, str]:
    return {
        "label": _LABELS.get(turn["label"], turn["label"]),
        "speaker": f"Ses{turn['session']}{turn['sex']}",
        "gender": SEXES[turn["sex"].lower()],
        "session": turn["session"].lstrip("0"),
        "dialog": turn["dialog"],
        "acting": "improvised" if turn["kind"] == "impro" else "scripted",
        **{rating: turn[rating].strip() for rating in ("valence", "arousal", "dominance")},
    }
