"""The one object that the Snakefile asks: which job makes this file, and what does it need?"""

from functools import cached_property
from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.base.files import read_json
from vocalsift.evaluation.summary import CorpusSummary
from vocalsift.planning.corpus_jobs import manifest_job
from vocalsift.planning.freshness import is_fresh, touch_stamp
from vocalsift.planning.job import Job
from vocalsift.planning.products import PRODUCTS, product
from vocalsift.planning.stages import Stages
from vocalsift.settings import Settings
from vocalsift.systems.feature_sets import FEATURE_SETS


class Plan:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.manifest = manifest_job(settings)
        self._stamps: dict[str, str] = {}
        self._jobs = {job.outputs[0]: job for job in self.manifest.lineage}

    @property
    def is_checked(self) -> bool:
        return all(Path(path).exists() for job in self.manifest.lineage for path in job.outputs)

    @cached_property
    def stages(self) -> Stages:
        """Available once the corpus is checked."""
        return Stages(self.settings, CorpusSummary.from_json(read_json(self.manifest.outputs[1])), self.manifest)

    def mark_stale_products(self) -> None:
        """Run before Snakemake looks at any date. Refuses at once a protocol that is known not to work."""
        if self.is_checked:
            self.stages.support.split(self.settings.protocol, frames=False)
        else:
            # Snakemake reads no dates of a product that awaits the checkpoint, so that itself must be out of date.
            self._stamps[self.manifest.outputs[0]] = touch_stamp("manifest")
        for first in self.stale_products():
            self._stamps[first] = touch_stamp(first, PRODUCTS[first][0])

    def stale_products(self) -> list[str]:
        """Return those on disk that are out of date, or that may be because the corpus is not checked yet."""
        present = [first for first, (outputs, _) in PRODUCTS.items() if any(Path(path).exists() for path in outputs)]
        return [
            first for first in present if not (self.is_checked and is_fresh(PRODUCTS[first][0], self.job(first).key))
        ]

    def job(self, first_output: str) -> Job:
        if first_output not in self._jobs:
            # A job on a cluster asks for its own intermediate result, without the product that led to it.
            for path in [first_output] if first_output in PRODUCTS else PRODUCTS:
                self._jobs |= {job.outputs[0]: job for job in self._product(path).lineage}
        return self._jobs[first_output]

    def _product(self, path: str) -> Job:
        try:
            return product(path, self.stages)
        except Refusal as refusal:
            return Job("refusal", f"Checking {path}", PRODUCTS[path][0], arguments={"message": str(refusal)})

    def stamps(self, first_output: str) -> list[str]:
        return [self._stamps[first_output]] if first_output in self._stamps else []

    def outdated_features(self) -> list[Path]:
        """Return the shards of features that current ones have replaced. They are most of `results/`."""
        current = {name: self.stages.shards(name) for name in ("voiced", *FEATURE_SETS)}
        outdated = []
        for name, jobs in current.items():
            wanted = {Path(job.outputs[0]) for job in jobs}
            if all(path.exists() for path in wanted):
                outdated += [path for path in Path("results", name).glob("*/*") if path not in wanted]
        return outdated
