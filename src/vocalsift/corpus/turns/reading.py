"""The turns of a conversation, from a table, an annotation file, a diariser or a speech recogniser."""

import math
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from vocalsift.base.errors import Refusal, counted
from vocalsift.corpus.problems import Problem, examples, refusal
from vocalsift.corpus.recordings import tidy_file
from vocalsift.corpus.tables.cells import read_sheet
from vocalsift.corpus.tables.columns import find_column, key, role_of
from vocalsift.corpus.tables.units import Notation
from vocalsift.corpus.turns.roles import is_participant
from vocalsift.corpus.turns.tiers import is_annotation, matching_tiers, read_tiers
from vocalsift.corpus.turns.transcripts import READERS, Placed
from vocalsift.corpus.turns.turn import Tier, Turn
from vocalsift.corpus.vocabulary import channel_of
from vocalsift.settings.section import tidy_name


class TurnFile(NamedTuple):
    """The turns as the file gives them. `matching.match_turns` settles their unit, and fits them to a recording."""

    path: Path
    turns: list[Turn]  # by file, and in the order of time
    notes: list[str]
    notation: Notation = Notation()


def read_turn_file(path: Path, tier: str | None = None, recording: Path | None = None) -> TurnFile:
    """`tier` names a tier or a sheet, and a * in it stands for several. ELAN's times are given as in `recording`."""
    path = Path(path)
    if is_annotation(path):
        found = _from_tiers(path, read_tiers(path, recording), tier)
    else:
        found = _from_transcript(path) or _from_table(path, tier)
    found.turns.sort(key=lambda turn: (turn.file, turn.start, turn.end))
    return found


def _from_transcript(path: Path) -> TurnFile | None:
    suffix = path.suffix.lower()
    if suffix not in READERS or (turns := READERS[suffix](path)) is None:
        return None
    return _usable(path, turns, [], Notation(milliseconds=suffix == ".tsv", minutes=suffix == ".tsv"))


def _from_table(path: Path, name: str | None) -> TurnFile:
    sheet = read_sheet(path, name)
    cells = sheet.sound_cells()
    if "start" not in sheet.times:
        raise Refusal(f"{path} needs the columns start and end, in seconds. It has: {', '.join(cells)}.")
    speaker, text, file = sheet.column("speaker"), sheet.column("label") or sheet.column("text"), sheet.column("file")
    channel = find_column("channel", cells)
    times = [column.name for column in sheet.times.values()]
    others = [column for column in cells if column not in (*times, file, channel)]
    turns: Placed = {}
    problems = []
    for number, row in cells.to_dict("index").items():
        place = f"row {number}"
        start, end, problem = sheet.times.stretch(row, place, lenient=True)
        channel_typed = row.get(channel, "").strip()
        channel_number = int(channel_of(channel_typed) or 0)
        if start is None or end is None:
            problems.append(problem or Problem("the turn lacks its start or end", place))
        elif channel_typed and not channel_number:
            problems.append(Problem("the channel is not a number from 1", f"{place} ({channel_typed!r})"))
        else:
            turns[place] = Turn(
                start,
                end,
                speaker=tidy_name(row.get(speaker, "")),
                text=tidy_name(row.get(text, "")),
                file=tidy_file(row.get(file, "")),
                channel=channel_number or None,
                columns={column: row[column] for column in others},
            )
    if problems:
        raise refusal(f"{path} cannot be used:", problems)
    return _usable(path, turns, sheet.notes, sheet.times.notation(cells))


def _usable(path: Path, turns: Placed, notes: list[str], notation: Notation) -> TurnFile:
    """Programs now and then write a turn that runs backwards or starts just before 0. The other turns are kept."""
    timed = {place: turn for place, turn in turns.items() if turn and math.isfinite(turn.end - turn.start)}
    if turns and not timed:
        raise Refusal(f"{path} cannot be used, as the times of its turns cannot be read: {examples(turns)}.")
    kept = {place: turn for place, turn in timed.items() if turn.end > max(turn.start, 0)}
    for cause, places in {
        "whose times cannot be read": [place for place in turns if place not in timed],
        "whose end is not after the start": [place for place in timed if place not in kept],
    }.items():
        if places:
            notes.append(f"Left out {counted(len(places), 'turn')} of {path.name} {cause}: {examples(places)}.")
    if early := [place for place, turn in kept.items() if turn.start < 0]:
        notes.append(f"A negative start in {path.name} was taken as 0: {examples(early)}.")
    return TurnFile(path, [turn._replace(start=max(turn.start, 0.0)) for turn in kept.values()], notes, notation)


def _from_tiers(path: Path, tiers: list[Tier], pattern: str | None) -> TurnFile:
    """The labels of a single tier name its turns. Of several tiers, each is a speaker."""
    tiers = [tier for tier in tiers if tier.intervals]
    chosen = _default_tiers(path, tiers) if pattern is None else matching_tiers(str(path), tiers, pattern)
    if len(chosen) == 1 and pattern in (None, chosen[0].name):
        (tier,) = chosen
        holds_names = role_of(tier.name) == "speaker" and len({interval.text for interval in tier.intervals}) > 1
        owner = tier.participant or ("" if holds_names else tier.name)
        turns = [Turn(*interval, owner=owner) for interval in dict.fromkeys(tier.intervals)]
    else:
        spans = ((start, end, _speaker_of(tier, pattern)) for tier in chosen for start, end, _ in tier.intervals)
        turns = [Turn(*span) for span in dict.fromkeys(spans)]
    points = sum(tier.points for tier in chosen)
    notes = [f"Left out {counted(points, 'label')} of {path.name} without a length."] if points else []
    return TurnFile(path, turns, notes)


def _default_tiers(path: Path, tiers: list[Tier]) -> list[Tier]:
    of_speakers = [tier for tier in tiers if role_of(tier.name) == "speaker" and not tier.participant]
    # A tier named `participant` may hold the speakers' names, or stand beside another person's.
    if len(of_speakers) == 1 and (
        not is_participant(of_speakers[0].name) or all(_is_layer_of(tier, of_speakers[0]) for tier in tiers)
    ):
        return of_speakers
    tiers = [tier for tier in tiers if key(tier.name) in ("turn", "turns")] or tiers
    if any(_is_layer_of(one, other) for one, other in permutations(tiers, 2)):
        raise Refusal(
            f"It is not clear which tiers of {path} hold the turns: {', '.join(repr(tier.name) for tier in tiers)}. "
            "Choose with --tier. A * in the name stands for several, one for each speaker, as in '* - words'."
        )
    return tiers


def _is_layer_of(tier: Tier, other: Tier) -> bool:
    """Whether the two divide the same speech in different ways, as words and phones do, and are not two people's."""
    if tier.participant and other.participant:
        spans, other_spans = ({interval[:2] for interval in each.intervals} for each in (tier, other))
        return tier.participant == other.participant and not (spans <= other_spans or other_spans <= spans)
    starts = {interval.start for interval in other.intervals}
    n_aligned = sum(interval.start in starts for interval in tier.intervals)
    is_named_for_content = role_of(tier.name.removesuffix("s")) in ("text", "label")
    return is_named_for_content or 2 * n_aligned > len(tier.intervals)


def _speaker_of(tier: Tier, pattern: str | None) -> str:
    """Under the pattern `* - words`, the tier `Ann - words` is Ann's."""
    _, star, ending = (pattern or "").rpartition("*")
    is_own_word = bool(star) and not ending[:1].isalnum()
    return tier.participant or (tier.name.removesuffix(ending) if is_own_word else tier.name)
