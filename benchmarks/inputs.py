"""Real speech, and larger or odder corpora made from it."""

import csv
import itertools
import os
from pathlib import Path

import numpy as np
import soundfile
import soxr

from vocalsift.audio.signals import read_audio
from vocalsift.corpus.discovery import list_corpus
from vocalsift.settings.corpus import CorpusOptions

CORPORA = Path(os.environ["VOCALSIFT_CORPORA"]).resolve()
FIVE_EMOTIONS = ["angry", "happy", "neutral", "sad", "surprised"]


def recordings(name, labels=None):
    return list_corpus(CORPORA / name, CorpusOptions(labels=labels)).recordings


def signals(name):
    return [read_audio(recording.path).signal for recording in recordings(name)]


def long_wideband(count=16):
    """Utterances of about half a minute at 44.1 kHz."""
    joined = np.array_split(np.concatenate(signals("emodb4")[: 11 * count]), count)
    return [soxr.resample(0.9 * signal, 16000, 44100) for signal in joined]


def _written(folder, rows, rate):
    folder.mkdir()
    with (folder / "corpus.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "label", "speaker", "text"])
        for number, (samples, *names) in enumerate(rows):
            soundfile.write(folder / f"{number:05}.flac", np.clip(samples, -1, 1), rate)
            writer.writerow([f"{number:05}.flac", *names])
    return folder / "corpus.csv"


def enlarged(folder, size, labels=None):
    """Write `size` utterances: ravdess12 again and again, each time a little faster or slower, as new speakers."""
    copies = ((copy, recording) for copy in itertools.count() for recording in recordings("ravdess12", labels))
    rows = (
        (
            soxr.resample(read_audio(r.path).signal, 16000, 16000 + 150 * copy * (-1) ** copy),
            r.label,
            f"{r.speaker}-{copy}",
            r.text,
        )
        for copy, r in itertools.islice(copies, size)
    )
    return _written(folder, rows, 16000)


def untuned(folder):
    """Write 384 utterances of 11 s at 44.1 kHz, by 36 speakers, with 16 labels: emotions crossed with sentences."""
    by_group = {}
    for recording in recordings("ravdess12"):
        by_group.setdefault((f"{recording.label} {recording.text}", recording.speaker), []).append(
            read_audio(recording.path).signal
        )
    rows = (
        (
            soxr.resample(np.resize(np.concatenate(takes), 11 * 16000), 16000, 44100 + 400 * copy),
            label,
            f"{speaker}-{(copy + number // 12) % 3}",
            "",
        )
        for number, ((label, speaker), takes) in enumerate(sorted(by_group.items()))
        for copy in range(2)
    )
    return _written(folder, rows, 44100)
