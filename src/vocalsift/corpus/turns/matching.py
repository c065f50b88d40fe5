"""Which recording each turn is in, and where in it: for `corpus.turns` and `--segments` alike."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median_low

from vocalsift.audio.decoding.blocks import seconds_of
from vocalsift.base.errors import Refusal, counted
from vocalsift.corpus.matching import namesakes
from vocalsift.corpus.problems import examples
from vocalsift.corpus.recordings import printable
from vocalsift.corpus.tables.units import OVERRUN_SECONDS, checked_unit
from vocalsift.corpus.turns.reading import TurnFile, read_turn_file
from vocalsift.corpus.turns.turn import Turn

# What is left of a turn or a row after a cut is no speech if it is shorter than this. It may be a codec's padding.
SHORTEST_REST_SECONDS = 0.25
# A turn that passes the end by no more than this is cut without a note.
ROUNDING_SECONDS = 0.01

Recording = str | Path


class MatchedTurns:
    """A recording is missing from `turns` if no file has its turns, or if several have."""

    def __init__(self) -> None:
        self.turns: dict[Recording, list[Turn]] = {}  # in seconds, within the recording, in the order of time
        self.lengths: dict[Recording, float] = {}  # of the same recordings; infinite if not known
        self.contested: set[Recording] = set()  # those that several files or names fit
        self.notes: list[str] = []
        self.warnings: list[str] = []


def match_turns(files: Sequence[Recording], recordings: Iterable[Recording], tier: str | None = None) -> MatchedTurns:
    """Turns belong to the recording that their file is named after, to the only one, or to the one that they name."""
    paths = {recording: str(Path(recording).absolute()) for recording in recordings}
    candidates = list(dict.fromkeys(paths.values()))
    stems = {Path(file): str(Path(file).absolute().with_suffix("")) for file in files}
    named_after = namesakes(stems.values(), candidates, loose=True)
    only = candidates if len(files) == len(candidates) == 1 else []
    matched, found = MatchedTurns(), {}
    # Each set of turns with the file that holds it, under a path by which it is compared with the recordings.
    by_name = defaultdict(list)
    for file, stem in stems.items():
        own = named_after[stem] or only
        found[file] = read_turn_file(file, tier, Path(own[0]) if own else None)
        groups = defaultdict(list)
        for turn in found[file].turns:
            groups[turn.file].append(turn)
        if own and len(groups) < 2:
            by_name[stem if named_after[stem] else own[0]].append((file, found[file].turns))
            matched.warnings += _misnamed(file, filter(None, groups), own[0])
        elif groups.keys() == {""} and len(files) == 1:
            raise Refusal(
                f"{printable(str(file))} does not say which file each turn is in, so give one recording at a time, "
                "or name it after its recording."
            )
        else:
            for name, turns in groups.items():
                by_name[f"{file.absolute().parent}/{name}"].append((file, turns))
    if not any(file.turns for file in found.values()):
        notes = (note for file in found.values() for note in file.notes)
        raise Refusal(" ".join([f"{examples(printable(str(file)) for file in files)} holds no turns.", *notes]))

    shares: dict[Path, dict[Recording, list[Turn]]] = defaultdict(dict)
    names_of, closest = namesakes(candidates, by_name, loose=True), namesakes(by_name, candidates, loose=True)
    for recording, path in paths.items():
        if not any(path in closest[name] for name in names_of[path]):
            continue  # they are those of a namesake in another folder
        (file, turns), *rivals = (share for name in names_of[path] for share in by_name[name])
        if rivals:
            matched.contested.add(recording)
        else:
            shares[file][recording], matched.lengths[recording] = turns, seconds_of(path)
    for file in found:
        _add(matched, found[file], shares[file])
    return matched


def _misnamed(file: Path, names: Iterable[str], recording: str) -> list[str]:
    return [
        f"The turns in {printable(file.name)} name the recording {name}, but were used for "
        f"{printable(Path(recording).name)}. Check that they are the right ones."
        for name, fitting in namesakes(names, [recording], loose=True).items()
        if not fitting
    ]


def _add(matched: MatchedTurns, file: TurnFile, share: dict[Recording, list[Turn]]) -> None:
    """Add the turns of one file, in seconds, and cut at the end of each recording."""
    name = printable(file.path.name)
    reaches = [(max(turn.end for turn in own), matched.lengths[at]) for at, own in share.items() if own]
    per_second, notes = checked_unit(name, file.notation, reaches)
    matched.notes += file.notes + notes
    if not file.turns:
        matched.notes.append(f"{name} holds no turns.")
    for recording, own in share.items():
        turns = [turn._replace(start=turn.start / per_second, end=turn.end / per_second) for turn in own]
        length = matched.lengths[recording]
        end = f"the end of {printable(Path(recording).name)} at {length:.2f} s"
        if turns and median_low(turn.end for turn in turns) > length + OVERRUN_SECONDS:
            unit = " If its times are milliseconds, name the columns start_ms and end_ms."
            raise Refusal(
                f"Most turns in {name} go far past {end}. Are they those of another recording, or was it cut short?"
                + (unit if file.notation.milliseconds else "")
            )
        kept = [turn for turn in turns if turn.end <= length or turn.start < length - SHORTEST_REST_SECONDS]
        if n_cut := sum(turn.end > length + ROUNDING_SECONDS for turn in kept):
            matched.notes.append(f"Cut {counted(n_cut, 'turn')} of {name} at {end}.")
        if n_beyond := len(turns) - len(kept):
            matched.notes.append(f"Left out {counted(n_beyond, 'turn')} of {name} beyond {end}.")
        matched.turns[recording] = [turn._replace(end=min(turn.end, length)) for turn in kept]
