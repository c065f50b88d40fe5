"""What is known of a corpus once it has been checked. The workflow plans from this alone."""

from dataclasses import dataclass, field, replace
from typing import Any

from vocalsift.evaluation.protocols import Support


@dataclass
class CorpusSummary:
    path: str | None  # as configured; None is the synthetic corpus
    format: str
    digest: str  # of every utterance's samples, label, speaker and text, in order
    files_digest: str  # of their file names, which results show but do not depend on
    rate: int
    peak: float | None  # what every file is normalised to, if they are
    neutral: str | None
    n_utterances: int
    n_speakers: int
    n_texts: int
    minutes: float
    labels: dict[str, list[str]]  # by domain
    support: dict[str, Support]  # by domain
    skipped: list[tuple[str, str]]
    warnings: list[str]
    notes: list[str]
    shards: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "CorpusSummary":
        support = {domain: Support(**inner) for domain, inner in values["support"].items()}
        return replace(cls(**values), support=support)

    @property
    def synthetic(self) -> bool:
        return self.path is None

    @property
    def name(self) -> str:
        return (
            "the built-in synthetic corpus"
            if self.path is None
            else self.path.rstrip("/").rpartition("/")[2] or self.path
        )

    def provenance(self) -> dict[str, Any]:
        named = ("format", "digest", "synthetic", "rate", "n_utterances", "n_speakers")
        return {"name": self.name, **{name: getattr(self, name) for name in named}}
