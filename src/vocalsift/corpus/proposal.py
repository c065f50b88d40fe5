"""The settings that `vocalsift init` writes for a corpus, and what it was unsure of."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from vocalsift.corpus.listing import Listing
from vocalsift.corpus.problems import Unsure
from vocalsift.corpus.reading import list_corpus, respelled
from vocalsift.corpus.recordings import folder_of
from vocalsift.corpus.request import Request, corpus_path
from vocalsift.settings.corpus import Source


class Proposal(NamedTuple):
    settings: Source  # with only the proposed ones set
    doubts: list[str]  # each with the lines that would settle it
    complete: bool = True  # false if the corpus is refused until the last doubt is settled


def propose(path: str) -> Proposal:
    """Return the settings that read the corpus at `path`, taking the likeliest choice where there is one."""
    settings: dict[str, Any] = {"path": path}
    doubts: list[str] = []
    while True:
        source = Source(**settings)
        request = Request(corpus_path(source), source, "label")
        try:
            return Proposal(Source(**settings | _recognised(list_corpus(request), request)), doubts)
        except Unsure as unsure:
            choice = next((choice for choice in unsure.choices if choice.likely), None)
            if not choice or settings | choice.settings == settings:
                return Proposal(source, [*doubts, str(unsure)], complete=False)
            settings |= choice.settings
            rest = [f"or {other.line}" for other in unsure.choices if other is not choice]
            doubts.append("\n  ".join([f"{unsure.doubt} Check this choice:", choice.line, *rest]))


def _recognised(listing: Listing, request: Request) -> dict[str, Any]:
    """Return as settings what was recognised in a single table, so that it can be seen and changed."""
    if listing.format != "table" or len(listing.sources) > 1:
        return {}
    settings: dict[str, Any] = {}
    if columns := respelled(listing):
        settings["columns"] = columns | request.chosen
    homes = {os.path.relpath(home, request.folder) for home in set(map(folder_of, listing.paths))}
    is_at_root = Path(listing.sources[0]).parent == request.folder
    if is_at_root and len(homes) == 1 and homes != {"."} and not listing["file"].str.contains("/").any():
        settings["audio"] = homes.pop()
    return settings
