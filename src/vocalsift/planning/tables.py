"""What each table is made from."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from vocalsift.base.errors import Refusal, listing
from vocalsift.corpus.recordings import MAIN
from vocalsift.evaluation.protocols import TEXT_DEPENDENT, TRAINING_WORDS, UNSEEN_SPEAKERS
from vocalsift.planning.job import Job
from vocalsift.planning.stages import Stages
from vocalsift.report.published import PAPER_TABLES
from vocalsift.systems import SYSTEMS

HMM_SYSTEMS = [name for name, system in SYSTEMS.items() if system.uses_frames]


class Recipe(NamedTuple):
    """`builder` is a function in `vocalsift.report.tables`, which is given `arguments` and the results of `needs`."""

    builder: str
    needs: dict[str, Job]
    arguments: dict[str, Any]


def supported(names: Iterable[str], make: Callable[[str], Any]) -> tuple[dict[str, Any], list[str]]:
    """Return `make(name)` for each name that the corpus supports, and why it does not support the others."""
    made, reasons = {}, []
    for name in names:
        try:
            made[name] = make(name)
        except Refusal as refusal:
            reasons.append(f"{name} is left out. {refusal}")
    if not made:
        raise Refusal(
            listing("Nothing is left to show:", reasons) if reasons else "report.systems names no system that it shows."
        )
    return made, reasons


def _scored(stages: Stages, system: str, protocol: str, as_published: bool = False) -> tuple[Job, dict[str, Any]]:
    split = stages.split(system, protocol)
    as_published = as_published and bool(SYSTEMS[system].select_settings)
    about = {"system": system, "protocol": protocol, "split": split, "as_published": as_published}
    return stages.scores(system, split, as_published=as_published), about


def _confusion(system: str, stages: Stages) -> Recipe:
    job, about = _scored(stages, system, stages.settings.protocol, stages.settings.as_published)
    return Recipe("confusions.paper_table", {"scores": job}, about)


def predictions(system: str, protocol: str | None, stages: Stages) -> Recipe:
    job, about = _scored(stages, system, protocol or stages.settings.protocol)
    return Recipe("confusions.predictions", {"scores": job}, about)


def _pairwise(text_dependent: bool, stages: Stages) -> Recipe:
    if stages.corpus.neutral is None:
        raise Refusal(
            "The pairwise tables set each label against a neutral one, and corpus.neutral names none of this corpus."
        )
    splits = (TEXT_DEPENDENT,) if text_dependent else (TRAINING_WORDS, "text-independent")
    as_published, split = stages.settings.as_published, stages.support.first(*splits)
    domains = [name for name, own in stages.corpus.support.items() if split not in own.obstacles]
    by_system, left_out = supported(
        HMM_SYSTEMS, lambda s: {d: stages.scores(s, split, d, as_published=as_published) for d in domains}
    )
    needs = {f"{system} {domain}": job for system, jobs in by_system.items() for domain, job in jobs.items()}
    needs |= {f"folds {domain}": stages.folds(split, domain) for domain in domains}
    return Recipe("pairwise.pairwise", needs, {"split": split, "as_published": as_published, "left_out": left_out})


def _compared(builder: str, headline_only: bool, stages: Stages) -> Recipe:
    protocols = dict.fromkeys([stages.headline_protocol] + ([] if headline_only else [stages.settings.protocol]))
    by_name = {
        f"{system} under {protocol}": (system, protocol)
        for protocol in protocols
        for system in stages.settings.report.systems
    }
    made, left_out = supported(by_name, lambda name: _scored(stages, *by_name[name]))
    arguments = {
        "entries": [about for _, about in made.values()],
        "left_out": left_out,
        "protocol": stages.headline_protocol,
    }
    return Recipe(builder, {name: job for name, (job, _) in made.items()}, arguments)


def _optimism(stages: Stages) -> Recipe:
    def columns(system: str) -> dict[str, Job]:
        jobs = {
            "as_published": _scored(stages, system, "paper", True)[0],
            "nested": _scored(stages, system, "paper")[0],
        }
        try:
            return jobs | {"speaker_independent": _scored(stages, system, UNSEEN_SPEAKERS)[0]}
        except Refusal:
            return jobs

    made, left_out = supported(
        [name for name in stages.settings.report.systems if SYSTEMS[name].select_settings], columns
    )
    needs = {f"{system} {column}": job for system, jobs in made.items() for column, job in jobs.items()}
    return Recipe("comparisons.optimism", needs, {"left_out": left_out, "protocol": "paper"})


def _beside_published(stages: Stages) -> Recipe:
    systems = [system for system in PAPER_TABLES.values() if system in stages.settings.report.systems]
    made, left_out = supported(systems, lambda system: _scored(stages, system, "paper", stages.settings.as_published))
    arguments = {"left_out": left_out, "protocol": "paper", "as_published": stages.settings.as_published}
    return Recipe("quoted.beside_published", {system: job for system, (job, _) in made.items()}, arguments)


def _uar_by_m(stages: Stages) -> Recipe:
    sizes, split = (
        sorted({stages.settings.selection.m, *stages.settings.selection.m_sweep}),
        stages.split("hmm-ga", stages.headline_protocol),
    )
    needs = {str(m): stages.scores("hmm-ga", split, m=m) for m in sizes}
    return Recipe("components.uar_by_m", needs, {"protocol": stages.headline_protocol, "split": split})


def _across_folds(builder: str, systems: list[str], stages: Stages) -> Recipe:
    needs, left_out = supported(systems, lambda system: stages.selection(system, stages.split(system)))
    return Recipe(builder, needs, {"left_out": left_out, "split": stages.split(systems[0])})


def _whole_corpus(builder: str, stages: Stages) -> Recipe:
    return Recipe(
        builder, {"selection": stages.final_selection("hmm-ga")}, {"method": stages.settings.selection.method}
    )


def _folds(stages: Stages) -> Recipe:
    splits = [
        stages.split(s, p)
        for p in (stages.headline_protocol, stages.settings.protocol)
        for s in stages.settings.report.systems
    ]
    return Recipe("corpus.folds", {split: stages.folds(split, MAIN) for split in splits}, {})


TABLES: dict[str, Callable[[Stages], Recipe]] = {
    "table1": partial(_whole_corpus, "components.chosen"),
    **{f"table{number}": partial(_confusion, system) for number, system in PAPER_TABLES.items()},
    "tableI": lambda stages: Recipe("quoted.listeners", {}, {}),
    "pairwise_text_dependent": partial(_pairwise, True),
    "pairwise_text_independent": partial(_pairwise, False),
    "summary": partial(_compared, "comparisons.summary", False),
    "differences": partial(_compared, "comparisons.differences", False),
    "speaker_recall": partial(_compared, "comparisons.speaker_recall", True),
    "confusions": partial(_compared, "confusions.counts", True),
    "optimism": _optimism,
    "published": lambda stages: Recipe("quoted.confusions", {}, {}),
    "published_components": lambda stages: Recipe("quoted.components", {}, {}),
    "beside_published": _beside_published,
    "generations": partial(_whole_corpus, "components.generations"),
    "searches": lambda stages: Recipe(
        "components.searches", {"searches": stages.searches()}, {"m": stages.settings.selection.m}
    ),
    "uar_by_m": _uar_by_m,
    "stability": partial(_across_folds, "components.stability", ["hmm-ga"]),
    "bayes_features": partial(_across_folds, "trimming.features", ["bayes-sffs", "bayes-ga-sffs"]),
    "trimmed": partial(_across_folds, "trimming.recordings", ["bayes-ga-sffs"]),
    "diversity": lambda stages: Recipe("trimming.diversity", {"diversity": stages.diversity()}, {}),
    "corpus": lambda stages: Recipe("corpus.make_up", {}, {}),
    "skipped": lambda stages: Recipe("corpus.skipped", {}, {}),
    "folds": _folds,
    "example": lambda stages: Recipe("corpus.example", {"example": stages.example()}, {}),
}
# The system that a table is about. The report leaves out the tables of systems that it does not compare.
SUBJECTS = {
    **{f"table{number}": system for number, system in PAPER_TABLES.items()},
    **dict.fromkeys(["table1", "generations", "searches", "uar_by_m", "stability", "published_components"], "hmm-ga"),
    **dict.fromkeys(["pairwise_text_dependent", "pairwise_text_independent"], "hmm-ga"),
    **dict.fromkeys(["bayes_features", "trimmed", "diversity"], "bayes-ga-sffs"),
}
