"""Audio files to blocks of mono samples, refusing those that are not whole."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal

LONGEST_HOURS = 12
LOWEST_RATE, HIGHEST_RATE = 8000, 768_000
# Far above float audio on the 16-bit scale, and far below what would overflow float32 when squared.
LARGEST_SAMPLE = 1e6
BLOCK = 1 << 19
# A segment's end may pass the file's by this many seconds, since times are often rounded.
END_SLACK = 0.05
# Programs that write to a pipe cannot know the length, and put about 2 or 4 GB in its place.
STREAMED_SIZE = 0x7FFF0000

Decoded = tuple[int, Iterator[FloatArray]]


@contextmanager
def decoded(path: str | Path, start: float | None = None, end: float | None = None) -> Iterator[Decoded]:
    """Yield the rate and the float32 blocks between `start` and `end`. A `Refusal` gives the cause, not the name."""
    if not Path(path).is_file():
        raise Refusal("there is no such file")
    try:
        with Path(path).open("rb") as file:
            head = file.read(1024)
    except OSError as error:
        raise Refusal(f"it cannot be opened ({error.strerror})") from None
    if not head:
        raise Refusal("it is empty")
    if head.startswith(b"version https://git-lfs"):
        raise Refusal("it is a Git LFS pointer, not audio; run `git lfs pull`")
    needs_av = (
        head[4:8] == b"ftyp" or (head.startswith(b"NIST") and b"shorten" in head) or str(path).lower().endswith(".aac")
    )
    with (_with_av if needs_av else _with_sndfile)(str(path), head, start or 0, end) as (rate, blocks):
        check_rate(rate)
        yield rate, _checked(blocks, rate, start or 0, end)


def check_rate(rate: float) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise Refusal(f"its rate is {rate} Hz, outside the limits of {LOWEST_RATE} to {HIGHEST_RATE} Hz")


def to_mono(block: FloatArray) -> FloatArray:
    """Average the channels of `block`, shaped (samples, channels), if all its samples are sound."""
    if block.size and not -LARGEST_SAMPLE <= block.min() <= block.max() <= LARGEST_SAMPLE:
        raise Refusal("it holds samples that are NaN, infinite or absurdly large")
    if block.shape[1] == 1:
        return block[:, 0]
    return sum(block.T[1:], block.T[0]) / np.float32(block.shape[1])


def _refuse_if_too_long(seconds: float) -> None:
    if seconds > LONGEST_HOURS * 3600:
        raise Refusal(f"it claims {seconds / 3600:.0f} hours of audio, beyond the limit of {LONGEST_HOURS}; split it")


def _checked(blocks: Iterator[FloatArray], rate: int, start: float, end: float | None) -> Iterator[FloatArray]:
    seconds = 0.0
    for block in blocks:
        seconds += len(block) / rate
        _refuse_if_too_long(seconds)
        yield to_mono(block)
    if not seconds:
        raise Refusal(f"it ends before start ({start:g} s)" if start else "it has a header but no samples")
    if end is not None and start + seconds < end - END_SLACK:
        raise Refusal(f"it ends at {start + seconds:.2f} s, before end ({end:g} s)")


@contextmanager
def _with_sndfile(path: str, head: bytes, start: float, end: float | None) -> Iterator[Decoded]:
    def blocks() -> Iterator[FloatArray]:
        first = min(round(start * file.samplerate), file.frames)
        last = file.frames if end is None else min(round(end * file.samplerate), file.frames)
        position = file.seek(first) if 0 < first < last else first
        while position < last:
            block = file.read(min(BLOCK // file.channels, last - position), "float32", always_2d=True)
            if not len(block):
                # The length of an MP3 is an estimate unless its first frame states it.
                if file.format == "MP3" and b"Xing" not in head and b"Info" not in head:
                    return
                raise Refusal("it is cut short; copy it again")
            position += len(block)
            yield block

    try:
        file = soundfile.SoundFile(path)
    except (soundfile.LibsndfileError, TypeError):
        raise Refusal("it is not audio in a known format, or its header is damaged") from None
    with file:
        if _is_cut_short(file, head):
            raise Refusal("it is cut short: its header promises more audio than it holds; copy it again")
        _refuse_if_too_long(file.frames / file.samplerate)
        try:
            yield file.samplerate, blocks()
        except soundfile.LibsndfileError:
            raise Refusal("it is damaged or cut short; copy it again") from None


def _is_cut_short(file: soundfile.SoundFile, head: bytes) -> bool:
    """libsndfile reads what is left of such a file without an error, and notes the fact only in its log."""
    if count := re.search(rb"sample_count -i (\d+)", head if file.format == "NIST" else b""):
        return file.frames < int(count[1])
    if file.format == "OGG":
        return "end-of-stream" in file.extra_info.lower() or file.frames >= 1 << 62
    sizes = re.findall(
        r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)",
        file.extra_info,
        re.MULTILINE,
    )
    return any(int(held) + 1 < int(promised) < STREAMED_SIZE for promised, held in sizes)


@contextmanager
def _with_av(path: str, head: bytes, start: float, end: float | None) -> Iterator[Decoded]:
    try:
        import av
    except ImportError:
        raise Refusal("M4A and shorten-coded SPHERE need PyAV: install vocalsift with its 'av' extra") from None

    def blocks(container: Any, rate: int) -> Iterator[FloatArray]:
        resampler, position = av.AudioResampler(format="fltp"), 0
        first, last = round(start * rate), None if end is None else round(end * rate)
        for packed in container.decode(audio=0):
            for frame in resampler.resample(packed):
                samples = np.asarray(frame.to_ndarray(), np.float32).T
                yield samples[max(first - position, 0) : None if last is None else max(last - position, 0)]
                position += frame.samples
            if last is not None and position >= last:
                return
        if position / rate < (container.duration or 0) / av.time_base - 0.25 and container.format.name != "aac":
            raise Refusal("it is cut short; copy it again")

    # Naming the format keeps FFmpeg from following a playlist that poses as audio.
    demuxer = "nistsphere" if head.startswith(b"NIST") else "mp4" if head[4:8] == b"ftyp" else "aac"
    try:
        with Path(path).open("rb") as file, av.open(file, "r", demuxer) as container:
            _refuse_if_too_long((container.duration or 0) / av.time_base)
            rate = container.streams.audio[0].codec_context.sample_rate
            yield rate, blocks(container, rate)
    except (av.FFmpegError, IndexError):
        raise Refusal("it is damaged, cut short or without sound") from None
