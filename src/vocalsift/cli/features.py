"""`vocalsift features`."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv
import pyarrow.parquet

from vocalsift.audio.signals import WIDE_RATE, analysis_rate, file_rate, naming, read_audio
from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal
from vocalsift.base.files import shown
from vocalsift.base.outputs import claim
from vocalsift.base.spreadsheets import inert
from vocalsift.cli.batch import Batch, expand, require_suffix, tell
from vocalsift.features.named import frame_blocks, heard_by
from vocalsift.features.sets import FEATURE_SETS
from vocalsift.pipeline.config import CONFIG, load_settings

VALUES_AT_ONCE = 1 << 22

# The file, the frames' times if it has frames, and the values.
Block = tuple[str, FloatArray | None, FloatArray]


def write_features(paths: Iterable[Path], set_name: str, output: Path, force: bool) -> int:
    """Return the exit status."""
    require_suffix(output, ".parquet", ".csv")
    suffix, files = output.suffix.lower(), expand(paths)
    outputs = claim(output, files, force=force, announce=tell)
    settings, batch = load_settings([CONFIG]), Batch("Extracting")
    feature_set = FEATURE_SETS[set_name]()
    feature_set = feature_set.configured(feature_set.pinned(settings))
    rate = _common_rate(files, settings.corpus.rate)

    def extract(file: Path) -> Iterable[Block]:
        name = inert(shown(file)) if suffix == ".csv" else shown(file)
        with naming(file):
            heard = heard_by(feature_set, read_audio(file, rate))
            if not feature_set.has_frames:
                return [(name, None, feature_set.extract(heard)[None])]
            blocks = ((name, *block) for block in frame_blocks(feature_set, heard))
            # A short file is finished in this thread. The rest of a long one is computed as it is written.
            return itertools.chain(list(itertools.islice(blocks, 2)), blocks)

    tables = _tables((block for _, blocks in batch.map(extract, files) for block in blocks), feature_set.columns)
    if (first := next(tables, None)) is not None:
        with outputs.writing(output) as temporary, _writer(temporary, first.schema, suffix) as writer:
            for table in itertools.chain([first], tables):
                writer.write_table(table)
    return batch.status


def _common_rate(files: list[Path], configured: int | None) -> int:
    """Files that are written together are analysed at one rate, as a corpus is."""
    rates = {}
    for file in files:
        with suppress(Refusal):  # a bad file is reported when its turn comes
            rates[analysis_rate(file_rate(file))] = file
    if len(rates) > 1:
        tell(f"Analysing every file at {min(rates)} Hz, since {rates[min(rates)]} has less than {max(rates)} Hz.")
    return min([*rates, configured or WIDE_RATE])


def _writer(path: Path, schema: pyarrow.Schema, suffix: str) -> pyarrow.csv.CSVWriter | pyarrow.parquet.ParquetWriter:
    if suffix == ".csv":
        return pyarrow.csv.CSVWriter(path, schema)
    # Measurements neither repeat nor compress, and trying would take longer than extracting them.
    return pyarrow.parquet.ParquetWriter(
        path, schema, use_dictionary=["file"], compression="none", write_statistics=False
    )


def _tables(blocks: Iterator[Block], names: Sequence[str]) -> Iterator[pyarrow.Table]:
    for first in blocks:
        gathered, n_rows = [first], len(first[2])
        while n_rows * len(names) < VALUES_AT_ONCE and (block := next(blocks, None)):
            gathered.append(block)
            n_rows += len(block[2])
        files, times, values = zip(*gathered, strict=True)
        columns: dict[str, object] = {"file": [file for file, own in zip(files, values, strict=True) for _ in own]}
        columns |= {} if times[0] is None else {"time": np.concatenate(times)}
        transposed = np.ascontiguousarray(np.vstack(values).T)
        yield pyarrow.table(columns | dict(zip(names, transposed, strict=True)))
