"""What a system may know of a speaker before it labels them."""

from collections.abc import Mapping
from dataclasses import dataclass

from vocalsift.settings.part import Part
from vocalsift.systems.dataset import Adaptation, Dataset, enrolling, standardising


@dataclass(frozen=True, eq=False)
class SpeakerAdaptation(Part):
    """Nothing by default; all of their audio under `standardise_speakers`; a few neutral takes under `enrol`."""

    reads = ("standardise_speakers", "enrol")

    @property
    def setting(self) -> str | None:
        """The one that is in force, if either is."""
        return next((key for key in self.reads if getattr(self.settings, key)), None)

    def to(self, references: Mapping[int, Dataset]) -> Adaptation | None:
        if not self.setting:
            return None
        return Adaptation(standardising if self.settings.standardise_speakers else enrolling, references)
