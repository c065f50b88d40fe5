"""Audio as Python callers give it: a path, the bytes of a file, an open file, or samples and their rate."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from vocalsift.audio.signals import Audio, array_audio, name_of, read_audio
from vocalsift.audio.suffixes import RECORDING_SUFFIXES
from vocalsift.base.errors import Refusal

BYTES = (bytes, bytearray, memoryview)


def is_file_content(audio: Any) -> bool:
    return isinstance(audio, BYTES) or hasattr(audio, "read")


@contextmanager
def on_disk(audio: Any) -> Iterator[Path]:
    """Yield the path of a recording. Bytes and open files are copied, so they get every check that a file gets."""
    if not is_file_content(audio):
        yield Path(audio)
        return
    file = io.BytesIO(audio) if isinstance(audio, BYTES) else audio
    if getattr(file, "closed", False) or isinstance(file, io.TextIOBase) or not isinstance(file.read(0), bytes):
        raise Refusal('it should be a file that is open for reading bytes, as from open(path, "rb")')
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)
    # The name comes from whoever uploaded the file, so only a known ending is kept, as a hint for the decoder.
    suffix = PurePath(name_of(audio) or "").suffix.lower()
    with tempfile.NamedTemporaryFile(
        prefix="vocalsift-", suffix=suffix if suffix in RECORDING_SUFFIXES else ""
    ) as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        yield Path(copy.name)


def decode(
    audio: Any, own_rate: Any, rate: int | None = None, band: int | None = None, channel: int | None = None
) -> Audio:
    """Return one speaker's signal, as `read_audio` does. `own_rate` is that of samples, and None for a file."""
    is_file = isinstance(audio, str | os.PathLike) or is_file_content(audio)
    if is_file and own_rate is None:
        with on_disk(audio) as path:
            decoded = read_audio(path, rate, band, channel)
    elif not is_file and isinstance(own_rate, int | float | np.integer | np.floating):
        decoded = array_audio(audio, np.asarray(own_rate).item(), rate, band, channel)
    else:
        raise Refusal(
            "give either a path, the bytes of a file or an open file alone, or an array of samples and then their "
            'rate. numpy.frombuffer(data, "<i2") makes an array of raw 16-bit samples'
        )
    if separate := decoded.source.separate_channels:
        numbers = " and ".join(map(str, separate))
        raise Refusal(f"its channels {numbers} carry different things; choose one, as in channel={separate[0]}")
    return decoded
