"""What `predict` and `features` are asked about: files, the rows of tables, or turns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import isnan
from pathlib import Path

from vocalsift.base.errors import Refusal, counted
from vocalsift.base.files import shown
from vocalsift.batch.files import FileBatch, InputFile, InputRow, Tell
from vocalsift.corpus.problems import Unsure
from vocalsift.corpus.recordings import audio_files
from vocalsift.corpus.tables.cells import is_table


def gather(
    paths: Sequence[Path],
    tell: Tell,
    segments: Path | None,
    tier: str | None,
    channel: int | None,
    cores: int | None,
    title: str | None = None,
    names: Mapping[Path, str] = {},
) -> FileBatch:
    """Return the rows of tables, or those of files and folders: one for each, or for each of its `segments`.

    `title` labels the progress bar. `names` are those of the paths that are only temporary copies.
    """
    if tier and not segments:
        raise Refusal("--tier chooses among the turns of --segments, so give that too.")
    # A table among recordings was probably matched by a glob such as folder/*, so it is reported as not audio.
    if not segments and all(is_table(path) and not path.is_dir() for path in paths):
        files = _listed_in(paths, tell)
    else:
        whole = [InputRow(0, None, None, None, {})]
        files = [InputFile(file, shown(names.get(file, file)), whole) for file in expand(paths)]
    if segments:
        files = _with_turns(files, segments, tier, tell)
    if channel:
        files = _in_channel(files, channel, tell)
    return FileBatch(files, [*paths, *(file.path for file in files), *filter(None, [segments])], tell, title, cores)


def expand(paths: Iterable[Path]) -> list[Path]:
    """Replace each folder by the audio under it."""
    files = []
    for path in paths:
        inside = [path / file for file in audio_files(path)] if path.is_dir() else [path]
        if not inside:
            raise Refusal(f"{path} holds no audio files.")
        files += inside
    return files


def _listed_in(tables: Sequence[Path], tell: Tell) -> list[InputFile]:
    by_file = defaultdict(list)
    for number, (place, cells) in enumerate(row for table in tables for row in _rows_of(table, tell)):
        start, end = (None if isnan(place[edge]) else place[edge] for edge in ("start", "end"))
        channel = int(place["channel"]) if place.get("channel") else None
        by_file[place["path"], place["file"]].append(InputRow(number, start, end, channel, cells))
    return [InputFile(Path(path), name, rows, is_listed=True) for (path, name), rows in by_file.items()]


def _rows_of(table: Path, tell: Tell) -> Iterator[tuple[dict, dict[str, str]]]:
    """Yield each row's place in its recording, and its other cells."""
    from vocalsift.corpus.readers.table import read_rows

    try:
        cells, listing = read_rows(table)
    except Unsure as unsure:  # its remedy is a line of the config, which is not read here
        raise Refusal(f"{unsure.doubt} Name its columns file and, if it has them, start and end.") from None
    for note in listing.notes:
        tell(note)
    own = cells.drop(columns=["file", "start", "end", "channel"], errors="ignore")
    return zip(listing.table.to_dict("records"), own.to_dict("index").values(), strict=True)


def _with_turns(files: Sequence[InputFile], path: Path, tier: str | None, tell: Tell) -> list[InputFile]:
    from vocalsift.corpus.turns.matching import match_turns

    matched = match_turns([path], [file.path for file in files], tier)
    for message in [*matched.notes, *(f"Warning: {warning}" for warning in matched.warnings)]:
        tell(message)

    def with_rows(file: InputFile) -> InputFile:
        turns = matched.turns.get(file.path, [])
        rows = [InputRow(0, turn.start, turn.end, turn.channel, {"turn": turn.name, **turn.columns}) for turn in turns]
        return file._replace(rows=rows, is_listed=True)

    return list(map(with_rows, files))


def _in_channel(files: Sequence[InputFile], channel: int, tell: Tell) -> list[InputFile]:
    """Rows that name another channel are left out."""
    if n_others := sum(row.channel not in (None, channel) for file in files for row in file.rows):
        tell(f"Left out {counted(n_others, 'row')} of other channels than {channel}.")
    chosen = []
    for file in files:
        rows = [row._replace(channel=channel) for row in file.rows if row.channel in (None, channel)]
        if rows or not file.rows:
            chosen.append(file._replace(rows=rows))
    if not chosen:
        raise Refusal(f"No row is in channel {channel}.")
    return chosen
