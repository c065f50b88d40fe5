"""What a table is built from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vocalsift.base.arrays import Arrays, IntArray, unnest
from vocalsift.corpus.manifest import Utterance
from vocalsift.corpus.recordings import MAIN
from vocalsift.evaluation.folds import Design
from vocalsift.evaluation.protocols import TRAINING_WORDS, UNSEEN_SPEAKERS
from vocalsift.evaluation.rates import Jackknife, Scores, confusion_counts, overall_rates
from vocalsift.evaluation.summary import CorpusSummary
from vocalsift.report.table import Table

SPLITS = {
    UNSEEN_SPEAKERS: "speakers unseen",
    "text-independent": "texts unseen, speakers seen",
    "round-robin": "one replica left out",
    "holdout": "random splits, speakers seen",
    TRAINING_WORDS: "six training words, speakers seen",
    "text-dependent": "a model for each text, one replica left out",
}


@dataclass
class Evidence:
    corpus: CorpusSummary
    manifest: list[Utterance]
    results: dict[str, Arrays]
    arguments: dict[str, Any]

    @cached_property
    def utterances(self) -> list[Utterance]:
        return [utterance for utterance in self.manifest if utterance.domain == MAIN]

    @cached_property
    def design(self) -> Design:
        return self.design_of(MAIN)

    def design_of(self, domain: str) -> Design:
        return Design.of_domain(self.manifest, self.corpus, domain)

    def scores(self, name: str) -> Scores:
        return Scores(**self.results[name])

    def counts(self, name: str) -> IntArray:
        scores = self.scores(name)
        return confusion_counts(self.design.labels[scores.rows], scores.predicted, len(self.design.label_names))

    def rates(self, name: str, split: str) -> dict[str, Any]:
        return overall_rates(self.scores(name), self.design.labels, self.design.speakers, split)

    def jackknife(self, name: str) -> Jackknife:
        return Jackknife.of(self.scores(name), self.design.labels, self.design.speakers)

    def by_fold(self, name: str) -> list[Arrays]:
        """Return a stored selection, fold by fold."""
        folds = sorted({int(key.partition("/")[0]) for key in self.results[name]})
        return [unnest(str(fold), self.results[name]) for fold in folds]

    def signed(self, table: Table) -> Table:
        """Add the caveats and the provenance that every table carries."""
        provenance, split = self.arguments["provenance"], self.arguments.get("split")
        applies = {
            "synthetic": self.corpus.synthetic and "published" not in table.caveats,
            "as_published": self.arguments.get("as_published"),
            "standardise_speakers": provenance["settings"].get("standardise_speakers"),
        }
        table.caveats += [caveat for caveat, holds in applies.items() if holds]
        if split:
            table.title += f" ({SPLITS[split]})"
            obstacle = self.corpus.support[MAIN].obstacles.get("text-independent")
            if (
                provenance["protocol"] == "paper"
                and self.arguments.get("system", "").startswith("hmm")
                and split in (UNSEEN_SPEAKERS, "holdout")
            ):
                table.notes.append(f"The paper's split leaves texts out, but {obstacle}. So {split} is used.")
        table.notes += self.arguments.get("left_out", [])
        skipped = [{"file": file, "reason": reason} for file, reason in self.corpus.skipped]
        corpus = {
            "synthetic": self.corpus.synthetic,
            "corpus": self.corpus.provenance(),
            "warnings": self.corpus.warnings,
        }
        table.about |= {**({"split": split} if split else {}), **corpus, **provenance, "skipped": skipped}
        return table
