"""The segmented speech of a shard's rows, turn by turn."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vocalsift.audio.signals import SAMPLES_IN_MEMORY
from vocalsift.results.store import Store

if TYPE_CHECKING:
    from vocalsift.speech.phrases import Segmentation
    from vocalsift.speech.speech import Speech


def speech_arrays(digest: str, turns: Sequence["Segmentation"]) -> Iterator[tuple[str, Any]]:
    """Yield each turn's cleaned `signal`, its `voicing` by field, and its `sounds`: two frames and a flag for each."""
    for number, (sounds, is_candidate) in enumerate(turns):
        voicing = np.rec.fromarrays(sounds.voicing, formats=None, names=sounds.voicing._fields)
        yield f"{digest}/{number}/voicing", voicing
        yield f"{digest}/{number}/sounds", np.c_[sounds.frames, is_candidate]
        yield f"{digest}/{number}/signal", sounds.signal


class SpeechStore:
    """Reads shards of `speech_arrays`, in any thread."""

    def __init__(self, paths: Iterable[Path], rate: int) -> None:
        self._store = Store(paths)
        self._rate = rate

    def __contains__(self, digest: str) -> bool:
        return f"{digest}/0/signal" in self._store

    def __getitem__(self, digest: str) -> list["Segmentation"]:
        turns: list[Segmentation] = []
        while f"{digest}/{len(turns)}/signal" in self._store:
            turns.append(self._turn(f"{digest}/{len(turns)}"))
        return turns

    def utterance(self, digest: str) -> "Speech":
        from vocalsift.speech.phrases import utterance_of

        return utterance_of(self[digest])

    def _turn(self, name: str) -> "Segmentation":
        from vocalsift.speech.phrases import Segmentation
        from vocalsift.speech.speech import Speech
        from vocalsift.speech.voicing import Voicing

        contours, sounds = self._store[f"{name}/voicing"], self._store[f"{name}/sounds"]
        signal, first_frame = self._store.on_disk[f"{name}/signal"], int(sounds[0, 0])
        speech = Speech(
            signal=signal[:] if len(signal) <= SAMPLES_IN_MEMORY else signal,
            rate=self._rate,
            voicing=Voicing._make(contours[field].copy() for field in Voicing._fields),
            first_frame=first_frame,
            spans=[(first, last) for first, last in (sounds[:, :2] - first_frame).tolist()],
        )
        return Segmentation(speech, sounds[:, 2].astype(bool).tolist())
