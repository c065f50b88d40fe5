"""From settings to a listing of utterances, step by step. No audio is decoded; `checks.checking` goes on from here."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from vocalsift.base.errors import Refusal
from vocalsift.corpus import filtering, joining, labelling, locating, pooling, speaking, spelling
from vocalsift.corpus.formats import read_listing
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.problems import Unsure
from vocalsift.corpus.readers import susas
from vocalsift.corpus.request import Request, corpus_path
from vocalsift.corpus.tables.columns import SPELLINGS, TIME_ROLES, find_column, key, no_such_column
from vocalsift.corpus.vocabulary import usual_label
from vocalsift.settings.corpus import CorpusOptions, Source


def list_corpora(options: CorpusOptions, corpora: Mapping[str, Source], target: str) -> Listing:
    """Return the utterances that the settings keep, with whatever is wrong in their description.

    That is the corpus of `options`, unless there are `corpora`. For those, `options` holds what they do not set.
    """
    asked = options.labels or []
    if corpora:
        asked = list(dict.fromkeys(map(usual_label, asked)))
    requests, parts = {}, {}
    for name, own in (corpora or {"": Source()}).items():
        with _naming(name):
            source = options.model_copy(update=own.model_dump(exclude_unset=True))
            requests[name] = Request(corpus_path(source), source, target, asked, among_several=bool(corpora))
            parts[name] = list_corpus(requests[name])
    labels = asked or pooling.shared_labels(parts)
    present = set().union(*(part.present for part in parts.values()))
    # The labels that `rename` may name: as they were read, and among several corpora by their usual names too.
    read = {name: {*part.became, *map(usual_label, part.became if corpora else ())} for name, part in parts.items()}
    for name, part in parts.items():
        with _naming(name):
            _finish(part, requests[name], labels)
    distinct = [name for name in requests if requests[name].source.distinct_speakers]
    listing = pooling.pool(parts, distinct) if corpora else parts[""]

    labelling.check_labels(listing, "corpus.labels", labels, present)
    labelling.check_labels(listing, "corpus.rename", options.rename, set().union(*read.values()))
    if options.neutral not in (None, "neutral"):
        labelling.check_labels(listing, "corpus.neutral", [options.neutral], set(labels))
    for name, own in corpora.items():
        labelling.check_labels(listing, f"corpora.{name}.rename", own.rename, read[name])
    return listing


def list_corpus(request: Request) -> Listing:
    """Read one corpus, up to the choice of the labels to keep, which needs all the corpora."""
    try:
        listing = read_listing(request)
        filtering.exclude(listing, request)
        locating.mention_unlisted(listing, request)
        joining.add_pattern(listing, request)
        joining.add_tables(listing, request)
    except OSError as error:
        raise Refusal(f"{error.filename} cannot be read: {error.strerror}.") from None
    for role, name in request.chosen.items():
        if name and not find_column(name, listing.typed):
            raise no_such_column(f"corpus.columns.{role}", name, listing.typed)
    if roles := respelled(listing):
        listing.note(f"Columns: {', '.join(f'the {role} is {typed}' for role, typed in roles.items())}.")
    filtering.keep_where(listing, request)
    spelling.settle_cells(listing)
    labelling.find_target(listing, request)
    labelling.drop_unlabelled(listing, request)
    labelling.settle_target(listing, request)
    spelling.drop_unknown_speakers(listing, request.chosen)
    susas.part_domains(listing, request)
    return listing


def respelled(listing: Listing) -> dict[str, str]:
    """Return the column as typed for each role that a table's column plays under another name."""
    columns = {name: typed for typed, name in listing.typed.items() if name in (*SPELLINGS, *TIME_ROLES)}
    return {role: typed for role, typed in columns.items() if key(typed) != role and listing.sources}


def _finish(listing: Listing, request: Request, labels: list[str]) -> None:
    """Keep the rows of `labels`, and settle their speakers, texts, channels and turns."""
    if not listing.numeric:
        labelling.keep_labels(listing, labels)
    if request.among_several and (absent := sorted(set(labels) - listing.present)):
        listing.note(f"No recording is {' or '.join(absent)}.")
    spelling.check_speakers(listing)
    spelling.settle_texts(listing)
    speaking.choose_channels(listing, request)
    speaking.keep_turns(listing, request)
    if companion := listing.companion:
        _finish(companion, request, companion.labels)
        listing.note(*(f"{companion.name}: {note}" for note in companion.notes))
    listing.drop_faulty()


@contextmanager
def _naming(corpus: str) -> Iterator[None]:
    """Put the name of one of several corpora before any error."""
    try:
        yield
    except Refusal as refusal:
        if not corpus:
            raise
        if isinstance(refusal, Unsure):
            raise Unsure(f"corpora.{corpus}: {refusal.doubt}", refusal.choices, section=corpus) from None
        raise Refusal(f"corpora.{corpus}: {refusal}") from None
