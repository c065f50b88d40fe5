"""Make one listing of several corpora."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from vocalsift.base.errors import Refusal, bulleted
from vocalsift.corpus.listing import Listing, stacked
from vocalsift.corpus.problems import Problem, examples
from vocalsift.corpus.readers.namings import NAMINGS
from vocalsift.corpus.spelling import wording
from vocalsift.corpus.table import ANYONE
from vocalsift.corpus.vocabulary import normalised

PUBLISHED = frozenset({*NAMINGS, "iemocap", "msp-podcast", "meld"})


def known_to_differ(*formats: str) -> bool:
    """Whether corpora of these formats are sure to hold different people: each is another published one."""
    return len(PUBLISHED.intersection(formats)) == len(formats)


def shared_labels(parts: Mapping[str, Listing]) -> list[str]:
    """Return the labels to keep where none are asked for. A numeric target has none."""
    first, *others = parts.values()
    if any(part.numeric != first.numeric for part in others):
        kinds = ", ".join(f"{'numbers' if part.numeric else 'labels'} in {name}" for name, part in parts.items())
        raise Refusal(f"The target {first.target} holds {kinds}. It must be of one kind in all corpora.")
    if first.numeric or not others:
        return first.labels or sorted(first.present)
    shared = sorted(first.present.intersection(*(part.present for part in others)))
    if len(shared) < 2:
        heading = "The corpora share fewer than two labels. Match their labels up with each one's `rename`:"
        lines = (f"{name}: {', '.join(sorted(part.present))}" for name, part in parts.items())
        raise Refusal(bulleted(heading, lines))
    return shared


def pool(parts: Mapping[str, Listing], distinct: Collection[str]) -> Listing:
    """Stack the corpora. The speakers of those in `distinct` are in no other, whatever their names."""
    target = next(iter(parts.values())).target
    for name, part in parts.items():
        _prefix(name, part)
        part[target] = part[part.target]
    listing = stacked(list(parts.values()))
    listing.formats = formats = {name: parts[name].format for name in sorted(parts)}
    listing.format = ", ".join(dict.fromkeys(formats.values()))
    listing.raters = list(dict.fromkeys(rater for part in parts.values() for rater in part.raters))
    listing.other_labels = dict(sum((Counter(part.other_labels) for part in parts.values()), Counter()))
    if shared := _add_corpus_names(listing, "speaker", normalised, distinct):
        listing.note(
            f"Speakers with the same name in several corpora are treated as one person: {examples(sorted(shared))}. "
            "If they are other people, set corpus.distinct_speakers to true."
        )
    _add_corpus_names(listing, "text", wording, ())
    # A split by speakers or by texts needs one for every recording.
    if names := _lacking(listing, "speaker"):
        listing["speaker"] = listing["speaker"].mask(listing["speaker"] == "", listing["corpus"] + f"/{ANYONE}")
        listing.note(f"No speakers are known in {names}, so all its recordings stay on one side of a split.")
    if names := _lacking(listing, "text"):
        listing["text"] = ""
        listing.note(f"Texts are not used, as there are none in {names}.")
    if listing.numeric:
        ratings = listing[target].astype(float).groupby(listing["corpus"], sort=False)
        ranges = [f"{values.min():g} to {values.max():g} in {name}" for name, values in ratings]
        listing.note(f"The {target} runs from {', '.join(ranges)}. The corpora must share one scale.")
    return listing


def _prefix(name: str, part: Listing) -> None:
    """Put a corpus's name before its files and findings."""
    part["corpus"], part["file"] = name, f"{name}/" + part["file"]
    part.notes = [f"{name}: {note}" for note in part.notes]
    part.warnings = [f"{name}: {warning}" for warning in part.warnings]
    part.skipped = [skip._replace(file=f"{name}/{skip.file}") for skip in part.skipped]
    part.problems = [replace(problem, place=f"{name}: {problem.place}") for problem in part.problems]
    if part.table.empty and not part.problems:
        remedy = "Match its labels up with its `rename`, or remove it from corpora."
        part.problems = [Problem("none of its recordings is left", name, remedy)]


def _add_corpus_names(listing: Listing, column: str, same: Callable[[str], str], apart: Collection[str]) -> list[str]:
    """Turn `03` into `emodb/03`, or into `day1+day2/03` if they may be the same. Return the names that are shared.

    The corpora in `apart` share none.
    """
    pairs = list(zip(listing["corpus"], listing[column], strict=True))
    names = {(corpus, name): f"{corpus}/{name}" for corpus, name in set(pairs) if name}
    holders: dict[str, dict[str, str]] = defaultdict(dict)
    for corpus, name in sorted(names):
        if corpus not in apart:
            holders[same(name)][corpus] = name
    shared = []
    for spellings in holders.values():
        if len(spellings) > 1 and not known_to_differ(*(listing.formats[corpus] for corpus in spellings)):
            shared.append(f"{'+'.join(spellings)}/{next(iter(spellings.values()))}")
            names |= dict.fromkeys(spellings.items(), shared[-1])
    listing[column] = [names.get(pair, "") for pair in pairs]
    return shared


def _lacking(listing: Listing, column: str) -> str:
    """Name the corpora in which a column is empty, unless it is in all."""
    is_empty = listing[column] == ""
    return "" if is_empty.all() else " and ".join(listing["corpus"][is_empty].unique())
