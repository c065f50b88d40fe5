"""A corpus whose files are named by one of the known conventions."""

import re

from vocalsift.base.errors import Refusal
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.problems import Choice, Unsure, examples
from vocalsift.corpus.readers.namings import NAMINGS
from vocalsift.corpus.recordings import bare, folder_of, is_lossless, name_of, printable, stem_of
from vocalsift.corpus.request import Request
from vocalsift.corpus.tables.cells import text_table
from vocalsift.corpus.vocabulary import EMOTIONS

# A convention is considered if it reads this share of the names. That is judged on an even sample, for speed.
FITTING_SHARE = 0.1
SAMPLE = 500


def best_fit(request: Request) -> tuple[str | None, int]:
    """Return the convention that reads the most names and how many, or ask if another is as likely."""
    paths = [f"{request.folder}/{file}" for file in request.recordings]
    sample = paths[:: len(paths) // SAMPLE + 1]
    labels = {
        name: {path: cells.get("label", "") for path in sample if (cells := naming.parse(path))}
        for name, naming in NAMINGS.items()
    }
    enough = max(1, FITTING_SHARE * len(sample))
    best, ours = max(labels.items(), key=lambda pair: len(pair[1]))
    if len(ours) < enough:
        return None, 0
    # A rival reads many of the other names, or reads the same names differently.
    rivals = [name for name, own in labels.items() if len(own.keys() - ours.keys()) >= enough]
    rivals += [name for name, own in labels.items() if own.keys() == ours.keys() and own != ours]
    if rivals:
        outcomes = {name: min(labels[name].items()) for name in (best, *rivals)}
        raise Unsure(
            f"The names in {request.path} fit several conventions. Name one corpus's own folder, or choose one.",
            [
                Choice({"format": name}, f"{printable(name_of(path))} is {label or 'unused'}")
                for name, (path, label) in outcomes.items()
            ],
        )
    fitting = {path for path in paths if NAMINGS[best].parse(path)}
    _refuse_near_misses(request, best, fitting, sorted(set(paths) - fitting))
    return best, len(fitting)


def _refuse_near_misses(request: Request, best: str, fitting: set[str], others: list[str]) -> None:
    """Ask if names of the same form have a field that the convention lacks: it may be another corpus's imitation."""

    def form(path: str) -> str:
        return re.sub(r"[^\W\d_]", "a", re.sub(r"\d", "0", bare(path)))

    forms = set(map(form, fitting)) if others else set()
    if misses := [printable(name_of(path)) for path in others if form(path) in forms]:
        raise Unsure(
            f"The names in {request.path} look like those of {best}, but {examples(misses)} cannot belong to it. "
            "If this is another corpus, its codes need corpus.pattern and corpus.rename.",
            [Choice({"format": best}, f"the {len(fitting)} files that fit")],
        )


def read(name: str, request: Request) -> Listing:
    listing = request.listing(name)
    misfit = {"unused": f"its name does not fit the format {name}"}
    parsed = {path: NAMINGS[name].parse(path) or misfit for path in listing["path"]}
    for path in _compressed_copies(parsed):
        parsed[path].setdefault("unused", "a compressed copy of another file")
    reasons = [cells.get("unused") for cells in parsed.values()]
    listing.skip(reasons, reason=reasons)
    if listing.table.empty:
        first = listing.skipped[0]
        raise Refusal(f"None of the files in {request.path} can be used. The first is {first.file}: {first.reason}.")
    table = text_table([cells for cells in parsed.values() if "unused" not in cells])
    if "take" in table:
        listing["take"] = table.pop("take").tolist()
    if request.source.channel:
        table = table.drop(columns="channel", errors="ignore")
    listing.add_cells(table, request.chosen)
    return listing


def refuse_disagreement(listing: Listing) -> None:
    clashes = []
    for file, named in zip(listing["file"], listing[listing.typed["label"]], strict=True):
        label, folder = EMOTIONS.get(named), name_of(folder_of(file))
        if label and EMOTIONS.get(folder.strip().lower(), label) != label:
            clashes.append(f"{file}: its name says {named}")
    if clashes:
        raise Unsure(
            f"Folder and file name disagree on the label ({examples(clashes, '; ')}).",
            [Choice({"format": "folders"}, "the folders"), Choice({"format": listing.format}, "the names")],
        )


def _compressed_copies(parsed: dict[str, dict[str, str]]) -> set[str]:
    """Return the files that have a lossless namesake with the same meaning, in any folder."""

    def take(file: str) -> tuple[str, ...]:
        return (stem_of(file), *parsed[file].values())

    compressed = {file for file in parsed if not is_lossless(file)}
    lossless = set(map(take, parsed.keys() - compressed)) if compressed else set()
    return {file for file in compressed if take(file) in lossless}
