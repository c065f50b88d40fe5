"""Which split each system gets under each protocol, given what a corpus supports."""

from dataclasses import dataclass
from typing import get_args

from vocalsift.base.errors import Refusal
from vocalsift.settings import Protocol

UNSEEN_SPEAKERS = "speaker-independent"
NAMED = [protocol for protocol in get_args(Protocol) if protocol != "paper"]
# Beside those, the splits that the papers' own experiments need.
TRAINING_WORDS = "training-words"  # train on six words of SUSAS, and test on the rest
TEXT_DEPENDENT = "text-dependent"  # round-robin, with a model for each text
OPTIMISED = "optimised"  # the very splits of SFFS's criterion on the whole corpus
WHOLE = "whole"  # train on everything, and test nothing


@dataclass
class Support:
    """For one domain: why each split is impossible, or else the fewest training utterances that it leaves a label."""

    obstacles: dict[str, str]
    fewest: dict[str, int]

    def first(self, *splits: str) -> str:
        """Return the first of `splits` that is possible."""
        for split in splits:
            if split not in self.obstacles:
                return split
        possible = [protocol for protocol in NAMED if protocol not in self.obstacles]
        way_out = f"It supports {', '.join(['paper', *possible])}." if possible else "It supports no protocol."
        raise Refusal(f"The corpus cannot support the protocol {splits[-1]}: {self.obstacles[splits[-1]]}. {way_out}")

    def split(self, protocol: str, *, frames: bool) -> str:
        """Return the split that `protocol` means for a system that does or does not use frames."""
        if protocol != "paper":
            return self.first(protocol)
        return (
            self.first(TRAINING_WORDS, "text-independent", UNSEEN_SPEAKERS, "holdout")
            if frames
            else self.first("holdout")
        )

    @property
    def unseen_speakers(self) -> bool:
        return UNSEEN_SPEAKERS not in self.obstacles
