"""How well the corpus's own listeners agree, in the metric of the systems, and how they compare with the systems."""

import numpy as np

from vocalsift.base.errors import Refusal
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.splits import Split, column
from vocalsift.evaluation.statistics.agreement import Agreement, agreement, in_place_of
from vocalsift.evaluation.statistics.intervals import estimate, paired_difference
from vocalsift.evaluation.study import Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.evaluation.targets import target_of
from vocalsift.report.definitions import Draft, TableDefinition, for_compared, score_table
from vocalsift.report.scope import compares_systems
from vocalsift.report.table import Table

OTHER_LISTENERS, TARGET = "other listeners", "target"


def _plan_leads(study: Study) -> Draft:
    if not study.corpus.raters:
        raise Refusal("Name the columns that hold single listeners' answers in corpus.raters.")
    return for_compared(_leads, study)


def _answers_on(corpus: Corpus, rows: np.ndarray) -> Agreement:
    """Listeners are scored on the utterances that the systems are tested on."""
    target, answers = target_of(corpus), corpus.table[corpus.raters].copy()
    answers[~np.isin(range(len(answers)), rows)] = ""
    return agreement(answers, target.values(corpus.table), column(corpus, "speaker"), target.names)


def _plan_agreement(study: Study) -> Draft:
    return Draft(_agreement, [study.corpus, _plan_leads(study).experiments[0].split])


def _agreement(corpus: Corpus, split: Split) -> Table:
    target, rows = target_of(corpus), []
    found = _answers_on(corpus, np.concatenate([np.flatnonzero(fold.test) for fold in split.folds(corpus)]))
    for number, rater in enumerate(["(all)", *corpus.raters], -1):
        chosen = (found.raters == number) | (number < 0)
        for against, decided in {
            OTHER_LISTENERS: found.against_others.where(chosen & found.has_consensus),
            TARGET: found.against_target.where(chosen),
        }.items():
            score = estimate(target.metric, decided).named(target.headline)
            rows.append({"rater": rater, "against": against, **score, "answers": chosen.sum()})
    notes = [
        "If the target was made from these answers, the score against it is optimistic. "
        "The other listeners' consensus excludes the listener's own answer, but is noisier than the target."
    ]
    alpha = None if np.isnan(found.alpha) else round(found.alpha, 3)
    if alpha is not None:
        notes.append(f"Krippendorff's alpha is {alpha:.2f}, where 1 is perfect agreement and 0 is chance.")
    title = f"{target.headline_title} of single listeners, on the utterances that the systems are tested on"
    return score_table(target, title, rows, *notes, alpha=alpha)


def _leads(compared: list[Evaluated]) -> Table:
    target, rows = compared[0].target, []
    for system in compared:
        decided = system.decisions
        found = _answers_on(system.corpus, decided.rows)
        with_consensus = found.against_others.where(found.has_consensus)
        for against, (listener, own) in {
            OTHER_LISTENERS: (with_consensus, in_place_of(with_consensus, decided)),
            TARGET: (found.against_target, decided.where(np.isin(decided.rows, found.against_target.rows))),
        }.items():
            lead = paired_difference(target.metric, listener, own).named("lead")
            scores = {"listener_score": listener.score(target.metric), "system_score": own.score(target.metric)}
            rows.append({"system": system.system, "against": against} | lead | scores)
    note = "Both are scored on the rated utterances, and the difference is paired by speaker."
    title = f"{target.headline_title} of a single listener minus that of each system"
    return score_table(target, title, rows, note)


def _has_listeners(study: Study) -> object:
    return study.corpus.raters and compares_systems(study)


TABLES = {
    "agreement": TableDefinition(_plan_agreement, _has_listeners),
    "listener_leads": TableDefinition(_plan_leads, _has_listeners),
}
