"""Open every recording once, and remember what was learnt of files that have not changed."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import ConfigDict, TypeAdapter

from vocalsift.audio.bands import band_levels
from vocalsift.audio.clipping import ClippingMeter
from vocalsift.audio.copies.fingerprints import Fingerprinter
from vocalsift.audio.decoding.blocks import PastTheEnd, opened, read_blocks
from vocalsift.audio.decoding.channels import separate_channels
from vocalsift.audio.decoding.reader import LOSSLESS, Reader
from vocalsift.audio.signals import WHOLE, Extent, mono
from vocalsift.base.errors import Refusal, counted
from vocalsift.base.files import signature, write_bytes
from vocalsift.base.parallel import Workers
from vocalsift.corpus.listing import Listing, places
from vocalsift.corpus.problems import Problem
from vocalsift.corpus.table import TURNS
from vocalsift.corpus.utterances import AudioPart

PART, SOUND = "(part)", "(sound)"  # the columns that hold each row's AudioPart and Sound


class Sound(NamedTuple):
    """What is learnt of an utterance by decoding it."""

    id: str  # a digest of the samples
    signature: str  # of its file
    seconds: float
    peak: float
    clipped: float  # the share of its samples
    emptiness: str | None  # why there is nothing to analyse, if so
    rate: int
    channels: int
    codec: str
    fingerprint: bytes
    band_levels: bytes


# The file in which a check keeps each part's sound, under the part's `repr`.
_MEMORY = TypeAdapter(
    dict[str, Sound], config=ConfigDict(ser_json_bytes="hex", val_json_bytes="hex", ser_json_inf_nan="constants")
)


def sounds_of(listing: Listing) -> pd.DataFrame:
    """Return the fields of the rows' sounds as columns."""
    return pd.DataFrame(listing[SOUND].tolist(), listing.table.index, Sound._fields)


def scan(listing: Listing, workers: Workers, memory: Path | None) -> None:
    """Give each row its sound, or leave it out with the problem that it cannot be read."""
    remembered = {}
    if memory:
        with suppress(OSError, ValueError):  # a memory that is absent or damaged only costs time
            remembered = _MEMORY.validate_json(memory.read_bytes())
    wanted = list(map(AudioPart.of, listing.table.filter(["path", "start", "end", "channel", TURNS]).itertuples()))
    by_file = defaultdict(list)
    for part in wanted:
        by_file[part.path].append(part)
    found: dict[AudioPart, Sound | Problem] = {}
    for results in workers.map(partial(_scan_file, remembered), by_file.values(), "files"):
        found |= results
    learnt = {repr(part): sound for part, sound in found.items() if isinstance(sound, Sound)}
    if memory and learnt != remembered:
        write_bytes(memory, _MEMORY.dump_json(learnt))
    listing[PART], listing[SOUND] = wanted, [found[part] for part in wanted]
    is_faulty = np.array([isinstance(sound, Problem) for sound in listing[SOUND]], bool)
    for fault, place in zip(listing[SOUND][is_faulty], places(listing.table[is_faulty]), strict=True):
        listing.problems.append(replace(fault, place=f"{place} [{fault.place}]" if fault.place else place))
    listing.keep(~is_faulty)


def _scan_file(remembered: dict[str, Sound], parts: list[AudioPart]) -> Mapping[AudioPart, Sound | Problem]:
    """Measure the segments of one file through one reader, which is opened only if one of them is new."""
    stamp = signature(parts[0].path)
    known = {part: sound for part in parts if (sound := remembered.get(repr(part))) and sound.signature == stamp}
    if known.keys() == set(parts):
        return known
    try:
        with opened(parts[0].path) as reader:
            # A row that is the whole file has its channels judged as it is read.
            cuts_mixture = any(part.channel is None and part.spans != (WHOLE,) for part in parts)
            separate = separate_channels(reader) if cuts_mixture else ()
            return {
                part: _unmixable(separate) if separate and not part.channel else _scan_part(reader, part, stamp)
                for part in parts
            }
    except Refusal as refusal:
        return dict.fromkeys(parts, Problem(str(refusal)))


def _unmixable(channels: tuple[int, ...]) -> Problem:
    lines = " or ".join(f"`channel: {number}`" for number in channels)
    remedy = f"Put {lines} under `corpus:` in the config, or give a table a column named channel."
    return Problem("its channels carry different things, which are never mixed", remedy=remedy)


def _scan_part(reader: Reader, part: AudioPart, stamp: str) -> Sound | Problem:
    encoding = reader.encoding
    if part.channel and part.channel > encoding.channels:
        remedy = "If a column named channel means something else, set `columns: {channel: null}`."
        return Problem(f"it has no channel {part.channel}, only {counted(encoding.channels, 'channel')}", remedy=remedy)
    extent = Extent(encoding.rate)
    digest = hashlib.sha256(str(encoding.rate).encode())
    fingerprinter = Fingerprinter(encoding.rate)
    clipping = ClippingMeter(is_lossy=encoding.codec != LOSSLESS)
    try:
        for span in part.spans:
            for block in mono(read_blocks(reader, *span), extent, part.channel):
                digest.update(block.data)
                fingerprinter.add(block)
                clipping.add(block)
    except PastTheEnd as refusal:
        remedy = (
            "Give start and end in seconds, or copy the recording again if it was cut. "
            "If the table's times are not cuts, set `columns: {start: null}`."
        )
        return Problem("the recording ends before its segment does", str(refusal), remedy)
    except Refusal as refusal:
        return Problem(str(refusal))
    if extent.separate_channels and part.spans == (WHOLE,):
        return _unmixable(extent.separate_channels)
    levels = band_levels(fingerprinter.power / max(fingerprinter.n_anchors, 1))
    facts = (extent.seconds, extent.peak, clipping.share, extent.emptiness, *encoding)
    return Sound(digest.hexdigest()[:24], stamp, *facts, fingerprinter.fingerprint, levels)
