"""CREMA-D's votes: what listeners made of each voice without seeing the face."""

from pathlib import Path

import pandas as pd

from vocalsift.base.errors import Refusal, counted
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.problems import examples
from vocalsift.corpus.readers.namings import NAMINGS, codes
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
    winners = _winners(path)
    cells, lacking = [], []
    for file in listing["file"]:
        vote, acted = winners.get(_key(stem_of(file))), NAMINGS["crema-d"].parse(f"/{file}") or {}
        if vote is None:
            lacking.append(file)
            cells.append({"voice_vote": "", "recognised": ""})
        else:
            cells.append({"voice_vote": vote, "recognised": "yes" if vote == acted["label"] else "no"})
    listing.add_cells(cells, request.chosen)
    listing.sources.append(str(path))
    if lacking:
        listing.note(f"{path.name} has no votes on {counted(len(lacking), 'voice')}: {examples(lacking)}.")


def _winners(path: Path) -> dict[str, str]:
    """Return the emotion with the most votes, or "" for a tie, by the name of each recording."""
    sheet = read_sheet(path)
    sheet.require_sound("fileName", *EMOTIONS)
    rows = sheet.cells[pd.to_numeric(sheet.cells.iloc[:, 0], errors="coerce").isin(VOICE_ALONE)]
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
