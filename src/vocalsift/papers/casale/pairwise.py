"""Neutral against each other label, as in Figs. 5 and 6."""

from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from vocalsift.base.arrays import BoolArray
from vocalsift.base.errors import Refusal, counted
from vocalsift.corpus.problems import examples
from vocalsift.evaluation.experiment import Experiment
from vocalsift.evaluation.paper_splits import TextDependent, TrainingWords
from vocalsift.evaluation.splits import Split, TextIndependent, column, numbered
from vocalsift.evaluation.stages import Scores
from vocalsift.evaluation.statistics.metrics import ACCURACY, UAR
from vocalsift.evaluation.study import Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.papers.quoted import CASALE
from vocalsift.report.definitions import Draft, TableDefinition, for_systems
from vocalsift.report.scope import shows_system
from vocalsift.report.table import Table


def _plan(splits: list[type[Split]], study: Study) -> Draft:
    if study.corpus.neutral is None:
        raise Refusal(
            "The pairwise tables set each label against a neutral one, and corpus.neutral names none of this corpus."
        )
    split = study.first_split(*splits)
    domains = [domain for domain in (study, study.companion) if domain and not domain.obstacle(type(split))]

    def runs(system: str) -> list[Scores]:
        return [domain.for_papers(system, split) for domain in domains]

    return for_systems(_pairwise, CASALE.systems.values(), runs, split.name)


def _pairwise(by_system: dict[str, list[Evaluated]]) -> Table:
    """A pair's decision compares only its own two models."""
    rows, notes = [], {}
    runs = list(chain(*by_system.values()))
    for found in runs:
        corpus, names = found.corpus, found.target.names
        labels, texts = found.target.values(corpus.table), numbered(corpus, "text")
        is_actual_domain = corpus.format == "susas" and "roller" in names
        neutral = names.index("neutral" if is_actual_domain else runs[0].corpus.neutral)
        for other in np.delete(range(len(names)), neutral):
            pair, is_member = f"{names[neutral]}-{names[other]}", np.isin(labels, [neutral, other])
            is_thin = is_member & _of_thin_texts(found.experiment, texts, [labels == neutral, labels == other])
            if thin := np.unique(column(corpus, "text")[is_thin]).tolist():
                notes[pair] = (
                    f"{pair} leaves out {counted(is_thin.sum(), 'utterance')} of {counted(len(thin), 'text')} "
                    f"that too few speakers say in one of its labels: {examples(thin)}."
                )
            tested = found.first.where((is_member & ~is_thin)[found.first.rows])
            truth, decided = tested.truth == other, tested.scores[:, other] > tested.scores[:, neutral]
            rows.append([found.system, pair, ACCURACY(truth, decided), UAR(truth, decided), tested.n])
    frame = pd.DataFrame(rows, columns=["system", "pair", "accuracy", "uar", "n"])
    uars = frame.dropna().groupby("system", sort=False)["uar"]
    spread = pd.DataFrame({"mean": uars.mean(), "deviation": uars.std(ddof=0)}).round(2)
    about = {"uar_over_pairs": spread.to_dict("index")}
    return Table("Neutral against each other label", frame, list(notes.values()), about)


def _of_thin_texts(experiment: Experiment, texts: np.ndarray, labels: list[BoolArray]) -> BoolArray | bool:
    """Mark the tested utterances of texts for which some fold would leave one of the `labels` without a model."""
    if not experiment.split.model_per_text:
        return False
    tested = [fold.test for fold in experiment.folds]
    in_fold = [[np.isin(texts, texts[test & is_label]) for test in tested] for is_label in labels]
    return (np.sum(in_fold, axis=1) < 2).any(axis=0) & np.any(tested, axis=0)


_SHOWN = partial(shows_system, "hmm-ga")
TABLES = {
    "pairwise_text_dependent": TableDefinition(partial(_plan, [TextDependent]), _SHOWN),
    "pairwise_text_independent": TableDefinition(partial(_plan, [TrainingWords, TextIndependent]), _SHOWN),
}
