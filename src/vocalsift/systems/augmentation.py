"""The degraded copies that a system is also trained on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vocalsift.base.errors import Refusal
from vocalsift.corpus.recordings import audio_files
from vocalsift.settings.part import Part

if TYPE_CHECKING:
    from vocalsift.audio.conditions import TrainingCopy


@dataclass(frozen=True, eq=False)
class Augmentation(Part):
    reads = ("augment",)

    @cached_property
    def copies(self) -> list["TrainingCopy"]:
        return []


def _sounds(setting: str, folder: str | None) -> tuple[str, ...]:
    if folder is None:
        return ()
    root = Path(folder).expanduser().resolve()
    if not root.is_dir() or not (files := audio_files(root)):
        raise Refusal(f"{setting} should name a folder of audio files, which {folder} is not.")
    return tuple(str(root / file) for file in files)
