"""The audio of a file's rows. It is decoded as a study's rows are, and then waits in one array or temporary file."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vocalsift.audio.decoding.blocks import opened
from vocalsift.audio.decoding.channels import separate_channels
from vocalsift.audio.signals import Extent, Span, blocks_of, gathered, read_audio, read_segments
from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal
from vocalsift.batch.files import InputFile, InputRow
from vocalsift.dsp.framing import Signal, Stretch


class RowAudio(NamedTuple):
    """A row in one channel, or in the mixture of those that carry the same. `start` and `end` are seconds."""

    channel: int | None
    start: float
    end: float
    signal: Signal
    source: Extent


def audio_of_rows(file: InputFile, rate: int, band: int | None = None) -> list[list[RowAudio]]:
    """Return the audio of each row: once, or once for each channel if the file's channels carry different things."""
    if not file.rows:
        raise Refusal("none of the turns is in a file of this name")
    separate: tuple[int, ...] = ()
    if not file.is_listed:  # the one row is the whole file, so decoding it also judges its channels
        [row] = file.rows
        whole = read_audio(file.path, rate, band=band, channel=row.channel)
        if not (separate := whole.source.separate_channels):
            return [[RowAudio(row.channel, 0.0, len(whole.signal) / rate, whole.signal, whole.source)]]
    elif any(row.channel is None for row in file.rows):
        with opened(file.path) as reader:
            separate = separate_channels(reader)

    def channels_of(row: InputRow) -> Sequence[int | None]:
        return [row.channel] if row.channel or not separate else separate

    by_channel: dict[int | None, set[Span]] = defaultdict(set)
    for row in file.rows:
        for channel in channels_of(row):
            by_channel[channel].add((row.start, row.end))
    decoded = {channel: _decoded(file.path, spans, rate, band, channel) for channel, spans in by_channel.items()}
    return [[decoded[channel][row.start, row.end] for channel in channels_of(row)] for row in file.rows]


def _decoded(path: Path, spans: set[Span], rate: int, band: int | None, channel: int | None) -> dict[Span, RowAudio]:
    in_order = sorted(spans, key=lambda span: (span[0] or 0, span[1] or math.inf))
    found: list[tuple[int, Extent]] = []

    def blocks() -> Iterator[FloatArray]:
        for audio in read_segments(path, in_order, rate, band, channel):
            found.append((len(audio.signal), audio.source))
            yield from blocks_of(audio.signal)

    samples, first, decoded = gathered(chain([np.empty(0, np.float32)], blocks())), 0, {}
    for span, (length, source) in zip(in_order, found, strict=True):
        start = span[0] or 0.0
        end = start + length / rate if span[1] is None else span[1]
        decoded[span] = RowAudio(channel, start, end, Stretch(samples, first, first + length), source)
        first += length
    return decoded
