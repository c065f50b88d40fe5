"""Leave out the entries that `corpus.exclude` and `corpus.where` do not want."""

from collections.abc import Mapping

from vocalsift.base.errors import Refusal, counted
from vocalsift.corpus.drafts import Draft, Request
from vocalsift.corpus.identities import identity
from vocalsift.corpus.problems import examples
from vocalsift.corpus.vocabulary import SEXES, SYNONYMS, split_of
from vocalsift.settings.section import tidy_label


def exclude(draft: Draft, request: Request) -> None:
    if not request.source.exclude:
        return
    inside = f"{request.folder}/"
    names = [
        {entry.file, entry.path.removeprefix(inside)} if entry.path.startswith(inside) else {entry.file}
        for entry in draft.entries
    ]
    dropped = [index for index, own in enumerate(names) if any(map(request.excludes, own))]
    if draft.entries and len(dropped) == len(draft.entries):
        raise Refusal(f"corpus.exclude leaves out all {counted(len(dropped), 'recording')}.")
    draft.skip(dict.fromkeys(dropped, "corpus.exclude leaves it out"))
    excluded = [name for index in dropped for name in names[index]] + (request.files if request.path.is_dir() else [])
    for glob in request.source.exclude:
        if not any(request.excluded_by(glob, file) for file in excluded):
            draft.notes.append(f"corpus.exclude: {glob!r} matches no file.")


def keep_where(draft: Draft, where: Mapping[str, str | list[str]]) -> None:
    for name, given in where.items():
        column = draft.column(name, "corpus.where")
        wanted = [given] if isinstance(given, str) else given
        present = sorted(set(draft.values(column)))
        fitting = {asked: {value for value in present if _fits(column, value, asked)} for asked in wanted}
        kept = set().union(*fitting.values())
        if not kept:
            raise Refusal(
                f"corpus.where leaves nothing: no {name} is {' or '.join(map(repr, wanted))} among "
                f"{counted(len(draft.entries), 'recording')}. It holds {examples(map(repr, present))}."
            )
        if absent := [asked for asked, values in fitting.items() if not values]:
            draft.notes.append(f"corpus.where: no {name} is {' or '.join(map(repr, absent))}.")
        before = len(draft.entries)
        draft.entries = [entry for entry in draft.entries if entry.cells[column] in kept]
        draft.notes.append(f"corpus.where keeps {len(draft.entries)} of {counted(before, 'recording')} by {name}.")


def _fits(column: str, value: str, asked: str) -> bool:
    """YAML reads 03 as 3, so numbers match however they are written, as speakers' names do."""
    value, asked = tidy_label(value), tidy_label(asked)
    if column == "split" and split_of(value) == asked:
        return True
    if column == "gender" and value in SEXES:
        return SEXES[value] == SEXES.get(asked)
    return identity(SYNONYMS.get(value, value)) == identity(SYNONYMS.get(asked, asked))
