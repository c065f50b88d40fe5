"""Open every recording once, and remember what was learnt of files that have not changed."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vocalsift.audio.decoding import mono_blocks, opened
from vocalsift.audio.signals import Extent
from vocalsift.base.errors import Refusal
from vocalsift.base.files import signature, write_text
from vocalsift.base.parallel import Workers
from vocalsift.corpus.recordings import Recording


@dataclass(frozen=True, slots=True)
class Scanned:
    recording: Recording
    signature: str
    id: str
    extent: Extent
    fingerprint: bytes = b""


def scan(
    recordings: list[Recording], workers: Workers, memory: Path | None
) -> tuple[list[Scanned], list[tuple[Recording, str]]]:
    """Return the recordings that can be read, and the others with the cause."""
    remembered = json.loads(memory.read_bytes()) if memory and memory.exists() else {}

    def measure(recording: Recording) -> Scanned | Refusal:
        stamp = signature(recording.path)
        try:
            digest, extent = remembered.get(_key(recording, stamp)) or _measure(recording)
        except Refusal as refusal:
            return refusal
        return Scanned(recording, stamp, digest, Extent(*extent))

    results = list(workers.map(measure, recordings, "files"))
    sound = [result for result in results if isinstance(result, Scanned)]
    if memory:
        write_text(memory, json.dumps({_key(one.recording, one.signature): (one.id, one.extent) for one in sound}))
    pairs = zip(recordings, results, strict=True)
    return sound, [(recording, str(result)) for recording, result in pairs if isinstance(result, Refusal)]


def _key(recording: Recording, stamp: str) -> str:
    return f"{recording.path}|{recording.start}|{recording.end}|{stamp}"


def _measure(recording: Recording) -> tuple[str, Extent]:
    with opened(recording.path) as reader:
        rate = reader.encoding.rate
        extent, samples = Extent(rate), hashlib.sha256(str(rate).encode())
        for block in mono_blocks(reader, recording.start, recording.end):
            extent = extent.including(block)
            extent.require_one_utterance("cut it into utterances with a table's start and end columns")
            samples.update(np.ascontiguousarray(block).data)
    return samples.hexdigest()[:24], extent
