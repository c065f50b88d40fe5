"""Which column of a table plays which role, going by its name."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

from vocalsift.base.columns import free_name
from vocalsift.base.errors import Refusal
from vocalsift.corpus.problems import Choice, Unsure, examples
from vocalsift.corpus.vocabulary import channel_of, split_of

if TYPE_CHECKING:
    from pandas import DataFrame

Roles = Mapping[str, str | None]  # for each role, the column that plays it; None says that none does


def _spelled(stems: str, endings: str = "") -> list[str]:
    return [stem + ending for stem in stems.split() for ending in ["", *endings.split()]]


SPELLINGS = {
    "file": _spelled("file audio wav audiofile wavfile soundfile clip", "name path id") + _spelled("path fname"),
    "label": _spelled("label emotion emo class style", "label class name category"),
    "speaker": _spelled("speaker spk spkr actor subject subj participant talker", "id no nr number name code")
    + _spelled("clientid personid"),
    "text": _spelled("text normalizedtext normalisedtext sentence word transcription transcript rawtext", "id"),
    "split": _spelled("split splitset set subset partition"),
    "channel": _spelled("channel"),
    "fold": _spelled("fold cvfold", "id"),
    "gender": _spelled("gender sex speakergender speakersex"),
    "arousal": _spelled("arousal activation emoact"),
    "valence": _spelled("valence emoval"),
    "dominance": _spelled("dominance emodom"),
}
# These may also say who is a patient or a child, so they name the speaker only if they hold three or more values.
_PEOPLE = _spelled(
    "person patient pid ppt user child caller client respondent interviewee informant student volunteer",
    "id no nr number name code",
)
# The first of these that a table has is the target where it has no label.
PHASES = ("phase", "condition", "cond", "task", "stage", "period", "state")
GROUPS = ("group", "arm", "treatment")  # the names of a lab study's column of groups
_ROLES = {spelling: role for role, spellings in SPELLINGS.items() for spelling in spellings}
TIME_ROLES = ("start", "end", "duration")
# The checked corpus has columns of these names. A table's own column of such a name gets the prefix `own_`.
RESERVED = (
    *("file", "start", "end", "corpus", "take", "id", "origin", "path", "signature", "seconds", "fingerprint"),
    "kept_turns",
)


def key(name: str) -> str:
    """`File name`, `file_name` and a repeated `FileName (2)` all become `filename`."""
    return re.sub(r" \(\d+\)$|[\W_]", "", name.lower())


def role_of(name: str) -> str | None:
    return _ROLES.get(key(name))


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """Return the column that a setting means by `name`, whatever its case and spacing."""
    alike = [column for column in columns if key(column) == key(name)]
    return name if name in alike else next(iter(alike), None)


def no_such_column(setting: str, name: str, columns: Collection[str]) -> Refusal:
    by_key = {key(column): column for column in columns}
    near = difflib.get_close_matches(key(name), by_key, 1)
    hint = f" Did you mean {by_key[near[0]]!r}?" if near else ""
    return Refusal(f"{setting}: there is no column {name!r}.{hint} The columns are: {', '.join(columns) or 'none'}.")


def column_for(role: str, cells: "DataFrame", chosen: Roles) -> str | None:
    """Return the column that plays `role`: the chosen one, else that of its own name, else another spelling."""
    if role in chosen:
        if (name := chosen[role]) is None:
            return None
        if found := find_column(name, cells):
            return found
    candidates = _candidates(role, cells, taken={key(name) for name in chosen.values() if name})
    if len(candidates) < 2:
        return next(iter(candidates), None)
    if role == "text":
        return min(candidates, key=lambda column: SPELLINGS[role].index(key(column)))
    if role == "speaker" and (cells[candidates].nunique() == len(cells[candidates].drop_duplicates())).all():
        return candidates[0]  # they name the same people, as a number and a name do
    if role in ("file", "speaker") and role not in chosen:
        raise Unsure(
            f"The columns {' and '.join(map(repr, candidates))} could each be the {role}.",
            [column_choice(role, column, cells[column], chosen, likely=True) for column in candidates],
        )
    return None


def _candidates(role: str, cells: "DataFrame", taken: set[str]) -> list[str]:
    free = [column for column in cells if key(column) not in taken]
    spelled = [column for column in free if role_of(column) == role]
    exact = [column for column in spelled if key(column) == role]
    if role == "channel":  # it may also say telephone or studio
        return [column for column in spelled if any(map(channel_of, set(cells[column])))]
    if role == "split":  # a `set` may be a set of anything
        spelled = [column for column in spelled if any(map(split_of, set(cells[column])))]
    if role == "speaker" and not spelled:
        return [column for column in free if key(column) in _PEOPLE and cells[column].nunique() > 2]
    return exact or spelled


def column_choice(role: str, column: str, values: Iterable[str], chosen: Roles, *, likely: bool = False) -> Choice:
    return Choice({"columns": {**chosen, role: column}}, examples(sorted(set(map(str.strip, values)) - {""})), likely)


def final_names(cells: "DataFrame", chosen: Roles) -> dict[str, str]:
    """Return the name under which each column is kept."""
    roles = [role for role in {**SPELLINGS, **chosen} if role not in (*RESERVED, "duration")]
    names: dict[str, str] = {}
    for role in roles:
        if column := column_for(role, cells, chosen):
            if column in names:
                raise Refusal(f"corpus.columns: {column!r} cannot be both the {names[column]} and the {role}.")
            names[column] = role
    for column in cells:
        if column not in names:
            names[column] = free_name(column, {*RESERVED, *roles, *names.values()})
    return {column: names[column] for column in cells}
