"""Published layouts that are tables with a few habits of their own: MSP-Podcast, MELD and Hugging Face's."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from vocalsift.corpus.listing import Listing, stacked
from vocalsift.corpus.locating import locate
from vocalsift.corpus.readers import table
from vocalsift.corpus.readers.folders import Folders
from vocalsift.corpus.readers.namings import codes
from vocalsift.corpus.recordings import folder_of, name_of, printable, stem_of
from vocalsift.corpus.request import Request
from vocalsift.corpus.tables.cells import read_sheet
from vocalsift.corpus.tables.columns import find_column
from vocalsift.corpus.vocabulary import SYNONYMS, split_within

_MSP_TABLE = re.compile(r"(labels/)?labels_con[sc]ensus\.csv", re.IGNORECASE)
_MSP_LABELS = codes("A:angry C:contempt D:disgusted F:fearful H:happy N:neutral O:other S:sad U:surprised X:")
_MELD_TABLE = re.compile(r"(?:.*/)?(train|dev|test)_sent_emo\.csv")
_MELD_FOLDERS = {"train": "train_splits", "dev": "dev_splits_complete", "test": "output_repeated_splits_test"}
_MELD_FAULTS = {
    ("train", "dia125_utt3"): "it is broken in the published corpus",
    ("dev", "dia110_utt7"): "it is missing from the published corpus",
}
_METADATA = re.compile(r"([^/]+/){0,2}metadata\.(csv|jsonl|parquet)")


def _decode(listing: Listing, typed: str, meaning: Callable[[str], str]) -> None:
    if column := find_column(typed, listing.typed):
        listing.change(listing.typed[column], meaning)


def msp_tables(request: Request) -> list[str]:
    return request.matching(_MSP_TABLE)


def read_msp_podcast(request: Request) -> Listing:
    if not (tables := msp_tables(request)):
        raise request.lacking("Labels/labels_consensus.csv")
    audio = next(filter(Path.is_dir, (request.folder / "Audios", request.folder.parent / "Audios")), request.folder)
    listing = table.read_tables(request, tables[-1:], audio=audio)
    _decode(listing, "EmoClass", lambda letter: _MSP_LABELS.get(letter.strip(), letter))
    return listing


def meld_tables(request: Request) -> list[str]:
    """Of two copies of one table, the one nearer the root is read."""
    deepest_first = sorted(request.matching(_MELD_TABLE), key=len, reverse=True)
    return sorted({name_of(file): file for file in deepest_first}.values())


def read_meld(request: Request) -> Listing:
    if not (tables := meld_tables(request)):
        raise request.lacking("train_sent_emo.csv")
    listing = stacked([_meld_split(request.folder / file, request) for file in tables])
    _decode(listing, "Emotion", lambda label: SYNONYMS.get(label.strip().lower(), label))
    return listing


def _meld_split(path: Path, request: Request) -> Listing:
    """Unless a user has added a column of files, a row's clip is named by its numbers, in its split's folder."""
    split, media = path.name.partition("_")[0], request.media
    # The times in its tables are places in an episode, and cut nothing.
    sheet = read_sheet(path, chosen={"start": None, **request.chosen})
    cells = sheet.cells = sheet.cells.assign(split=split)
    if sheet.file_column():
        return locate(table.rows_of(sheet), request.audio or [path.parent, request.folder])
    sheet.sound_cells("Dialogue_ID", "Utterance_ID", "Emotion")
    split_of_folder = cache(lambda folder: split_within((media.folder / folder).name))
    own = [file for file in media.all_recordings if split_of_folder(folder_of(file)) == split]
    clips = {stem_of(file): printable(file) for file in own}
    names = "dia" + cells["Dialogue_ID"].str.strip() + "_utt" + cells["Utterance_ID"].str.strip()
    sheet.cells = cells.assign(file=[clips.get(name, f"{_MELD_FOLDERS[split]}/{name}.mp4") for name in names])
    listing = locate(table.rows_of(sheet), [media.folder])
    faults = [_MELD_FAULTS.get((split, name)) for name in names]
    listing.skip(faults, reason=faults)
    return listing


def is_audiofolder(request: Request) -> bool:
    """Many tables are called metadata, so this asks for Hugging Face's column too."""
    if not request.is_folder or not (tables := _metadata(request)):
        return False
    if not table.lists_files(request, tables[0], labelled=True) and Folders(request).sure_level():
        return False
    return "file_name" in read_sheet(request.folder / tables[0], preview=True).cells


def read_audiofolder(request: Request) -> Listing:
    if not (tables := _metadata(request) or request.matching(_METADATA)):
        raise request.lacking("a metadata.csv, .jsonl or .parquet")
    listing = table.read_tables(request, tables, file="file_name")
    splits = [split_within(folder_of(file)) for file in listing["file"]]
    if all(splits) and not find_column("split", listing.typed):
        listing.add_cells({"split": splits}, request.chosen)
    return listing


def _metadata(request: Request) -> list[str]:
    """Return the table at the root, or else that of each split."""
    by_folder = {folder_of(file): file for file in reversed(request.matching(_METADATA))}
    if "" in by_folder:
        return [by_folder[""]]
    return sorted(file for folder, file in by_folder.items() if split_within(folder))
