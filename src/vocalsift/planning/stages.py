"""The jobs between a checked corpus and its tables: features, folds, selection and scores."""

from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vocalsift.base.errors import Refusal
from vocalsift.base.files import signature
from vocalsift.corpus.recordings import MAIN
from vocalsift.evaluation.protocols import OPTIMISED, TEXT_DEPENDENT, UNSEEN_SPEAKERS, WHOLE
from vocalsift.evaluation.summary import CorpusSummary
from vocalsift.features.components import N_STATIC, components_named
from vocalsift.planning.corpus_jobs import ALL_THREADS
from vocalsift.planning.job import Job
from vocalsift.selection.limits import search_problem
from vocalsift.settings import Settings
from vocalsift.systems import SYSTEMS
from vocalsift.systems.feature_sets import FEATURE_SETS

# With less audio than this, a light job is mostly start-up, and does better beside another than on all cores.
SMALL_CORPUS_MINUTES = 60
SEARCH_SIZES = (4, 8, 16, 24, 32, 48, 64, 96, 128)


class Stages:
    """Makes jobs on request, or refuses those that the corpus cannot support."""

    def __init__(self, settings: Settings, corpus: CorpusSummary, manifest: Job) -> None:
        self.settings, self.corpus, self.support = settings, corpus, corpus.support[MAIN]
        self.manifest = manifest
        self.products: dict[str, Job] = {}
        self.shards: Callable[[str], list[Job]] = cache(self._shards)

    def job(self, step: str, title: str, paths: list[str], keys: Any = (), *, heavy: bool = False, **rest: Any) -> Job:
        """Return a job that is given the settings under `keys`, and told where the manifest is."""
        rest["context"] = {"manifest": self.manifest.outputs, **rest.get("context", {})}
        rest.setdefault("depends_on", self.corpus.digest)
        threads = ALL_THREADS if heavy or (step == "scores" and self.corpus.minutes > SMALL_CORPUS_MINUTES) else 1
        return Job(step, title, paths, self.settings.only(keys), threads=threads, **rest)

    def _shards(self, name: str) -> list[Job]:
        """Return the jobs that extract "voiced" or a feature set. Their key knows nothing of the corpus."""
        make = self._voiced if name == "voiced" else partial(self._features, name)
        return [make(shard) for shard in self.corpus.shards]

    def _voiced(self, shard: str) -> Job:
        return self.job(
            "voiced",
            "Finding voiced segments",
            [f"results/voiced/{{key}}/{shard}.npz"],
            ["voicing"],
            heavy=True,
            arguments={"rate": self.corpus.rate},
            depends_on=None,
            context={"shard": shard},
        )

    def _features(self, name: str, shard: str) -> Job:
        module, keys = FEATURE_SETS[name]
        folder = Path(self.settings.encoder.model)
        weights = sorted(folder.glob("*")) if "encoder" in keys and folder.is_absolute() else []
        return self.job(
            "features",
            f"Extracting features: {name}",
            [f"results/{name}/{{key}}/{shard}.{'parquet' if name == 'utterance' else 'npz'}"],
            keys,
            heavy=True,
            arguments={"rate": self.corpus.rate, "feature_set": name},
            needs={"voiced": [self._voiced(shard)]},
            modules=(module,),
            depends_on=list(map(signature, weights)),
            context={"shard": shard},
        )

    def features(self, system: str) -> dict[str, list[Job]]:
        return {name: self.shards(name) for name in SYSTEMS[system].feature_sets}

    def folds(self, split: str, domain: str = MAIN) -> Job:
        sizes = self.settings.folds.model_dump()
        if split == OPTIMISED:
            sizes |= {"n_repeats": self.settings.bayes.n_repeats, "test_size": self.settings.bayes.test_size}
        random = split in ("holdout", OPTIMISED)
        used = (
            ("n_repeats", "test_size") if random else ("max_groups", "n_folds") if split.endswith("dependent") else ()
        )
        arguments = {"split": split, "domain": domain, "seed": self.settings.seed if random else 0}
        job = self.job("folds", f"Making {split} folds", [f"results/folds/{split}/{{key}}.npz"], arguments=arguments)
        job.settings["folds"] = {name: sizes[name] for name in used}
        return job

    def split(self, system: str, protocol: str | None = None) -> str:
        return self.support.split(protocol or self.settings.protocol, frames=SYSTEMS[system].uses_frames)

    @property
    def headline_protocol(self) -> str:
        return UNSEEN_SPEAKERS if self.support.unseen_speakers else self.settings.protocol

    def system_job(self, step: str, title: str, paths: list[str], system: str, keys: Any, **rest: Any) -> Job:
        """Return a job that is given a system's features, and runs its code."""
        modules = [SYSTEMS[system].module]
        if SYSTEMS[system].uses_frames and "hmm" in keys:
            modules.append(f"vocalsift.models.hmm_{self.settings.hmm.engine}")
        rest["needs"] = self.features(system) | rest.get("needs", {})
        rest["arguments"] = {"system": system, "domain": MAIN, "speaker_wise": False} | rest.get("arguments", {})
        return self.job(step, title, paths, ["standardise_speakers", *keys], modules=tuple(modules), **rest)

    def selection(
        self, system: str, split: str, domain: str = MAIN, *, speaker_wise: bool = False, m: int | None = None
    ) -> Job:
        self._require(system, split, domain)
        speaker_wise = (speaker_wise or split == UNSEEN_SPEAKERS) and not SYSTEMS[system].uses_frames
        job = self.system_job(
            "selection",
            f"Selecting for {system}, {split}",
            [f"results/selection/{system}/{split}/{{key}}.npz"],
            system,
            SYSTEMS[system].select_settings,
            heavy=split != WHOLE,
            arguments={"domain": domain, "speaker_wise": speaker_wise},
            needs={"folds": [self.folds(split, domain)]},
        )
        if m is not None:
            job.settings["selection"]["m"] = m
        return job

    def final_selection(self, system: str) -> Job:
        """Return the selection on the whole corpus that the stored model uses. It scores nothing."""
        return self.selection(system, WHOLE, speaker_wise=self.support.unseen_speakers)

    def scores(
        self, system: str, split: str, domain: str = MAIN, *, as_published: bool = False, m: int | None = None
    ) -> Job:
        self._require(system, split, domain)
        needs = {}
        if SYSTEMS[system].select_settings:
            needs["selection"] = [self.selection(system, WHOLE if as_published else split, domain, m=m)]
            if as_published and not SYSTEMS[system].uses_frames:
                split = OPTIMISED
        return self.system_job(
            "scores",
            f"Training and scoring {system}, {split}",
            [f"results/{folder}/{system}/{split}/{{key}}.npz" for folder in ("scores", "fitted")],
            system,
            SYSTEMS[system].fit_settings,
            heavy=system == "hmm-ga" or "linear" in SYSTEMS[system].fit_settings,
            arguments={"domain": domain, "by_text": split == TEXT_DEPENDENT},
            needs=needs | {"folds": [self.folds(split, domain)]},
        )

    def searches(self) -> Job:
        selection = self.settings.selection
        n_candidates = len(components_named(selection.candidates))
        sizes = sorted({selection.m, *selection.m_sweep, *(m for m in SEARCH_SIZES if m <= n_candidates)})
        keys = [key for key in SYSTEMS["hmm-ga"].select_settings if key not in ("selection.m", "selection.method")]
        paths = ["results/searches/{key}.npz"]
        return self.system_job(
            "searches",
            "Comparing the searches",
            paths,
            "hmm-ga",
            keys,
            heavy=True,
            arguments={"sizes": sizes},
        )

    def diversity(self) -> Job:
        self._require("bayes-ga-sffs", WHOLE, MAIN)
        keys, paths = SYSTEMS["bayes-ga-sffs"].select_settings, ["results/diversity/{key}.npz"]
        arguments = {"speaker_wise": self.support.unseen_speakers}
        return self.system_job(
            "diversity", "Tracing the GA's diversity", paths, "bayes-ga-sffs", keys, arguments=arguments
        )

    def example(self) -> Job:
        needs = {"voiced": self.shards("voiced")}
        return self.job(
            "example",
            "Tracing one utterance",
            ["results/example/{key}.npz"],
            arguments={"rate": self.corpus.rate},
            needs=needs,
        )

    def _require(self, system: str, split: str, domain: str) -> None:
        support, selection = self.corpus.support[domain], self.settings.selection
        fewest, needed = support.fewest[support.first(split)], SYSTEMS[system].fewest_per_label
        if fewest < needed:
            raise Refusal(f"{system} needs {needed} training utterances of each label, and {split} leaves {fewest}.")
        if SYSTEMS[system].options.get("static"):
            n_static = sum(position < N_STATIC for position in components_named(selection.candidates))
            if problem := search_problem(selection.method, selection.m_static, n_static):
                raise Refusal(f"{system} cannot use selection.m_static: {problem}.")
        if "embedding" in SYSTEMS[system].feature_sets and not (find_spec("transformers") and find_spec("torch")):
            raise Refusal(f"{system} needs torch and transformers: install vocalsift with its 'encoder' extra.")
        if self.settings.standardise_speakers and not self.corpus.n_speakers:
            raise Refusal("standardise_speakers needs a corpus that names its speakers.")
