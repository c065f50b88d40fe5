"""`vocalsift check` and `vocalsift init`."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from vocalsift.base.errors import Refusal
from vocalsift.base.files import write_text
from vocalsift.base.outputs import set_aside
from vocalsift.base.parallel import Workers, available_cores
from vocalsift.corpus.checks.checking import check_corpus, describe
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.proposal import Proposal, propose
from vocalsift.evaluation.splits import PROTOCOLS, Fixed, Holdout, SpeakerIndependent, TextIndependent
from vocalsift.evaluation.study import Study
from vocalsift.pipeline import reading
from vocalsift.pipeline.config import CONFIG, load_settings
from vocalsift.pipeline.config_template import render
from vocalsift.report.formats import to_plain
from vocalsift.report.lab.design import proposed
from vocalsift.report.lab.measured import Measured
from vocalsift.report.scope import compares_systems, is_lab_study
from vocalsift.report.tables.corpus import by_speaker
from vocalsift.settings import Settings

MOST_SPEAKERS_SHOWN = 30


class Named(NamedTuple):
    """A corpus as the command line names it."""

    path: str | None
    format: str | None = None
    pattern: str | None = None

    @property
    def options(self) -> dict[str, str]:
        return {key: value for key, value in self._asdict().items() if value}

    def settings(self) -> Settings:
        """Return the settings that read it: those of ./config.yaml if that names it too, alone or among corpora."""
        own = load_settings([CONFIG])
        if self.path is None or _is_same(own.corpus.path, self.path):
            return load_settings([CONFIG], {"corpus": self.options})
        for name, source in own.corpora.items():
            if self.path == name or _is_same(source.path, self.path):
                options = source.model_dump(exclude_unset=True) | self.options | {"path": source.path}
                return load_settings([CONFIG], {"corpus": options, "corpora": {}, "protocol": "paper"})
        return load_settings([], {"corpus": self.options})


def _is_same(first: str | None, second: str) -> bool:
    return first is not None and Path(first).expanduser().resolve() == Path(second).expanduser().resolve()


def check(named: Named) -> None:
    settings = named.settings()
    if reading.is_synthetic(settings):
        raise Refusal("Name a corpus: a folder of recordings, or a table.")
    study = _checked_study(reading.listed_in_place(settings), settings)
    _describe_lab(study)
    if compares_systems(study):
        study.require_protocol()
    warnings = _warnings(study)
    noun = "warnings" if len(warnings) > 1 else "warning"
    print(f"No problems found, but see the {noun}." if warnings else "No problems found.")


def _warnings(study: Study) -> list[str]:
    return study.warnings if compares_systems(study) else study.corpus.warnings


def _checked_study(found: Listing, settings: Settings) -> Study:
    study = Study(check_corpus(found, settings.corpus, Workers(available_cores(), "Checking")), settings)
    design_warnings = _warnings(study)[len(study.corpus.warnings) :]
    print(describe(study.corpus), *(f"Warning: {warning}" for warning in design_warnings), sep="\n", end="\n\n")
    lines = to_plain(by_speaker(study.corpus)).splitlines()
    if len(lines) > MOST_SPEAKERS_SHOWN + 3:
        lines[MOST_SPEAKERS_SHOWN + 1 : -1] = [f"... and {len(lines) - MOST_SPEAKERS_SHOWN - 2} more speakers"]
    print(*lines, "", sep="\n")
    for name, kind in PROTOCOLS.items() if compares_systems(study) else ():
        obstacle = study.obstacle(kind)
        print(f"{name}: {f'not possible, as {obstacle}' if obstacle else 'possible'}")
    return study


def _describe_lab(study: Study) -> None:
    if design := Measured.of(study).design:
        print(*design.description(study.corpus), sep="\n")


def initialise(named: Named, force: bool) -> None:
    if CONFIG.exists() and not force:
        raise Refusal("config.yaml exists already. Edit it, work in a new folder, or pass --force.")
    settings = load_settings([], {"corpus": named.options})
    proposal = Proposal(settings.corpus, [])
    if named.path and not named.format and not named.pattern:
        proposal = propose(named.path)
    settings = settings.changed({"corpus": proposal.settings.model_dump(exclude_unset=True)})
    if named.path and proposal.complete:
        found = reading.listed_in_place(settings)
        reading.refuse_to_work_inside(settings, found)
        study = _checked_study(found, settings)
        if is_lab_study(study):
            settings = _proposed_lab(study)
        else:
            protocol, reason = _suitable_protocol(study)
            print(f"\nChose the protocol {protocol}: {reason}.")
            settings = settings.changed({"protocol": protocol})
        for doubt in proposal.doubts:
            print(doubt)
    if CONFIG.exists():
        print(f"The earlier config.yaml is kept as {set_aside(CONFIG)}.")
    write_text(CONFIG, render(settings))
    if not proposal.complete:
        raise Refusal(
            "\n".join([*proposal.doubts, "Wrote config.yaml. Resolve this there, and then run: vocalsift check"])
        )
    print("Wrote config.yaml. Next: vocalsift run")


def _proposed_lab(study: Study) -> Settings:
    """Return the settings with what the sheet suggests, and say what that is."""
    corpus, (lab, notes) = study.corpus, proposed(study.corpus)
    changes: dict[str, Any] = {"lab": {"primary": study.settings.lab.primary} | lab}
    if not corpus.neutral:
        corpus = replace(corpus, neutral=next(iter(corpus.spellings)))
        changes["corpus"] = {"neutral": corpus.neutral}
        notes.append("No phase is named baseline, so the sheet's first is the reference. corpus.neutral changes that.")
    if not study.obstacle(SpeakerIndependent):  # for any classifier that is added later
        changes["protocol"] = SpeakerIndependent.name
    settings = study.settings.changed(changes)
    _describe_lab(Study(corpus, settings))
    for note in notes:
        print(note)
    return settings


def _suitable_protocol(study: Study) -> tuple[str, str]:
    if not study.obstacle(Fixed):
        return Fixed.name, "the corpus has its own split, which published results use"
    if not (obstacle := study.obstacle(SpeakerIndependent)):
        return SpeakerIndependent.name, "cross-validation over speakers shows how a system does on new ones"
    if not study.obstacle(TextIndependent):
        return TextIndependent.name, f"speakers cannot be held out ({obstacle}), but texts can"
    study.first_split(Holdout)
    table = study.corpus.table
    is_whole = table["origin"].nunique() <= table["path"].nunique() < len(table)
    held_out = "whole recordings are held out" if is_whole else "utterances are split"
    return Holdout.name, f"neither speakers nor texts can be held out ({obstacle}), so {held_out} at random"
