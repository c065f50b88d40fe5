"""What a step is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vocalsift.base.arrays import Arrays
from vocalsift.base.files import atomic
from vocalsift.base.parallel import Workers
from vocalsift.corpus.manifest import Utterance, read_manifest
from vocalsift.settings import Settings


@dataclass
class Task:
    settings: Settings  # only those that the job is keyed by
    arguments: dict[str, Any]
    inputs: dict[str, list[str]]
    outputs: list[str]
    workers: Workers
    before_publishing: Callable[[], None]  # a step that writes a product calls this first

    @classmethod
    def from_specification(cls, job: dict[str, Any], threads: int, before_publishing: Callable[[], None]) -> "Task":
        settings = Settings.exactly(job["settings"])
        return cls(
            settings,
            job["arguments"],
            job["inputs"],
            job["outputs"],
            Workers(threads, job["title"]),
            before_publishing,
        )

    @cached_property
    def manifest(self) -> list[Utterance]:
        return read_manifest(self.arguments["manifest"][0])

    def utterances(self, domain: str) -> list[Utterance]:
        """Row numbers in folds, selections and scores count these."""
        return [utterance for utterance in self.manifest if utterance.domain == domain]

    def load(self, name: str) -> Arrays:
        with np.load(self.inputs[name][0]) as stored:
            return dict(stored)

    def save(self, arrays: dict[str, Any], output: int = 0) -> None:
        with atomic(self.outputs[output]) as temporary, temporary.open("wb") as file:
            np.savez(file, **arrays)
