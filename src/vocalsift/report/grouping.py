"""The columns of a corpus that results are broken down by, and the groups that each makes."""

import numpy as np
import pandas as pd

from vocalsift.base.errors import Refusal
from vocalsift.corpus.table import Corpus

USUAL_COLUMNS = ("gender", "sex", "corpus", "language")
MOST_GROUPS = 40
# A column of numbers with more values than this is cut into bins.
MOST_UNBINNED = 4
N_BINS = 3


def group_columns(corpus: Corpus, named: list[str] | None) -> list[str]:
    """Return the columns of `report.groups`, or else the usual ones that make groups which no earlier one makes."""
    choices = {name.lower(): name for name in ("corpus", "speaker", "text", *corpus.own_columns)}
    if named is not None:
        return list(dict.fromkeys(_usable(corpus, name, choices) for name in named))
    by_partition: dict[bytes, str] = {}
    for name in (choices[usual] for usual in USUAL_COLUMNS if usual in choices):
        groups = groups_of(corpus, name)
        if 2 <= len(groups.categories) <= MOST_GROUPS:
            by_partition.setdefault(pd.factorize(groups)[0].tobytes(), name)
    return list(by_partition.values())


def _usable(corpus: Corpus, name: str, choices: dict[str, str]) -> str:
    if name.lower() not in choices:
        filled = [own for own in choices.values() if (corpus.table[own] != "").any()]
        way_out = f"Choose from {', '.join(filled)}, or add" if filled else "Add"
        raise Refusal(f"report.groups: the corpus has no column {name!r} to group by. {way_out} one with corpus.join.")
    column = choices[name.lower()]
    count = len(groups_of(corpus, column).categories)
    if not 2 <= count <= MOST_GROUPS:
        raise Refusal(
            f"report.groups: a column needs from 2 to {MOST_GROUPS} different values, and {column} has {count}. "
            "Take it out of the list."
        )
    return column


def groups_of(corpus: Corpus, column: str) -> pd.Categorical:
    """Return each utterance's group, which is missing where its cell is empty. Bins hold about equally many."""
    cells = corpus.table[column].where(corpus.table[column] != "")
    numbers = pd.to_numeric(cells, errors="coerce")
    is_quantity = column in corpus.own_columns and np.isfinite(numbers).sum() == cells.count()
    if not is_quantity or numbers.nunique() <= MOST_UNBINNED:
        return pd.Categorical(cells)
    edges = np.unique(numbers.quantile(np.arange(1, N_BINS) / N_BINS, interpolation="lower"))
    # An edge at the highest value would leave nothing above it.
    edges = np.minimum(edges, numbers[numbers < numbers.max()].max())
    bins = pd.Series(np.searchsorted(edges, numbers), numbers.index).where(numbers.notna())
    names = {number: _span(members) for number, members in numbers.groupby(bins)}
    return pd.Categorical(bins.map(names), list(names.values()))


def _span(numbers: pd.Series) -> str:
    lowest, highest = numbers.min(), numbers.max()
    return f"{lowest:.10g}" if lowest == highest else f"{lowest:.10g} to {highest:.10g}"
