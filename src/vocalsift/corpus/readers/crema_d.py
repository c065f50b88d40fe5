"""CREMA-D's votes: what listeners made of each voice without seeing the face."""

from pathlib import Path

import pandas as pd

from vocalsift.base.errors import Refusal, counted
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.problems import examples
from vocalsift.corpus.readers.namings import codes
from vocalsift.corpus.recordings import stem_of
from vocalsift.corpus.request import Request
from vocalsift.corpus.tables.cells import read_sheet

VOTES = "processedResults/tabulatedVotes.csv"
EMOTIONS = codes("A:angry D:disgusted F:fearful H:happy N:neutral S:sad")
# The first column numbers the rows. Those from 200,001 are votes on the face alone, and from 300,001 on both.
VOICE_ALONE = range(100_000, 200_000)


def add_votes(listing: Listing, request: Request) -> None:
    """Where the table of votes is in the corpus's folder or beside it, add `voice_vote` and `recognised`.

    `voice_vote` is the emotion that most listeners chose, and is empty for a tie. `recognised` is yes if that is
    the acted one.
    """
    path = next(filter(Path.is_file, (request.folder / VOTES, request.folder.parent / VOTES)), None)
    if not path:
        return
    votes = listing["file"].map(stem_of).map(_key).map(_winners(path))
    acted = listing[listing.typed["label"]]
    recognised = (votes == acted).map({True: "yes", False: "no"}).where(votes.notna())
    listing.add_cells({"voice_vote": votes, "recognised": recognised}, request.chosen)
    listing.sources.append(str(path))
    if lacking := list(listing["file"][votes.isna()]):
        listing.note(f"{path.name} has no votes on {counted(len(lacking), 'voice')}: {examples(lacking)}.")


def _winners(path: Path) -> dict[str, str]:
    """Return the emotion with the most votes, or "" for a tie, by the name of each recording."""
    cells = read_sheet(path).sound_cells("fileName", *EMOTIONS)
    rows = cells[pd.to_numeric(cells.iloc[:, 0], errors="coerce").isin(VOICE_ALONE)]
    counts = rows[list(EMOTIONS)].apply(pd.to_numeric, errors="coerce")
    if rows.empty or counts.isna().any(axis=None):
        raise Refusal(
            f"{path} is not as its makers published it: its first column should number the votes on the voice "
            f"from 100001, and {', '.join(EMOTIONS)} should count them. Fetch it again, or move it away."
        )
    is_tie = counts.eq(counts.max(axis=1), axis=0).sum(axis=1) > 1
    winners = counts.idxmax(axis=1).map(EMOTIONS).mask(is_tie, "")
    return dict(zip(rows["fileName"].map(_key), winners, strict=True))


def _key(name: str) -> str:
    """One recording's name ends in _X, where the table has the usual _XX."""
    return name.strip().upper().rstrip("X")
