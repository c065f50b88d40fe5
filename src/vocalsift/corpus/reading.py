"""From settings to a listing of utterances, step by step. No audio is decoded; `checks.checking` goes on from here."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from vocalsift.base.errors import Refusal
from vocalsift.corpus import filtering, identities, joining, labelling, locating, pooling, speaking
from vocalsift.corpus.formats import read_listing
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.problems import Unsure
from vocalsift.corpus.readers import susas
from vocalsift.corpus.request import Request
from vocalsift.corpus.tables.columns import SPELLINGS, find_column, key, no_such_column
from vocalsift.corpus.tables.times import TIME_ROLES
from vocalsift.corpus.vocabulary import SYNONYMS
from vocalsift.settings.corpus import CorpusOptions, Source

Step = Callable[[Listing, Request], Listing | None]


def respelled(listing: Listing) -> dict[str, str]:
    """Return the column as typed for each role that a table's column plays under another name."""
    roles = [name for name in listing.typed.values() if name in (*SPELLINGS, *TIME_ROLES) and listing.sources]
    return {role: listing.as_typed(role) for role in roles if key(listing.as_typed(role)) != role}


def _check_columns(listing: Listing, request: Request) -> Listing:
    for role, name in request.source.columns.items():
        if name and not find_column(name, listing.typed):
            raise no_such_column(f"corpus.columns.{role}", name, listing.typed)
    if roles := respelled(listing):
        return listing.noting(f"Columns: {', '.join(f'the {role} is {typed}' for role, typed in roles.items())}.")
    return listing


# The steps that each corpus goes through alone. Choosing the labels to keep comes next, and needs all the corpora.
DESCRIBING: tuple[Step, ...] = (
    filtering.exclude,
    locating.mention_unlisted,
    joining.add_pattern,
    joining.add_tables,
    _check_columns,
    filtering.keep_where,
    identities.settle_spellings,
    labelling.find_target,
    labelling.drop_unlabelled,
    labelling.settle_target,
    identities.drop_unknown_speakers,
    susas.part_domains,
)
# The steps for the rows whose labels were kept.
FINISHING: tuple[Step, ...] = (
    identities.check_speakers,
    identities.settle_texts,
    speaking.choose_channels,
    speaking.keep_turns,
)


def list_corpora(options: CorpusOptions, corpora: Mapping[str, Source], target: str) -> Listing:
    """Return the utterances that the settings keep, with whatever is wrong in their description.

    That is the corpus of `options`, unless there are `corpora`. For those, `options` holds what they do not set.
    """
    asked = options.labels or []
    if corpora:
        asked = list(dict.fromkeys(SYNONYMS.get(label, label) for label in asked))
    requests, wholes = {}, {}
    for name, own in (corpora or {"": Source()}).items():
        with _naming(name):
            source = options.model_copy(update={setting: getattr(own, setting) for setting in own.model_fields_set})
            requests[name] = Request.of(source, target, asked, among_several=bool(corpora))
            wholes[name] = list_corpus(requests[name])
    labels = asked or pooling.shared_labels(wholes)
    parts = {}
    for name, request in requests.items():
        with _naming(name):
            parts[name] = _finished(wholes[name], request, labels)
    distinct = [name for name, request in requests.items() if request.source.distinct_speakers]
    listing = pooling.pooled(parts, distinct) if corpora else parts[""]

    # The settings must name labels that some corpus has, and a corpus's own `rename` that corpus's.
    read = {name: set(whole.became) for name, whole in wholes.items()}
    for name in corpora:
        read[name] |= {SYNONYMS.get(label, label) for label in read[name]}
    named = [
        ("corpus.labels", labels, set().union(*(whole.present for whole in wholes.values()))),
        ("corpus.rename", list(options.rename), set().union(*read.values())),
        ("corpus.neutral", [options.neutral] if options.neutral not in (None, "neutral") else [], set(labels)),
        *((f"corpora.{name}.rename", list(own.rename), read[name]) for name, own in corpora.items()),
    ]
    return listing.objecting(problem for setting in named for problem in labelling.unknown_labels(*setting))


def list_corpus(request: Request) -> Listing:
    try:
        listing = read_listing(request)
        for step in DESCRIBING:
            listing = step(listing, request) or listing
    except OSError as error:
        raise Refusal(f"{error.filename} cannot be read: {error.strerror}.") from None
    return listing


def _finished(listing: Listing, request: Request, labels: list[str]) -> Listing:
    if not listing.numeric:
        listing = labelling.keep_labels(listing, labels)
    if request.among_several and (absent := sorted(set(labels) - listing.present)):
        listing = listing.noting(f"No recording is {' or '.join(absent)}.")
    for step in FINISHING:
        listing = step(listing, request) or listing
    if actual := listing.companion:
        actual = _finished(actual, request, actual.labels)
        listing = replace(listing, companion=actual).noting(*(f"Actual domain: {note}" for note in actual.notes))
    return listing.without_faulty()


@contextmanager
def _naming(corpus: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if not corpus:
            raise
        if isinstance(refusal, Unsure):
            raise Unsure(f"corpora.{corpus}: {refusal.doubt}", refusal.choices, section=corpus) from None
        raise Refusal(f"corpora.{corpus}: {refusal}") from None
