"""`vocalsift features`."""

import itertools
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv
import pyarrow.parquet

from vocalsift.audio.decoding import decoded
from vocalsift.audio.signals import WIDE_RATE, analysis_rate, naming, read_audio
from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal
from vocalsift.base.files import atomic, shown
from vocalsift.base.spreadsheets import inert
from vocalsift.commands.batch import Batch, expand
from vocalsift.config import load_settings
from vocalsift.features import components, utterance_names
from vocalsift.systems.extraction import frame_blocks, utterance_vector

ROWS_AT_ONCE = 8192

# The file, the frames' times if it has frames, and the values.
Block = tuple[str, FloatArray | None, FloatArray]


def write_features(paths: Iterable[Path], feature_set: str, output: Path) -> int:
    suffix = output.suffix.lower()
    if suffix not in (".parquet", ".csv"):
        raise Refusal(f"{output}: the output should end in .parquet or .csv.")
    settings, files, batch = load_settings([Path("config.yaml")]), expand(paths), Batch("Extracting")
    rate = _common_rate(files, settings.corpus.rate)

    def extract(file: Path) -> Iterable[Block]:
        name = inert(shown(file)) if suffix == ".csv" else shown(file)
        with naming(file):
            audio = read_audio(file, rate)
            if feature_set == "utterance":
                return [(name, None, utterance_vector(audio, settings)[None])]
            blocks = ((name, *block) for block in frame_blocks(audio, settings))
            # A short file is finished in this thread. The rest of a long one is computed as it is written.
            return itertools.chain(list(itertools.islice(blocks, 2)), blocks)

    names = components.NAMES if feature_set == "frames" else utterance_names.NAMES
    tables = _tables((block for _, blocks in batch.map(extract, files) for block in blocks), names)
    if (first := next(tables, None)) is not None:
        with atomic(output) as temporary, _writer(temporary, first.schema, suffix) as writer:
            for table in itertools.chain([first], tables):
                writer.write_table(table)
    return batch.status


def _common_rate(files: list[Path], configured: int | None) -> int:
    """Files that are written together are analysed at one rate, as a corpus is."""
    rates = {}
    for file in files:
        with suppress(Refusal), decoded(file) as (rate, _):  # a bad file is reported when its turn comes
            rates[analysis_rate(rate)] = file
    if len(rates) > 1:
        print(
            f"Analysing every file at {min(rates)} Hz, since {rates[min(rates)]} has less than {max(rates)} Hz.",
            file=sys.stderr,
        )
    return min([*rates, configured or WIDE_RATE])


def _writer(path: Path, schema: pyarrow.Schema, suffix: str) -> pyarrow.csv.CSVWriter | pyarrow.parquet.ParquetWriter:
    if suffix == ".csv":
        return pyarrow.csv.CSVWriter(path, schema)
    # Measurements neither repeat nor compress, and trying would take longer than extracting them.
    return pyarrow.parquet.ParquetWriter(
        path, schema, use_dictionary=["file"], compression="none", write_statistics=False
    )


def _tables(blocks: Iterator[Block], names: list[str]) -> Iterator[pyarrow.Table]:
    for first in blocks:
        gathered, n_rows = [first], len(first[2])
        while n_rows < ROWS_AT_ONCE and (block := next(blocks, None)):
            gathered.append(block)
            n_rows += len(block[2])
        files, times, values = zip(*gathered, strict=True)
        columns: dict[str, object] = {"file": [file for file, own in zip(files, values, strict=True) for _ in own]}
        columns |= {} if times[0] is None else {"time": np.concatenate(times)}
        transposed = np.hstack([np.ascontiguousarray(own.T) for own in values])
        yield pyarrow.table(columns | dict(zip(names, transposed, strict=True)))
