"""The manifest: one row per usable utterance, whatever the corpus's format."""

from dataclasses import dataclass, fields
from pathlib import Path

import pyarrow
import pyarrow.parquet

from vocalsift.base.files import atomic
from vocalsift.corpus.recordings import Recording


@dataclass(frozen=True, slots=True, kw_only=True)
class Utterance(Recording):
    digest: str  # of the decoded samples; features are stored under it
    signature: str  # of the file, when it was checked
    seconds: float
    rate: int
    peak: float
    shard: str = ""  # the utterances of a shard are extracted by one job


def write_manifest(path: str | Path, utterances: list[Utterance]) -> None:
    columns = {field.name: [getattr(utterance, field.name) for utterance in utterances] for field in fields(Utterance)}
    with atomic(path) as temporary:
        pyarrow.parquet.write_table(pyarrow.table(columns), temporary)


def read_manifest(path: str | Path) -> list[Utterance]:
    return [Utterance(**row) for row in pyarrow.parquet.ParquetFile(path).read(use_threads=False).to_pylist()]
