"""What the readers that stand on libsndfile and on FFmpeg have in common."""

import io
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import BinaryIO, NamedTuple

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal

LONGEST_HOURS = 12
# Samples of all channels that are read at once, and that are kept for segments that overlap.
BLOCK, KEPT = 1 << 19, 1 << 24
LOSSLESS = "lossless"
CUT_SHORT = "it is cut short; copy it again"
DAMAGED = "it is damaged or cut short; copy it again"


class Encoding(NamedTuple):
    """How a recording is stored."""

    rate: int
    channels: int
    codec: str  # LOSSLESS for all that keep 16 bits or more


class Reader(NamedTuple):
    """`read(first, count)` returns float32 samples shaped (samples, channels). Only the file's end gives fewer."""

    encoding: Encoding
    seconds: float  # known without decoding, so a lossy codec's padding may be counted; infinite if it is not known
    read: Callable[[int, int], FloatArray]


def refuse_if_too_long(seconds: float) -> None:
    if seconds > LONGEST_HOURS * 3600:
        raise Refusal(f"it claims {seconds / 3600:.0f} hours of audio, beyond the limit of {LONGEST_HOURS}; split it")


class Sequential:
    """Reads codecs in which a seek would change the samples. Reads in ascending order decode the file once."""

    def __init__(self, encoding: Encoding, decode: Callable[[], Iterator[FloatArray]]) -> None:
        self.encoding = encoding
        self.decode = decode
        self._rewind()

    def _rewind(self) -> None:
        self.blocks = self.decode()
        self.kept: deque[tuple[int, FloatArray]] = deque()  # the latest blocks, each with its position
        self.position = 0
        self.failure: Refusal | None = None

    def read(self, first: int, count: int) -> FloatArray:
        if self.kept and first < self.kept[0][0]:
            self._rewind()
        last = first + count
        while self.position < last and (block := self._next_block()) is not None:
            self.kept.append((self.position, block))
            self.position += len(block)
            refuse_if_too_long(self.position / self.encoding.rate)
            earliest_needed = min(first, self.position - KEPT // self.encoding.channels)
            while len(self.kept) > 1 and self.kept[1][0] <= earliest_needed:
                self.kept.popleft()
        pieces = [block[max(first - at, 0) : last - at] for at, block in self.kept if first - len(block) < at < last]
        return np.concatenate(pieces) if pieces else np.empty((0, self.encoding.channels), np.float32)

    def _next_block(self) -> FloatArray | None:
        """Damage stops every later read too, which would otherwise take it for the end of the file."""
        if self.failure is None:
            try:
                return next(self.blocks, None)
            except Refusal as refusal:
                self.failure = refusal
        raise self.failure


class Padded:
    """A view of a file, with `padding` zero bytes after its end.

    Both libraries fit a length to the size of the file when the header promises more, or nothing. What they say of a
    padded file shows what the header really promises.
    """

    def __init__(self, file: BinaryIO, padding: int = 0) -> None:
        self.file = file
        # Where the first bytes leave the format open, FFmpeg goes by the ending. It learns nothing of the folder.
        self.name = "recording" + PurePath(file.name).suffix.encode("ascii", "ignore").decode()
        self.size = file.seek(0, io.SEEK_END)
        self.padded_size = self.size + padding
        self.position = 0

    def read(self, count: int) -> bytes:
        count = max(min(count, self.padded_size - self.position), 0)
        self.file.seek(min(self.position, self.size))
        self.position += count
        return self.file.read(count).ljust(count, b"\0")

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = (0, self.position, self.padded_size)[whence]
        self.position = min(max(origin + offset, 0), 1 << 62)
        return self.position

    def tell(self) -> int:
        return self.position
