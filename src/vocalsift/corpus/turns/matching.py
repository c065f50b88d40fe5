"""Which recording each turn is in, and where in it: for `corpus.turns` and `--segments` alike."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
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


@dataclass
class MatchedTurns:
    """A recording is missing from `turns` if no file has its turns, or if several have."""

    turns: dict[Recording, list[Turn]] = field(default_factory=dict)  # in seconds, within it, in the order of time
    lengths: dict[Recording, float] = field(default_factory=dict)  # of the same recordings; infinite if not known
    contested: set[Recording] = field(default_factory=set)  # those that several files or names fit
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def match_turns(files: Sequence[Recording], recordings: Iterable[Recording], tier: str | None = None) -> MatchedTurns:
    """Turns belong to the recording that their file is named after, to the only one, or to the one that they name."""
    by_path = defaultdict(list)
    for recording in dict.fromkeys(recordings):
        by_path[str(Path(recording).absolute())].append(recording)
    stems = [str(Path(file).absolute().with_suffix("")) for file in files]
    named_after = namesakes(stems, by_path, loose=True)
    only = list(by_path) if len(files) == len(by_path) == 1 else []
    matched, found = MatchedTurns(), []
    # Each set of turns with the position of its file, under a path by which it is compared with the recordings.
    by_name: dict[str, list[tuple[int, list[Turn]]]] = defaultdict(list)
    for number, (file, stem) in enumerate(zip(map(Path, files), stems, strict=True)):
        own = named_after[stem] or only
        found.append(read_turn_file(file, tier, Path(own[0]) if own else None))
        groups = defaultdict(list)
        for turn in found[-1].turns:
            groups[turn.file].append(turn)
        if own and len(groups) < 2:
            by_name[stem if named_after[stem] else own[0]].append((number, found[-1].turns))
            matched.warnings += _misnamed(file, filter(None, groups), own[0])
        elif groups.keys() == {""} and len(files) == 1:
            raise Refusal(
                f"{printable(str(file))} does not say which file each turn is in, so give one recording at a time, "
                "or name it after its recording."
            )
        else:
            for name, turns in groups.items():
                by_name[f"{file.absolute().parent}/{name}"].append((number, turns))
    if not any(file.turns for file in found):
        notes = (note for file in found for note in file.notes)
        raise Refusal(" ".join([f"{examples(printable(str(file)) for file in files)} holds no turns.", *notes]))

    shares: list[dict[Recording, list[Turn]]] = [{} for _ in found]
    closest = namesakes(by_name, by_path, loose=True)
    for path, names in namesakes(by_path, by_name, loose=True).items():
        if not any(path in closest[name] for name in names):
            continue  # they are those of a namesake in another folder
        fitting = [share for name in names for share in by_name[name]]
        if len(fitting) > 1:
            matched.contested.update(by_path[path])
        else:
            number, turns = fitting[0]
            for recording in by_path[path]:
                shares[number][recording] = turns
                matched.lengths[recording] = seconds_of(path)
    for turn_file, share in zip(found, shares, strict=True):
        _add(matched, turn_file, share)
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
    matched.notes += [*file.notes, *notes, *([] if file.turns else [f"{name} holds no turns."])]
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
