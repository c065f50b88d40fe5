"""How a corpus is cut into shards."""

from types import SimpleNamespace

import pandas as pd
import pytest

from vocalsift.results.extraction import Shard


@pytest.mark.parametrize(
    ("minutes", "longest", "expected"),
    [(14, 60, [14]), (44, 60, [22, 22]), (100, 60, [25] * 4), (250, 60, [60] * 4 + [10]), (44, 20, [20, 20, 4])],
)
def test_a_corpus_gets_a_few_equal_shards_unless_they_would_be_too_short_or_too_long(minutes, longest, expected):
    table = pd.DataFrame({"file": range(minutes), "start": 0.0, "seconds": 60.0})
    shards = Shard.of(SimpleNamespace(table=table, minutes=minutes), longest)
    assert [len(shard.table) for shard in shards] == expected
