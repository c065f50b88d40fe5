"""The files that users ask for by name: tables, predictions, figures, models and the report."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial

from vocalsift.base.errors import Refusal
from vocalsift.base.files import digest
from vocalsift.evaluation.protocols import UNSEEN_SPEAKERS
from vocalsift.planning.job import Job
from vocalsift.planning.sources import library_versions, version
from vocalsift.planning.stages import Stages
from vocalsift.planning.tables import SUBJECTS, TABLES, Recipe, predictions, supported
from vocalsift.settings import Settings
from vocalsift.systems import SYSTEMS
from vocalsift.systems.feature_sets import FEATURE_SETS

# Each figure is a function in `vocalsift.report.figures`, the table that it draws, and any further arguments.
FIGURES: dict[str, tuple[str, str, dict[str, str]]] = {
    "summary": ("comparisons.summary", "summary", {}),
    "speaker_recall": ("heat_maps.speaker_recall", "speaker_recall", {}),
    **{f"confusion_{system}": ("heat_maps.confusion", "confusions", {"system": system}) for system in SYSTEMS},
    "fig4": ("searches.generations", "generations", {}),
    "fig5": ("comparisons.pairwise", "pairwise_text_dependent", {}),
    "fig6": ("comparisons.pairwise", "pairwise_text_independent", {}),
    "searches": ("searches.searches", "searches", {}),
    "uar_by_m": ("comparisons.uar_by_m", "uar_by_m", {}),
    "stability": ("searches.stability", "stability", {}),
    "diversity": ("searches.diversity", "diversity", {}),
    "example": ("utterance.example", "example", {}),
}
# The first output of each is the one that other jobs read.
TABLE_SUFFIXES = (".json", ".csv", ".md", ".tex")
PREDICTION_SUFFIXES = (".json", ".csv")
FIGURE_SUFFIXES = (".svg", ".png")
PREDICTIONS = {
    **{system: partial(predictions, system, None) for system in SYSTEMS},
    **{f"{UNSEEN_SPEAKERS}/{system}": partial(predictions, system, UNSEEN_SPEAKERS) for system in SYSTEMS},
}


def _with_provenance(job: Job, stages: Stages) -> Job:
    """Tell a product the settings and versions that it rests on, and key it by all that it may show of the corpus."""
    keys = {
        f"{key}.{name}" if name else key
        for older in [*stages.manifest.lineage, *job.lineage]
        for key, value in older.settings.items()
        for name in (value if isinstance(value, dict) else [""])
    }
    versions = library_versions(*sorted({module for older in job.lineage for module in older.code}))
    job.arguments["provenance"] = {
        "protocol": job.arguments.get("protocol", stages.settings.protocol),
        "seed": stages.settings.seed,
        "settings": stages.settings.only(keys - {"shard_minutes"}),
        "versions": {"vocalsift": version("vocalsift"), **versions},
    }
    job.depends_on = digest(asdict(stages.corpus) | {"shards": None})
    return job


def _table(recipes: Mapping[str, Callable[[Stages], Recipe]], name: str, stages: Stages, paths: list[str]) -> Job:
    builder, needs, arguments = recipes[name](stages)
    job = stages.job(
        "table",
        f"Writing {paths[1]}",
        paths,
        arguments={"builder": builder, **arguments},
        needs={key: [job] for key, job in needs.items()},
        modules=(f"vocalsift.report.tables.{builder.partition('.')[0]}",),
    )
    return _with_provenance(job, stages)


def _figure(name: str, stages: Stages, paths: list[str]) -> Job:
    drawer, table, arguments = FIGURES[name]
    source = product(f"tables/{table}.json", stages)
    if "system" in arguments and not any(
        entry["system"] == arguments["system"] for entry in source.arguments["entries"]
    ):
        raise Refusal(f"{paths[1]} shows a system that the report does not compare: see report.systems.")
    modules = (f"vocalsift.report.figures.{drawer.partition('.')[0]}",)
    return Job(
        "figure",
        f"Drawing {paths[1]}",
        paths,
        arguments={"drawer": drawer, **arguments},
        needs={"table": [source]},
        modules=modules,
    )


def _model(system: str, stages: Stages, paths: list[str]) -> Job:
    split = stages.split(system, stages.headline_protocol)
    needs = {"scores": [stages.scores(system, split)]}
    if SYSTEMS[system].select_settings:
        needs["selection"] = [stages.final_selection(system)]
    extraction = [key for name in SYSTEMS[system].feature_sets for key in FEATURE_SETS[name].settings]
    keys = ["voicing", *extraction, *SYSTEMS[system].fit_settings]
    job = stages.system_job(
        "model", f"Fitting {paths[0]}", paths, system, keys, needs=needs, arguments={"protocol": split}
    )
    return _with_provenance(job, stages)


def _report(stages: Stages, paths: list[str]) -> Job:
    systems = stages.settings.report.systems
    wanted = [
        name
        for name in TABLES
        if SUBJECTS.get(name, systems[0]) in systems and (name != "uar_by_m" or stages.settings.selection.m_sweep)
    ]
    entries = product("tables/summary.json", stages).arguments["entries"]
    tables, left_out = supported(wanted, lambda name: product(f"tables/{name}.json", stages))
    shown = {entry["system"] for entry in entries if entry["protocol"] == stages.headline_protocol}
    figures = [
        name for name, (_, table, arguments) in FIGURES.items() if table in tables and set(arguments.values()) <= shown
    ]
    decisions = [
        f"tables/predictions/{folder}{entry['system']}.json"
        for entry in entries
        for folder, protocol in {"": stages.settings.protocol, f"{UNSEEN_SPEAKERS}/": UNSEEN_SPEAKERS}.items()
        if entry["protocol"] == protocol
    ]
    needs = {
        "tables": list(tables.values()),
        "figures": [product(f"figures/{name}.svg", stages) for name in figures],
        "predictions": [product(path, stages) for path in decisions],
    }
    job = stages.job(
        "report",
        "Writing report.html",
        paths,
        Settings.model_fields,
        arguments={"left_out": left_out},
        needs=needs,
    )
    return _with_provenance(job, stages)


def _entry(
    stem: str, suffixes: tuple[str, ...], make: Callable[..., Job]
) -> tuple[str, tuple[list[str], Callable[..., Job]]]:
    return stem + suffixes[0], ([stem + suffix for suffix in suffixes], make)


# By first output: all the outputs, and what makes the job.
PRODUCTS = dict([
    *(_entry(f"tables/{name}", TABLE_SUFFIXES, partial(_table, TABLES, name)) for name in TABLES),
    *(
        _entry(f"tables/predictions/{name}", PREDICTION_SUFFIXES, partial(_table, PREDICTIONS, name))
        for name in PREDICTIONS
    ),
    *(_entry(f"figures/{name}", FIGURE_SUFFIXES, partial(_figure, name)) for name in FIGURES),
    *(_entry(f"models/{system}", (".npz",), partial(_model, system)) for system in SYSTEMS),
    _entry("report", (".html",), _report),
])  # fmt: skip


def product(path: str, stages: Stages) -> Job:
    """Return the job whose first output is `path`, or refuse with the reason why it cannot be made."""
    if path not in stages.products:
        paths, make = PRODUCTS[path]
        stages.products[path] = make(stages, paths)
    return stages.products[path]
