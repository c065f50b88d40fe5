"""The recordings whose label or rating disagrees most with a system."""

import numpy as np
import pandas as pd

from vocalsift.base.errors import counted
from vocalsift.evaluation.splits import SpeakerIndependent
from vocalsift.evaluation.study import Entry, Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.report.definitions import Draft, TableDefinition
from vocalsift.report.table import Table
from vocalsift.report.tables.corpus import part_columns
from vocalsift.report.tables.errors import PROBABILITY_DECIMALS

PREFERRED = ("encoder", "acoustic")


def _plan(study: Study) -> Draft:
    """Use the compared system that is likely to be calibrated best. Its score plays no part in that choice.

    It should know the corpus, so it is tested on unseen speakers even where the protocol leaves whole corpora out.
    """
    entries, _ = study.compared(study.protocols)

    def rank(entry: Entry) -> tuple[int, bool, bool]:
        place = PREFERRED.index(entry.system) if entry.system in PREFERRED else len(PREFERRED)
        return place, not entry.experiment.system.model.is_calibrated, entry.protocol != SpeakerIndependent.name

    judge = min(entries, key=rank)
    return Draft(_suspects, [judge], protocol=judge.protocol)


def ranked(judge: Evaluated) -> pd.DataFrame:
    """Return the tested utterances under their rows of the corpus, the most doubtful first.

    An utterance that was tested in several splits or with several seeds has the mean of its results.
    """
    corpus, target = judge.corpus, judge.target
    outputs = np.vstack([run.probabilities if target.names else run.scores for run in judge.runs])
    means = pd.DataFrame(outputs).groupby(judge.decisions.rows).mean()
    source = corpus.table.reset_index(drop=True).loc[means.index]
    given, predicted = target.values(source), target.shown(target.decided(means.to_numpy()))
    if target.names:
        belief = means.to_numpy()[np.arange(len(means)), given]
        verdict = {"label": target.shown(given), "predicted": predicted, "probability": belief}
    else:
        belief = -abs(predicted - given)
        verdict = {"true": given, "predicted": predicted, "error": predicted - given}
    frame = source[["file"]].assign(**verdict).join(source[["speaker", *part_columns(corpus)]].round(3))
    return frame.iloc[np.argsort(belief, kind="stable")]


def _suspects(judge: Evaluated) -> Table:
    frame = ranked(judge)
    notes = ["A recording can rank high because it is difficult, and not mislabelled. Listen before you change it."]
    if judge.target.names and not judge.experiment.system.model.is_calibrated:
        notes.append("Its probabilities are poorly calibrated. Add acoustic to the report's systems for better ones.")
    if untested := len(judge.corpus.table) - len(frame):
        notes.append(f"The ranking lacks {counted(untested, 'utterance')} that no fold tests.")
    order = "probability of the given label" if judge.target.names else "size of the error"
    title = f"Recordings by the {order} under {judge.system}"
    return Table(title, frame, notes, {"system": judge.system}, decimals=PROBABILITY_DECIMALS)


TABLES = {"suspects": TableDefinition(_plan)}
