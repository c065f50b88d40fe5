"""Read with libsndfile, which is the quickest for plain files but trusts their headers."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import BinaryIO

import numpy as np
from soundfile import LibsndfileError, SoundFile

from vocalsift.audio.decoding.reader import (
    BLOCK,
    CUT_SHORT,
    DAMAGED,
    LOSSLESS,
    Encoding,
    Padded,
    Reader,
    Sequential,
    refuse_if_too_long,
)
from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal

BYTES_PER_SAMPLE = {"PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
# libsndfile's names for the codecs that FFmpeg reads too, where the two differ.
CODECS = {"MPEG_LAYER_III": "mp3", "MPEG_LAYER_II": "mp2", "ULAW": "pcm_mulaw", "ALAW": "pcm_alaw"}
UNKNOWN_LENGTH = 1 << 62
# Programs that write to a pipe cannot know the size, and put about 2 or 4 GB in its place.
STREAMED_SIZE = 0x7FFF0000
# Some programs count the header as audio, and so promise this many bytes too many at most.
SLOPPY_BYTES = 80
# More bytes than this after the stated end of a WAV file are audio, unless they start like a tag.
SHORTEST_SURPLUS = 1024
TAG = re.compile(rb"[A-Za-z]{2}[A-Za-z0-9]")


def reader_of(sound: SoundFile) -> Reader:
    seconds = sound.frames / sound.samplerate
    refuse_if_too_long(seconds)
    is_lossless = sound.subtype in BYTES_PER_SAMPLE or sound.subtype.startswith("ALAC")
    codec = LOSSLESS if is_lossless else CODECS.get(sound.subtype, sound.subtype.lower())
    encoding = Encoding(sound.samplerate, sound.channels, codec)
    if is_lossless or codec.startswith("pcm"):
        return Reader(encoding, seconds, partial(_read, sound))
    return Reader(encoding, seconds, Sequential(encoding, partial(_blocks, sound.name)).read)


class _ForwardOnly(SoundFile):
    """soundfile seeks after every read of a seekable file, and in an MP3 a seek loses the bits of earlier frames."""

    def seekable(self) -> bool:
        return False


def _blocks(name: bytes) -> Iterator[FloatArray]:
    with _ForwardOnly(name) as sound:
        step = BLOCK // sound.channels
        for first in range(0, sound.frames, step):
            yield _read(sound, first, step)


def _read(sound: SoundFile, first: int, count: int) -> FloatArray:
    count = min(count, sound.frames - first)
    if count <= 0:
        return np.empty((0, sound.channels), np.float32)
    try:
        if sound.seekable() and sound.tell() != first:
            sound.seek(first)
        # libsndfile would convert 16-bit samples to the same floats, but takes three times as long.
        block = sound.read(count, "int16" if sound.subtype == "PCM_16" else "float32", always_2d=True)
    except LibsndfileError:
        raise Refusal(DAMAGED) from None
    if len(block) < count:
        raise Refusal(CUT_SHORT)
    return block * np.float32(2**-15) if block.dtype == np.int16 else block


def has_true_length(sound: SoundFile, file: BinaryIO, head: bytes) -> bool:
    """Return False if the recorder stopped before it wrote the length into the header.

    Raise a `Refusal` if the file is cut short, since libsndfile reads what is left of it without an error.
    """
    if not 0 < sound.frames < UNKNOWN_LENGTH:
        return False
    size, audio_bytes = file.seek(0, io.SEEK_END), sound.frames * _frame_bytes(sound)
    is_riff = head.startswith(b"RIFF")
    stated_size = 8 + int.from_bytes(head[4:8], "little") if is_riff else 0
    if stated_size == size or sound.format == "FLAC":
        return True
    if audio_bytes < stated_size < size - SHORTEST_SURPLUS:
        file.seek(stated_size + stated_size % 2)
        if not TAG.match(file.read(3)):
            return False
    # libsndfile takes the length of the first two formats from the file's size alone.
    if sound.format == "NIST":
        count = re.search(rb"sample_count -i (\d+)", head)
        is_cut_short = count and sound.frames < int(count[1])
    elif sound.format == "W64":
        is_cut_short = size < int.from_bytes(head[16:24], "little") < UNKNOWN_LENGTH
    else:
        is_cut_short = audio_bytes + SLOPPY_BYTES * is_riff < promised_bytes(file)
    if is_cut_short:
        raise Refusal(CUT_SHORT)
    return True


def promised_bytes(file: BinaryIO) -> int:
    """Return how much audio the header promises, or 0 if it does not say."""
    with suppress(LibsndfileError), SoundFile(Padded(file, 2 * STREAMED_SIZE)) as padded:
        if (padded.frames + 1) * _frame_bytes(padded) <= STREAMED_SIZE:
            return padded.frames * _frame_bytes(padded)
    return 0


def _frame_bytes(sound: SoundFile) -> int:
    return sound.channels * BYTES_PER_SAMPLE.get(sound.subtype, 1)
