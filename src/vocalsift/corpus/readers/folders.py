"""One folder for each label. Other levels of folders may give the split and the sex."""

import re
from operator import attrgetter

from vocalsift.corpus.listing import Listing
from vocalsift.corpus.problems import Choice, Unsure, examples
from vocalsift.corpus.recordings import printable
from vocalsift.corpus.request import Request
from vocalsift.corpus.vocabulary import EMOTIONS, FEELINGS, SEXES, mostly, split_of

_SESSION = re.compile(r"(session|sess|ses|day|part|batch|disc|cd|fold)[\W_]*\d+")
_PERSON = re.compile(r"[^\W\d_]*[\W_]*\d+[^\W\d_]?")  # P03, Actor_11, 0001
_looks_like_people = attrgetter("looks_like_people")


class Level:
    """The folders at one depth."""

    def __init__(self, depth: int, names: set[str]) -> None:
        self.depth, self.names = depth, names  # in lower case
        self.looks_like_people = all(map(_PERSON.fullmatch, names))
        self.column = ""  # what the names are sure to be, other than labels
        if all(map(split_of, names)):
            self.column = "split"
        elif names.issubset(SEXES):
            self.column = "gender"
        elif all(map(_SESSION.fullmatch, names)):
            self.column = "session"


class Folders:
    """The levels of folders that hold a corpus's recordings."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.paths = [printable(file).split("/")[:-1] for file in request.recordings]
        self.levels = [
            Level(depth, {path[depth].strip().lower() for path in self.paths if len(path) > depth})
            for depth in range(max(map(len, self.paths), default=0))
        ]
        self.varying = [level for level in self.levels if len(level.names) > 1]
        self.candidates = [level for level in self.varying if not level.column]  # for the labels or the speakers

    def sure_level(self) -> Level | None:
        """Return the level that is named after emotions, or that names other states and has no rival."""
        if not self.candidates:  # one label
            return next((level for level in self.levels if level.names.issubset(EMOTIONS)), None)
        known = FEELINGS if len(self.candidates) == 1 else EMOTIONS
        return next((level for level in self.candidates if mostly(level.names, known)), None)

    def read(self) -> Listing:
        """Read the folders because the settings say so."""
        possible = self.candidates or self.varying or self.levels[-1:]
        return self.read_level(self.sure_level() or (possible[0] if len(possible) == 1 else None))

    def read_level(self, labels: Level | None) -> Listing:
        """Without `labels`, the recordings are listed for a pattern or a joined table to describe."""
        source, columns = self.request.source, self._columns(labels)
        cells = [{column: path[depth] for column, depth in columns.items() if depth < len(path)} for path in self.paths]
        listing = self.request.listing("folders" if labels else "files")
        listing.add_cells(cells, source.columns)
        if not labels:
            return listing
        listing.skip(["label" not in row for row in cells], "it is in no label's folder")
        if source.format == "auto" and (odd := sorted(labels.names - FEELINGS)):
            listing.note(f"These folders are taken for labels too: {examples(odd)}. corpus.exclude leaves any out.")
        if source.pattern or source.join:
            return listing
        if people := self._people(labels):
            line = Choice(self._pattern(labels)).line
            listing.note(f"If the folders {examples(sorted(people.names))} are speakers, say so with `{line}`.")
        else:
            listing.note(
                "Folders give labels only. For a speaker-independent test, name the speakers with corpus.pattern or a "
                "table."
            )
        return listing

    def no_labels(self) -> Unsure:
        if offered := self.choices():
            doubt = f"It is not clear which folders of {self.request.path} are labels, if any."
            return Unsure(f"{doubt} Other labels need a table with file and label columns.", offered)
        return Unsure(
            f"{self.request.path} has no labels in its file names, a table or folders (its first file is "
            f"{printable(self.request.recordings[0])}). Sort the files into one folder per label, list them in a CSV "
            "with file and label columns, or set corpus.pattern."
        )

    def choices(self) -> list[Choice]:
        """Return a pattern for each level that could hold the labels, the likeliest first."""
        wordy = [level for level in self.candidates if not level.looks_like_people]
        offered = []
        for level in sorted(self.candidates, key=_looks_like_people):
            outcome = f"labels {examples(sorted(level.names))}"
            if people := self._people(level):
                outcome += f"; speakers {examples(sorted(people.names))}"
            # If only this level has words for names, any other looks like people.
            offered.append(Choice(self._pattern(level), outcome, likely=wordy == [level] and bool(people)))
        return offered

    def _people(self, labels: Level) -> Level | None:
        """Return the level that could name the speakers."""
        return max((level for level in self.candidates if level != labels), key=_looks_like_people, default=None)

    def _columns(self, labels: Level | None) -> dict[str, int]:
        """Return the depth that gives each column."""
        columns = {level.column: level.depth for level in self.levels if level.column and level != labels}
        return {"label": labels.depth, **columns} if labels else columns

    def _pattern(self, labels: Level) -> dict[str, str]:
        """Return the setting that reads these labels, and any speakers."""
        names = {depth: column for column, depth in self._columns(labels).items()}
        if people := self._people(labels):
            names[people.depth] = "speaker"
        parts = (f"(?P<{names[depth]}>[^/]+)/" if depth in names else "[^/]+/" for depth in range(max(names) + 1))
        return {"pattern": "^" + "".join(parts)}
