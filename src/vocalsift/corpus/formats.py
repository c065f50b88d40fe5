"""The formats of corpora, and how `auto` tells them apart."""

import re
from collections.abc import Callable

from vocalsift.base.errors import Refusal
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.problems import Choice, Unsure
from vocalsift.corpus.readers import annotations, audformat, crema_d, iemocap, kaldi, names, published, table
from vocalsift.corpus.readers.folders import Folders
from vocalsift.corpus.readers.namings import NAMINGS
from vocalsift.corpus.request import Request
from vocalsift.corpus.tables.columns import PHASES, role_of
from vocalsift.corpus.turns.tiers import is_annotation

# These formats have files that leave no doubt. The first function finds them, and the second reads the corpus.
_UNMISTAKABLE: dict[str, tuple[Callable[[Request], object], Callable[[Request], Listing]]] = {
    "audformat": (audformat.recognises, audformat.read),
    "kaldi": (kaldi.recognises, kaldi.read),
    "iemocap": (iemocap.evaluations, iemocap.read),
    "msp-podcast": (published.msp_tables, published.read_msp_podcast),
    "meld": (published.meld_tables, published.read_meld),
    "audiofolder": (published.is_audiofolder, published.read_audiofolder),
}
FORMATS = ["table", "folders", "annotations", *_UNMISTAKABLE, *NAMINGS]


def pattern_problem(expression: str) -> str | None:
    try:
        groups = re.compile(expression).groupindex.keys()
    except (re.error, OverflowError, RecursionError) as error:
        return f"is not a regular expression ({error})"
    if not groups:
        return "needs a named group, such as (?P<label>...) or (?P<speaker>...)"
    if reserved := groups & {"file", "start", "end"}:
        return f"cannot give the {reserved.pop()}; give that group another name"
    return None


def read_listing(request: Request) -> Listing:
    source = request.source
    if source.format not in ("auto", *FORMATS):
        raise Refusal(f"corpus.format is {source.format!r}, but should be auto or one of {', '.join(FORMATS)}.")
    if source.pattern and (problem := pattern_problem(source.pattern)):
        raise Refusal(f"corpus.pattern {problem}.")
    listing = _recognise(request) if source.format == "auto" else _read(source.format, request)
    if source.table and listing.format not in ("table", "audformat", "annotations"):
        raise Refusal(f"corpus.table: {request.path} is read as {listing.format}, and has no table {source.table!r}.")
    if source.audio and not listing.sources:
        raise Refusal(f"corpus.audio is set, but no table was found in {request.path}. Give the table as corpus.path.")
    return listing


def _read(format: str, request: Request) -> Listing:
    if format == "table":
        return table.read(request)
    if format == "annotations":
        return annotations.read(request)
    if format in _UNMISTAKABLE:
        listing = _UNMISTAKABLE[format][1](request)
        listing.format = format
        return listing
    _require_recordings(request)
    if format == "folders":
        return Folders(request).read()
    listing = names.read(format, request)
    if format == "crema-d":
        crema_d.add_votes(listing, request)
    return listing


def _recognise(request: Request) -> Listing:
    source = request.source
    if request.is_folder and source.table:
        if table.named_tables(request):
            return table.read(request)
    elif request.is_folder and "label" in map(role_of, re.compile(source.pattern or "").groupindex):
        _require_recordings(request)
        return _noting_unread(request.listing("pattern"), table.find_tables(request, depth=0, labelled=False))
    for format, (recognises, _) in _UNMISTAKABLE.items():
        if recognises(request):
            return _read(format, request)
    if request.is_folder:
        return _guess(request)
    return annotations.read(request) if is_annotation(request.path) else table.read(request)


def _guess(request: Request) -> Listing:
    """Weigh the files' names, the tables, the folders and the annotations, in that order."""
    source = request.source
    naming, n_named = names.best_fit(request)
    tables = table.find_tables(request, depth=0)
    is_table_meant = source.table or source.audio or table.has_chosen_columns(tables, request)
    if naming and 2 * n_named >= len(request.recordings) and not is_table_meant:
        listing = _read(naming, request)
        names.refuse_disagreement(listing)
        return _noting_unread(listing, tables)

    folders = Folders(request)
    labels = folders.sure_level()
    others = [Choice({"format": naming}, f"the {n_named} files named so")] if naming else []
    if labels:
        others.append(Choice({"format": "folders"}, "the folders' names"))
    elif not tables:
        tables = table.find_tables(request, depth=1) or table.find_tables(request, depth=0, or_named=PHASES)
    if tables:
        return _read_unless_stray(request, tables, others)
    if naming:
        doubt = f"Only {n_named} of the {len(request.recordings)} recordings are named as in {naming}."
        raise Unsure(f"{doubt} The rest need corpus.pattern or a table, or are left out.", others)
    if labels and not source.table:
        return folders.read_level(labels)
    if annotations.annotated(request):
        return annotations.read(request)
    if not source.join and not source.pattern and (unlabelled := table.find_tables(request, depth=0, labelled=False)):
        return _read_unless_stray(request, unlabelled, folders.choices())
    _require_recordings(request)
    return folders.read_level(None)


def _read_unless_stray(request: Request, tables: list[str], others: list[Choice]) -> Listing:
    """Read the tables that were found, unless they list so few of the recordings that they may not be meant."""
    listing = table.read_found(request, tables)
    listed = listing["file"].nunique()
    if 2 * listed < len(request.recordings) and not request.source.table:
        doubt = f"{' and '.join(tables)} lists only {listed} of the {len(request.recordings)} recordings."
        own = {"table": tables[0]} if len(tables) == 1 else {"format": "table"}
        raise Unsure(doubt, [Choice(own, "only those"), *others])
    return listing


def _noting_unread(listing: Listing, tables: list[str]) -> Listing:
    if tables:
        listing.note(f"Only the files' names were read. To use {tables[0]}, name it in corpus.table or corpus.join.")
    return listing


def _require_recordings(request: Request) -> None:
    if not request.is_folder:
        raise Refusal(f"{request.path} is a file, but the format {request.source.format} reads a folder.")
    if not request.recordings:
        excluded = ", apart from those in corpus.exclude" if request.source.exclude else ""
        raise Refusal(f"{request.path} holds no audio files{excluded}.")
