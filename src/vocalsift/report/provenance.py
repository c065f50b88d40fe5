"""What every result records of where it came from, and the caveats that follow."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from vocalsift.base.caveats import Caveat, caveats_of
from vocalsift.corpus.problems import examples
from vocalsift.evaluation.experiment import Experiment
from vocalsift.evaluation.stages import Scores, Selection
from vocalsift.evaluation.study import Study
from vocalsift.evaluation.summary import speakers_on_both_sides
from vocalsift.features.sets import Embedding
from vocalsift.report.definitions import Draft
from vocalsift.report.table import Table
from vocalsift.report.wording import series
from vocalsift.results.cache import Result, lineage
from vocalsift.results.code import version, versions
from vocalsift.settings.part import Part
from vocalsift.systems.system import keys_read

SAYING_THE_SPLIT = ["split", "protocol", "train"]


@dataclass(frozen=True)
class Provenance:
    protocol: str
    seed: int
    settings: dict[str, Any]  # those that the result rests on, shaped like config.yaml
    versions: dict[str, str]

    @classmethod
    def of(
        cls, study: Study, results: Iterable[Result[Any]], parts: Iterable[Part] = (), protocol: str | None = None
    ) -> Self:
        results = lineage(results)
        computing = [part for result in results for part in result.parts]
        keys = keys_read([*parts, *computing]) | {"corpus", "corpora", "target"}
        if study.corpus.synthetic:
            keys.add("synthetic")
        systems = {result.experiment.system.name for result in results if isinstance(result, Selection | Scores)}
        if systems & study.settings.systems.keys():
            keys.add("systems")
        libraries = [library for result in results for library in result.libraries]
        encoders = {
            encoder.model: str(encoder.revision)
            for part in computing
            if isinstance(part, Embedding)
            for encoder in part.settings.encoder.each
        }
        return cls(
            protocol or study.settings.protocol,
            study.settings.seed,
            study.settings.only(keys).plain(),
            {"vocalsift": version("vocalsift") or "unknown", **versions(libraries), **encoders},
        )


def complete(table: Table, draft: Draft, study: Study, provenance: Provenance) -> Table:
    """Add the caveats, notes and provenance that every table carries."""
    corpus, experiments = study.corpus, draft.experiments
    # A table with a column for the papers' procedure says so itself.
    as_published = "as_published" not in table.frame and any(experiment.selected_in for experiment in experiments)
    systems = [experiment.system for experiment in experiments]
    by_system = {one.name: caveats_of(as_published=as_published, adaptation=one.adaptation.setting) for one in systems}
    if Caveat.PUBLISHED not in table.caveats:
        table.caveats += caveats_of(synthetic=corpus.synthetic)
    table.procedures = _procedures(table, by_system)
    for caveat in Caveat:
        affected = [system for system, caveats in by_system.items() if caveat in caveats]
        if affected:
            table.caveats.append(caveat)
        if 0 < len(affected) < len(by_system):
            table.notes.append(f"{caveat.mark} holds only for {', '.join(affected)}.")
    _name_splits(table, experiments)
    table.notes += [*draft.notes, *overlap_note(experiments), *_seed_note(experiments, provenance.seed)]
    table.about |= {
        "synthetic": corpus.synthetic,
        "corpus": corpus.provenance(),
        "warnings": study.warnings,
        **vars(provenance),
        "skipped": [{"file": file, "reason": reason} for file, reason in corpus.skipped],
    }
    return table


def _name_splits(table: Table, experiments: list[Experiment]) -> None:
    """Name a single split in the title. Of several, a column or a note says which systems each is for."""
    splits = {experiment.split.name: experiment.split.description for experiment in experiments}
    table.about["words"] = {"split": splits} | table.about.get("words", {})
    for name, description in splits.items():
        if len(splits) == 1:
            table.title += f" ({description})"
            table.about["split"] = name
        elif set(table.frame).isdisjoint(SAYING_THE_SPLIT):
            systems = dict.fromkeys(each.system.name for each in experiments if each.split.name == name)
            table.notes.append(f"The split of {series(systems)} is: {description}.")


def _procedures(table: Table, by_system: dict[str, list[Caveat]]) -> list[str]:
    """Return the marks of each row's systems, or of all the table's where a row names none."""
    columns = [
        name for name in ("system", "versus") if name in table.frame and table.frame[name].isin(list(by_system)).all()
    ]
    systems = table.frame[columns].to_numpy().tolist() if columns else [list(by_system)] * len(table.frame)
    return [" ".join(dict.fromkeys(caveat.mark for system in row for caveat in by_system[system])) for row in systems]


def overlap_note(experiments: list[Experiment]) -> list[str]:
    """Name the speakers on both sides of a split that should be speaker-independent, such as a corpus's own."""
    promising = {experiment.split.name: experiment for experiment in experiments if experiment.split.new_speakers}
    shared = [speaker for experiment in promising.values() for speaker in speakers_on_both_sides(experiment)]
    return [f"These speakers are both trained on and tested: {examples(shared)}."] if shared else []


def _seed_note(experiments: list[Experiment], seed: int) -> list[str]:
    if any(experiment.run > 1 for experiment in experiments):
        return ["The score of a system that uses random numbers is its mean over the random seeds."]
    random = dict.fromkeys(experiment.system.name for experiment in experiments if experiment.system.is_random)
    return [f"For {series(random)} this is a single run, with the random seed {seed}."] if random else []
