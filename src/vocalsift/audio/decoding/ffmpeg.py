"""Read with FFmpeg whatever phones, browsers and cameras record, and tell whether such a file is whole."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby
from typing import Any, BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer

from vocalsift.audio.decoding.marks import without_inner_tags
from vocalsift.audio.decoding.reader import (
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

# Formats that hold their own sound. Playlists and scripts, which name other files or addresses, are not among them.
FORMATS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,tta,w64,wav,wv"
# In these formats, packets are arbitrary runs of bytes, so a short last one is no sign of damage.
UNFRAMED = ("aiff", "au", "caf", "nistsphere", "w64", "wav")
# These demuxers skip a page or cluster that is incomplete or fails its checksum, and only log an error. The stated
# length cannot reveal that, since browsers take it from a clock.
SKIPPING = ("ogg", "matroska,webm")
# These demuxers ignore a truncated last page or frame. Padding the file by its largest size makes them report it.
PADDING_BYTES = {"ogg": 65307, "mp3": 2881}
# These formats have no gaps between packets, so missing sound means damage. In other formats it is a pause.
COUNTED = ("flac", "mp3", "nistsphere")
# Trimming the end of a short Ogg file can leave a negative duration, which FFmpeg reports as unsigned.
WRAPPED = 1 << 31
# Codecs pad the start and the end, and containers round, by less than this many seconds.
PADDING_SECONDS = 0.25
# Browsers take timestamps from a clock. Only sound that is later than this many seconds follows a gap.
JITTER_SECONDS = 0.1
# In a pause AMR sends frames of at most this many bytes, which FFmpeg does not decode.
AMR_PAUSE_BYTES, AMR_FRAME_SECONDS = 7, 0.02
SAMPLES_PER_BLOCK = 1 << 16

# What a decoder gives: a frame, or the seconds of a pause.
Decoded = av.AudioFrame | float

_logging_lock = threading.Lock()


class SoundTrack(NamedTuple):
    stream_index: int
    encoding: Encoding
    start: float  # in seconds


class Contents(NamedTuple):
    """What the packets of a whole file add up to."""

    file: BinaryIO
    tracks: list[SoundTrack]
    seconds: float  # of the first track
    has_stated_length: bool
    span: float  # seconds from the first sound of any track to the last, with the pauses that have no packets


def survey(file: BinaryIO) -> Contents:
    """Pass over a file without decoding it, and refuse it unless it is whole."""
    with _opened(Padded(file)) as container:
        format_name = container.format.name
        duration = container.duration
        tracks = _sound_tracks(container)
    if format_name == "mp3" and (joined := without_inner_tags(file)) is not file:
        file, duration = joined, None
    with _opened(Padded(file, 16), format_name) as container:
        # A length that grows with the file is only an estimate from the bit rate.
        stated = duration / av.time_base if duration and duration == container.duration else None
    refuse_if_too_long(stated or 0)
    view = Padded(file, PADDING_BYTES.get(format_name, 0))
    with _reported_errors() as errors, _opened(view, format_name) as container:
        seconds, ends = _packet_times(_whole_packets(container, view), tracks[0])
    end = max(ends.values(), default=0)
    if format_name in SKIPPING:
        if any(reporter == format_name for _, reporter, _ in errors):
            raise Refusal(DAMAGED)
    elif stated and end and end < stated - PADDING_SECONDS:
        raise Refusal(CUT_SHORT)
    if format_name == "flac":  # FFmpeg drops a damaged frame, but the later ones keep their times
        seconds = end
    seconds = seconds or stated or 0
    span = max(ends.get(track.stream_index, 0) for track in tracks) - min(track.start for track in tracks)
    return Contents(file, tracks, seconds, stated is not None, max(span, seconds) or math.inf)


def reader_of(contents: Contents) -> Reader:
    """Return a reader of all sound tracks, as channels side by side at the highest of their rates."""
    tracks = contents.tracks
    rate = max(track.encoding.rate for track in tracks)
    readers = [
        Sequential(track.encoding._replace(rate=rate), partial(_blocks, contents, track, rate)) for track in tracks
    ]

    def side_by_side(first: int, count: int) -> FloatArray:
        blocks = [reader.read(first, count) for reader in readers]
        length = max(map(len, blocks))
        return np.hstack([np.pad(block, ((0, length - len(block)), (0, 0))) for block in blocks])

    encoding = Encoding(rate, sum(track.encoding.channels for track in tracks), tracks[0].encoding.codec)
    return Reader(encoding, contents.span, side_by_side if len(readers) > 1 else readers[0].read)


@contextmanager
def _opened(view: Padded, format_name: str | None = None) -> Iterator[InputContainer]:
    options = {"format_whitelist": FORMATS, "protocol_whitelist": "none", "ignore_length": "1"}
    demuxer = format_name and format_name.partition(",")[0]
    try:
        container = av.open(view, "r", demuxer, container_options=options, metadata_errors="ignore")
    except av.FFmpegError:
        raise Refusal("it is not audio in a known format, or it is damaged or cut short") from None
    with container:
        try:
            yield container
        except av.FFmpegError:
            raise Refusal(DAMAGED) from None


@contextmanager
def _reported_errors() -> Iterator[list[tuple[int, str, str]]]:
    """Collect the level, reporter and text of FFmpeg's errors, and leave its logging as it was."""
    with _logging_lock, av.logging.Capture() as errors:
        level = av.logging.get_level()
        skips_repeats = av.logging.get_skip_repeated()
        av.logging.set_level(av.logging.ERROR)
        av.logging.set_skip_repeated(False)
        try:
            yield errors
        finally:
            av.logging.set_level(level)
            av.logging.set_skip_repeated(skips_repeats)


def _sound_tracks(container: InputContainer) -> list[SoundTrack]:
    tracks = []
    for stream in container.streams.audio:
        context = stream.codec_context
        if context and context.channels and context.sample_rate:
            is_lossless = context.codec.lossless and context.codec.name not in ("pcm_u8", "pcm_s8")
            codec = LOSSLESS if is_lossless else context.codec.name.removesuffix("float")  # as in "mp3float"
            start = float((stream.start_time or 0) * (stream.time_base or 0))
            tracks.append(SoundTrack(stream.index, Encoding(context.sample_rate, context.channels, codec), start))
    if not tracks:
        raise Refusal("it has no sound track that can be decoded")
    return tracks


def _packet_times(packets: Iterator[av.Packet], track: SoundTrack) -> tuple[float, dict[int, float]]:
    """Return the seconds of `track`, and when the last packet of each stream ends. Only timestamped packets count."""
    seconds = 0.0
    ends: dict[int, float] = {}
    for packet in packets:
        if packet.pts is None or packet.time_base is None:
            continue
        tick = float(packet.time_base)
        ticks = packet.duration or 0
        duration = ticks * tick if ticks < WRAPPED else 0
        ends[packet.stream_index] = max(ends.get(packet.stream_index, 0), packet.pts * tick + duration)
        if packet.stream_index == track.stream_index and not packet.is_discard:
            seconds += duration
    return seconds, ends


def _whole_packets(container: InputContainer, view: Padded) -> Iterator[av.Packet]:
    """Yield the packets before the padding, and refuse one that is incomplete."""
    is_framed = container.format.name not in UNFRAMED
    try:
        for packet in container.demux():
            start = packet.pos or 0
            stop = start + packet.size
            # What reaches the very end of the padding is no frame, but a tag or other bytes after the last one.
            if view.size <= start or view.size < view.padded_size == stop:
                return
            if is_framed and (packet.is_corrupt or view.size < stop < view.padded_size):
                raise Refusal(DAMAGED)
            yield packet
    except av.InvalidDataError:
        if view.position <= view.size:  # else it is the padding that is invalid
            raise


def _blocks(contents: Contents, track: SoundTrack, rate: int) -> Iterator[FloatArray]:
    """Yield the samples of one track at `rate`, from when the first of the tracks starts."""
    delay = track.start - min(other.start for other in contents.tracks)
    length = 0
    with _opened(Padded(contents.file)) as container:
        is_counted = container.format.name in COUNTED
        sounds = _decoded(container, track)
        for block in _as_samples(sounds if is_counted else _with_pauses(sounds, delay), rate, track.encoding.channels):
            length += len(block)
            yield block
    slack = 1 / rate if track.encoding.codec == LOSSLESS else PADDING_SECONDS
    if is_counted and length / rate < contents.seconds - slack:
        raise Refusal(DAMAGED)


def _decoded(container: InputContainer, track: SoundTrack) -> Iterator[Decoded]:
    rate, channels, codec = track.encoding
    stream: Any = container.streams[track.stream_index]
    if codec == LOSSLESS:
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
    has_failed = False
    for packet in container.demux(stream):
        if codec.startswith("amr") and 0 < packet.size <= AMR_PAUSE_BYTES:
            yield AMR_FRAME_SECONDS
            continue
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            if container.format.name != "mp3":
                raise
            has_failed = True  # which is harmless for the tags and padding that follow an MP3's last frame
            continue
        for frame in frames:
            if has_failed:
                raise Refusal(DAMAGED)
            if (frame.sample_rate, frame.layout.nb_channels) != (rate, channels):
                raise Refusal("its rate or its channels change midway, so it is damaged or joined from several files")
            yield frame


def _with_pauses(sounds: Iterator[Decoded], delay: float) -> Iterator[Decoded]:
    """Put silence wherever the timestamps leap ahead. Calls are recorded without packets while nobody speaks."""
    yield delay
    now = None  # the time that the sound so far has reached
    for sound in sounds:
        if not isinstance(sound, float) and sound.time is not None:
            if now is None:
                now = sound.time
            elif sound.time - now > JITTER_SECONDS:
                yield sound.time - now
                now = sound.time
        if now is not None:
            now += sound if isinstance(sound, float) else sound.samples / sound.sample_rate
        yield sound


def _as_samples(sounds: Iterator[Any], rate: int, channels: int) -> Iterator[FloatArray]:
    """Turn what was `Decoded` into blocks of samples."""
    for kind, run in groupby(sounds, type):
        if kind is float:
            seconds = sum(run)
            refuse_if_too_long(seconds)
            for remaining in range(round(seconds * rate), 0, -SAMPLES_PER_BLOCK):
                yield np.zeros((min(remaining, SAMPLES_PER_BLOCK), channels), np.float32)
            continue
        converter = av.AudioResampler(format="flt", rate=rate, frame_size=SAMPLES_PER_BLOCK)
        for frame in chain(run, [None]):  # None flushes the converter
            if frame is not None:
                frame.pts = None
            for converted in converter.resample(frame):
                yield np.asarray(converted.to_ndarray(), np.float32).reshape(-1, channels)
