"""The form in which both papers give their results: the percent of each true label that was given each label."""

from functools import partial

import numpy as np
import pandas as pd

from vocalsift.base.caveats import Caveat
from vocalsift.base.spreadsheets import label_columns
from vocalsift.evaluation.paper_splits import TrainingWords
from vocalsift.evaluation.splits import TextIndependent
from vocalsift.evaluation.study import PAPER, Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.papers.quoted import CASALE, SEDAAGHI, SYSTEM_OF_TABLE
from vocalsift.report.definitions import Draft, TableDefinition
from vocalsift.report.scope import classifies, shows_system
from vocalsift.report.table import Table
from vocalsift.report.tables.errors import counts_of, overall, percents_of

NEUTRAL_COLUMNS = ["detected_neutral", "detected_stressed"]


def _plan(system: str, study: Study) -> Draft:
    """The first paper's tables have two more columns: the share that was called neutral, and anything else."""
    split, is_first_paper = study.split(system), system in CASALE.systems.values()
    notes = []
    if is_first_paper and study.settings.protocol == PAPER and not isinstance(split, TrainingWords | TextIndependent):
        notes.append(f"The paper's split leaves texts out, but {study.obstacle(TextIndependent)}.")
    return Draft(_confusions, [study.for_papers(system, split), is_first_paper], notes)


def _confusions(found: Evaluated, is_first_paper: bool) -> Table:
    labels, decided, percents = found.target.names, found.decisions, percents_of(counts_of(found.first))
    frame = pd.DataFrame(
        percents, pd.Index(labels, name="true"), label_columns(labels, ["true", "n", *NEUTRAL_COLUMNS])
    )
    if is_first_paper and found.corpus.neutral:
        called_neutral = percents[:, labels.index(found.corpus.neutral)]
        frame[NEUTRAL_COLUMNS] = np.c_[called_neutral, 100 - called_neutral]
    frame["n"] = [decided.where(decided.truth == label).n for label in range(len(labels))]
    title = f"{found.experiment.system.title}: percent of each true label"
    return Table(title, frame.reset_index(), about=overall(found))


def _listeners() -> Table:
    note = f"Table I of {SEDAAGHI.citation}, who take it from Engberg and Hansen 1996."
    title = "People listening to DES: percent of each true label"
    return Table(title, SEDAAGHI.confusions.loc["I"].reset_index(), [note], caveats=[Caveat.PUBLISHED])


TABLES = {
    f"table{number}": TableDefinition(partial(_plan, system), partial(shows_system, system))
    for number, system in SYSTEM_OF_TABLE.items()
} | {"tableI": TableDefinition(lambda study: Draft(_listeners), classifies)}
