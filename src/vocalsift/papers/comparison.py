"""Both papers at once: their figures beside ours, and what their way of selecting adds to a result."""

import numpy as np
import pandas as pd

from vocalsift.base.caveats import Caveat
from vocalsift.evaluation.splits import SpeakerIndependent
from vocalsift.evaluation.stages import Scores
from vocalsift.evaluation.study import PAPER, Entry, Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.papers.quoted import CASALE, SEDAAGHI, SYSTEM_OF_TABLE
from vocalsift.report.definitions import Draft, TableDefinition, for_systems
from vocalsift.report.scope import classifies
from vocalsift.report.table import Table

_SPLITS = "Each system is tested on the split closest to its paper's that this corpus allows."


def _entry(study: Study, system: str, protocol: str) -> Entry:
    """Take every seed if the summary does, so that both give one figure, and otherwise just the first."""
    entry = study.entry(system, protocol)
    summarised = {study.split(system, own).name for own in study.protocols}
    return entry if entry.experiment.split.name in summarised else Entry(protocol, entry.runs[:1])


def _published() -> Table:
    by_paper = {paper.citation: paper.confusions.stack() for paper in (CASALE, SEDAAGHI)}
    frame = pd.concat(by_paper, names=["citation", "table", "true", "predicted"]).reset_index(name="percent")
    about = {"citations": dict(zip(frame["table"], frame.pop("citation"), strict=True))}
    notes = [f"Tables 2 to 6: {CASALE.citation}.", f"Tables I to III: {SEDAAGHI.citation}."]
    return Table("The papers' confusion tables", frame, notes, about, caveats=[Caveat.PUBLISHED])


def _papers_systems(study: Study) -> list[str]:
    return [system for system in SYSTEM_OF_TABLE.values() if system in study.settings.report.compared]


def beside_published(study: Study) -> Draft:
    def run(system: str) -> Entry | Scores:
        if study.settings.as_published:
            return study.for_papers(system, study.split(system, PAPER))
        return _entry(study, system, PAPER)

    return for_systems(_beside_published, _papers_systems(study), run, PAPER)


def _beside_published(by_system: dict[str, Evaluated]) -> Table:
    corpus = next(iter(by_system.values())).corpus
    labels = set(corpus.labels)
    is_susas = corpus.format == "susas" and not corpus.synthetic and labels == set(CASALE.confusions)
    is_like_des = labels == set(SEDAAGHI.confusions) and len(corpus.speakers) == 4
    may_be_des = is_like_des and corpus.format not in ("ravdess", "savee")
    rows = []
    for paper, *its_corpus in [
        (CASALE, "SUSAS", "by its names" if is_susas else "no"),
        (SEDAAGHI, "DES", "unknown" if may_be_des else "no"),
    ]:
        confusions = paper.confusions
        for number, system in paper.systems.items():
            if found := by_system.get(system):
                published = np.diag(confusions.loc[number]).mean()
                rows.append([number, system, found.score, published, *its_corpus, found.split.name, len(found.runs)])
    statement = (
        f"This corpus, {corpus.name}, is not the papers' (SUSAS and DES), so the figures cannot be compared directly."
    )
    if is_susas:
        statement = "By its file names this corpus is SUSAS, the first paper's. It is not DES, the second paper's."
    elif may_be_des:
        statement = "This corpus is not SUSAS. It has the labels and the four speakers of DES, but may not be DES."
    columns = ["table", "system", "uar", "published_uar", "published_on", "same_corpus", "split", "seeds"]
    return Table("Our UAR beside the published one", pd.DataFrame(rows, columns=columns), [statement, _SPLITS])


def _selecting_systems(study: Study) -> list[str]:
    return [name for name in study.settings.report.compared if study.definition(name)[0].selector]


def optimism(study: Study) -> Draft:
    def procedures(system: str) -> object:
        return [
            study.scores(study.as_published(system, study.split(system, PAPER))),
            _entry(study, system, PAPER),
            None if study.obstacle(SpeakerIndependent) else _entry(study, system, SpeakerIndependent.name),
        ]

    return for_systems(_optimism, _selecting_systems(study), procedures, PAPER)


def _optimism(by_system: dict[str, list[Evaluated]]) -> Table:
    rows = [
        [system, as_published.score, nested.score, unseen.score if unseen else np.nan, nested.split.name]
        for system, (as_published, nested, unseen) in by_system.items()
    ]
    frame = pd.DataFrame(rows, columns=["system", "as_published", "nested", "speaker_independent", "split"])
    notes = [
        "For the first score, feature selection and the removal of utterances used all the data, in one run. The "
        "second uses only training data, on the same kind of split. The third does too, and is speaker-independent.",
        "For the HMM systems, the first is the most that leakage could add. That paper does not select in this way.",
    ]
    return Table("UAR with and without test data in the selection, percent", frame, notes)


TABLES = {
    "published": TableDefinition(lambda study: Draft(_published), classifies),
    "beside_published": TableDefinition(beside_published, lambda study: classifies(study) and _papers_systems(study)),
    "optimism": TableDefinition(optimism, lambda study: classifies(study) and _selecting_systems(study)),
}
