"""Leave out the rows that `corpus.exclude` and `corpus.where` do not want."""

from vocalsift.base.errors import Refusal, counted
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.problems import examples
from vocalsift.corpus.request import Request, excluded_by
from vocalsift.corpus.vocabulary import SEXES, normalised, split_of, usual_label
from vocalsift.settings.section import tidy_label

# The ending of the notes that say which recordings were kept. The methods section repeats those.
SELECTED = " (corpus.where)."


def exclude(listing: Listing, request: Request) -> None:
    """A glob may fit a file as its table names it, or its path within the corpus's folder."""
    if not request.source.exclude:
        return
    inside = f"{request.folder}/"
    names = [
        {file, path.removeprefix(inside) if path.startswith(inside) else file}
        for file, path in zip(listing["file"], listing["path"], strict=True)
    ]
    excluded = [any(map(request.excludes, own)) for own in names]
    if names and all(excluded):
        raise Refusal(f"corpus.exclude leaves out all {counted(len(names), 'recording')}.")
    listing.skip(excluded, "corpus.exclude leaves it out")
    known = set(request.files if request.is_folder else ()).union(*names)
    for glob in request.source.exclude:
        if not any(excluded_by(glob, name) for name in known):
            listing.note(f"corpus.exclude: {glob!r} matches no file.")


def keep_where(listing: Listing, request: Request) -> None:
    for name, given in request.source.where.items():
        column = listing.meant_by(name, "corpus.where")
        wanted = [given] if isinstance(given, str) else given
        present = sorted(set(listing[column]))
        fitting = {asked: {value for value in present if _fits(column, value, asked)} for asked in wanted}
        is_kept = listing[column].isin(set().union(*fitting.values()))
        among = counted(len(is_kept), "recording")
        if not is_kept.any():
            raise Refusal(
                f"corpus.where leaves nothing: no {name} is {' or '.join(map(repr, wanted))} among {among}. "
                f"It holds {examples(map(repr, present))}."
            )
        if absent := [asked for asked in fitting if not fitting[asked]]:
            listing.note(f"corpus.where: no {name} is {' or '.join(map(repr, absent))}.")
        listing.keep(is_kept)
        listing.note(f"Of {among}, the {is_kept.sum()} whose {name} is {' or '.join(wanted)} were kept{SELECTED}")


def _fits(column: str, value: str, asked: str) -> bool:
    """YAML reads 03 as 3, so numbers match however they are written, as speakers' names do."""
    value, asked = tidy_label(value), tidy_label(asked)
    if column == "split" and split_of(value) == asked:
        return True
    if column == "gender" and value in SEXES:
        return SEXES[value] == SEXES.get(asked)
    return normalised(usual_label(value)) == normalised(usual_label(asked))
