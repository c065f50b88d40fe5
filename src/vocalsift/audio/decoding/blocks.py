"""Recordings to blocks of samples, refusing those that are not whole."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from soundfile import LibsndfileError, SoundFile

from vocalsift.audio.decoding import sndfile
from vocalsift.audio.decoding.marks import ends_with_its_last_page
from vocalsift.audio.decoding.reader import BLOCK, CUT_SHORT, Reader
from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal

LOWEST_RATE, HIGHEST_RATE = 8000, 768_000
# 24 dB over full scale: more than float recorders and lossy codecs give, and less than any speech on the 16-bit scale.
LARGEST_SAMPLE = 16
# A segment's end may pass the file's by this many seconds, as Kaldi allows, since times are often rounded.
END_SLACK = 0.5


class PastTheEnd(Refusal):
    """A segment that the recording does not reach."""


@contextmanager
def opened(path: str | Path) -> Iterator[Reader]:
    """Yield a reader of the file. A `Refusal` gives the cause, not the name."""
    path = Path(path)
    if not path.is_file():
        raise Refusal("there is no such file")
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb", buffering=0))
            head = file.read(1024)
        except OSError as error:
            raise Refusal(f"it cannot be opened ({error.strerror})") from None
        if not head:
            raise Refusal("it is empty")
        if head.startswith(b"version https://git-lfs"):
            raise Refusal("it is a Git LFS pointer, not audio; run `git lfs pull`")
        try:
            sound = stack.enter_context(SoundFile(os.fsencode(path)))
        except (LibsndfileError, TypeError):  # libsndfile does not know the format
            sound = None
        reader = _reader(sound, file, head)
        check_rate(reader.encoding.rate)
        yield reader


def seconds_of(path: str | Path) -> float:
    """Return a recording's length. It is infinite if the file cannot be read, which whoever decodes it will report."""
    try:
        with opened(path) as reader:
            return reader.seconds
    except Refusal:
        return math.inf


def _reader(sound: SoundFile | None, file: BinaryIO, head: bytes) -> Reader:
    """Choose libsndfile wherever it reaches the end of the audio, and FFmpeg for the rest."""
    if sound is None:
        if head.startswith(b"caff") and sndfile.promised_bytes(file):
            raise Refusal(CUT_SHORT)  # libsndfile opens it only when padded, and FFmpeg would not notice
    elif sound.format != "OGG" and not sound.subtype.startswith("MPEG"):
        if sndfile.has_true_length(sound, file, head):
            return sndfile.reader_of(sound)
        sound = None

    from vocalsift.audio.decoding import ffmpeg

    contents = ffmpeg.survey(file)
    if sound is not None:  # an Ogg or MP3 file
        # libsndfile guesses the length of an MP3 that states none. In Ogg it trusts the end marks, and closes gaps.
        error = abs(sound.frames / sound.samplerate - contents.seconds)
        if sound.format == "OGG":
            reads_it_whole = error < ffmpeg.JITTER_SECONDS and ends_with_its_last_page(file)
        else:
            reads_it_whole = error < (ffmpeg.PADDING_SECONDS if contents.has_stated_length else 1 / sound.samplerate)
        if reads_it_whole:
            return sndfile.reader_of(sound)
    return ffmpeg.reader_of(contents)


def check_rate(rate: float) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise Refusal(f"its rate is {rate} Hz, outside the limits of {LOWEST_RATE} to {HIGHEST_RATE} Hz")


def read_blocks(reader: Reader, start: float | None = None, end: float | None = None) -> Iterator[FloatArray]:
    """Yield the float32 samples between `start` and `end` seconds, shaped (samples, channels)."""
    rate, channels, _ = reader.encoding
    first = position = round((start or 0) * rate)
    last = np.inf if end is None else round(end * rate)
    while position < last:
        count = int(min(BLOCK // channels, last - position))
        block = reader.read(position, count)
        position += len(block)
        if len(block):
            check_samples(block)
            yield block
        if len(block) < count:
            break
    if position == first:
        raise PastTheEnd(f"it ends before start ({start:g} s)") if start else Refusal("it has a header but no samples")
    if end is not None and position / rate < end - END_SLACK:
        raise PastTheEnd(f"it ends at {position / rate:.2f} s, before end ({end:g} s)")


def check_samples(block: FloatArray) -> None:
    peak = max(block.max(initial=0), -block.min(initial=0))
    if not np.isfinite(peak):
        raise Refusal("it holds samples that are NaN or infinite")
    if peak > LARGEST_SAMPLE:
        raise Refusal(
            "its samples go far beyond the full scale of -1 to 1; if they are 16-bit values as floats, "
            "divide them by 32768"
        )
