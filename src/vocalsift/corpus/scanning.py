"""Open every recording once: find the broken, the silent and the repeated, and digest the rest."""

import hashlib
from dataclasses import fields
from pathlib import PurePath
from typing import Any

import numpy as np

from vocalsift.audio.decoding import decoded
from vocalsift.audio.signals import Extent
from vocalsift.base.errors import Refusal
from vocalsift.base.files import signature
from vocalsift.base.parallel import Workers
from vocalsift.corpus.manifest import Utterance
from vocalsift.corpus.recordings import Listing, Recording


def scan(found: Listing, workers: Workers, remembered: dict[str, Any]) -> tuple[list[Utterance], list[Recording]]:
    """Return the usable utterances and the broken recordings, adding to `found` what it skips or objects to.

    `remembered` holds what earlier scans learnt of unchanged files, and is brought up to date.
    """

    def measure(recording: Recording) -> tuple[str, str, Any]:
        stamp = signature(recording.path)
        key = f"{recording.path}|{recording.start}|{recording.end}|{stamp}"
        try:
            return key, stamp, remembered.get(key) or _measure(recording)
        except Refusal as refusal:
            return key, stamp, refusal

    recordings = sorted(found.recordings, key=lambda recording: (recording.file, recording.start or 0))
    measured = list(workers.map(measure, recordings, "files"))
    remembered.clear()
    by_samples: dict[str, Utterance] = {}
    broken = []
    for recording, (key, stamp, result) in zip(recordings, measured, strict=True):
        if isinstance(result, Refusal):
            found.problems.append(f"{recording.place}: {result}")
            broken.append(recording)
            continue
        remembered[key] = result
        digest, extent = result[0], Extent(*result[1])
        if extent.emptiness:
            found.skipped.append((recording.title, extent.emptiness))
        elif (first := by_samples.get(digest)) is None:
            described = {field.name: getattr(recording, field.name) for field in fields(Recording)}
            measures: dict[str, Any] = {"seconds": extent.seconds, "rate": extent.rate, "peak": extent.peak}
            by_samples[digest] = Utterance(**described, **measures, digest=digest, signature=stamp)
        elif first.label == recording.label:
            found.skipped.append((recording.title, f"a duplicate: the same samples as {first.title}"))
        else:
            found.problems.append(
                f"{recording.place}: labelled {recording.label}, but it has the same samples as {first.place}, "
                f"labelled {first.label}; remove one"
            )
    # Ordering by name and not by folder gives the same splits however the files are arranged.
    return sorted(by_samples.values(), key=lambda u: (u.speaker, PurePath(u.file).stem, u.file, u.start or 0)), broken


def _measure(recording: Recording) -> tuple[str, Extent]:
    with decoded(recording.path, recording.start, recording.end) as (rate, blocks):
        extent, samples = Extent(rate), hashlib.sha256(str(rate).encode())
        for block in blocks:
            extent = extent.including(block)
            extent.require_one_utterance("cut it into utterances with a table's start and end columns")
            samples.update(np.ascontiguousarray(block).data)
    return samples.hexdigest()[:24], extent
