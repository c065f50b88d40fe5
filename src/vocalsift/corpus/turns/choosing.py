"""Which of the names in a recording's turns is a row's speaker. How long somebody speaks never decides it."""

from collections import Counter
from collections.abc import Collection, Mapping

from vocalsift.base.errors import Refusal, counted
from vocalsift.corpus.matching import namesakes
from vocalsift.corpus.problems import Choice, Unsure, examples
from vocalsift.corpus.recordings import bare
from vocalsift.corpus.turns.roles import is_anonymous, is_interviewer, is_participant
from vocalsift.corpus.turns.turn import Turn
from vocalsift.corpus.vocabulary import normalised


def with_speakers(turns: list[Turn], known: Collection[str]) -> list[Turn]:
    """The labels of a single tier may be words, or be empty. Its turns are then those of whoever the tier is named for.

    `known` are the names in the corpus and its settings.
    """
    names = set(map(normalised, known)) - {""}

    def is_person(name: str) -> bool:
        return normalised(name) in names or is_participant(name) or is_interviewer(name)

    if turns and is_person(turns[0].owner) and not any(is_person(turn.speaker) for turn in turns):
        return [turn._replace(speaker=turn.owner) for turn in turns]
    return turns


def name_of(speaker: str, speakers: Collection[str], turns: list[Turn], heard: list[Turn]) -> str | None:
    """Return the name that `turns` use for one of the recording's `speakers`, or None if that is ambiguous.

    `heard` are the turns in that speaker's channel.
    """
    if not heard or ({normalised(turn.speaker) for turn in turns} - {""}) & set(map(normalised, speakers)):
        return speaker
    names = {turn.speaker for turn in heard}
    participants = list(filter(is_participant, names))
    if len(participants) == len(speakers) == 1:
        return participants[0]
    if len(names) == 1 and not is_interviewer(name := names.pop()):
        is_chosen_by_channel = len(heard) < len(turns)
        is_only_voice = name.lower().startswith(("speaker_", "spk")) and len(speakers) == 1  # that a diariser found
        if is_chosen_by_channel or is_only_voice:
            return name
    return None


def excluding(entries: list[str], turns: list[Turn], file: str) -> dict[str, str]:
    """Return the entries of `exclude_turns` that apply to a recording, each with the normalised name that it means.

    `p01/SPEAKER_00` applies to the recording p01 alone.
    """
    present = {normalised(turn.speaker) for turn in turns} - {""}
    found = {}
    for entry in entries:
        recording, _, name = entry.rpartition("/")
        if normalised(entry) in present:
            found[entry] = normalised(entry)
        elif normalised(name) in present and namesakes([recording], [file])[recording]:
            found[entry] = normalised(name)
    return found


def unclear(turns: Mapping[str, list[Turn]]) -> Refusal:
    """Return the refusal to choose a speaker among the `turns` of these files."""
    seconds: dict[str, Counter[str]] = {file: Counter() for file in turns}
    for file, own in turns.items():
        for turn in own:
            if turn.speaker:
                seconds[file][turn.speaker] += round(1000 * (turn.end - turn.start))
    if nameless := [file for file, names in seconds.items() if not names]:
        return Refusal(
            f"corpus.turns: the turns of {examples(nameless)} have no names, so they cannot tell one speaker from "
            "another. Name each turn's speaker, use a diariser, or remove corpus.turns."
        )
    shown = (
        f"{file} has {examples(f'{name} ({ms / 1000:.0f} s)' for name, ms in names.most_common())}"
        for file, names in seconds.items()
    )
    doubt = (
        f"corpus.turns does not use the corpus's names for the speakers: {examples(shown, '; ')}. "
        "Rename the turns, or say whose turns to cut out."
    )
    n_files = Counter(name for names in seconds.values() for name in names)
    if interviewers := sorted(filter(is_interviewer, n_files)):
        lines = [(interviewers, "keeps the rest of each row")]
    elif all(map(is_anonymous, n_files)) and (quieter := _all_but_the_longest(seconds)):
        lines = [(quieter, "those who speak less; listen to check that none is a participant")]
    else:
        recurring = [(name, count) for name, count in n_files.most_common() if count > 1] or n_files.most_common()
        lines = [([name], f"in {count} of {counted(len(turns), 'recording')}") for name, count in recurring]
    return Unsure(doubt, [Choice({"exclude_turns": names}, outcome) for names, outcome in lines])


def _all_but_the_longest(seconds: Mapping[str, Counter[str]]) -> list[str]:
    return [f"{bare(file)}/{name}" for file, names in seconds.items() for name, _ in names.most_common()[1:]]
