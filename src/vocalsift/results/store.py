"""Shards: arrays by name, such as the features of some utterances under the digests of their samples.

A shard of arrays is an Arrow IPC file with one column of bytes. Each array fills one or more record batches, and
the metadata of a last, empty batch gives each array's first batch, type and shape.
"""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from math import prod
from pathlib import Path
from threading import get_ident
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.lib.format import descr_to_dtype, dtype_to_descr

VALUES_IN_A_BATCH = 1 << 16
SCHEMA = pa.schema({"bytes": pa.uint8()})


def write_arrays(path: Path, arrays: Iterable[tuple[str, Any]]) -> None:
    """Write arrays one at a time. A long signal need only have a length and slices, and is never read whole."""
    index = {}
    with pa.OSFile(os.fsencode(path), "w") as file, pa.ipc.new_file(file, SCHEMA) as writer:
        for name, array in arrays:
            values, shape = (array.ravel(), array.shape) if hasattr(array, "ravel") else (array, [len(array)])
            index[name] = writer.stats.num_record_batches, dtype_to_descr(values[:0].dtype), shape
            for start in range(0, len(values), VALUES_IN_A_BATCH):
                writer.write_batch(pa.record_batch([values[start : start + VALUES_IN_A_BATCH].view(np.uint8)], SCHEMA))
        writer.write_batch(pa.record_batch([[]], SCHEMA), {"index": json.dumps(index)})


@lru_cache(maxsize=16)
def _reader(path: Path, _store: object, _thread: int) -> pa.RecordBatchFileReader:
    """Opening costs more than most reads, so a few files stay open. A memory map would count as resident memory."""
    return pa.ipc.open_file(pa.OSFile(os.fsencode(path)))


@dataclass(frozen=True)
class StoredArray:
    """The values of an array on disk, in one dimension. A slice reads only what it covers."""

    reader: Callable[[int], pa.RecordBatchFileReader]  # for a thread
    first_batch: int
    descr: Any  # numpy's description of the type
    shape: list[int]

    def __len__(self) -> int:
        return prod(self.shape)

    def __getitem__(self, span: slice) -> np.ndarray:
        start, stop, _ = span.indices(len(self))
        reader, dtype = self.reader(get_ident()), descr_to_dtype(self.descr)
        pieces = [np.empty(0, dtype)]
        for offset in range(start - start % VALUES_IN_A_BATCH, stop, VALUES_IN_A_BATCH):
            batch = reader.get_batch(self.first_batch + offset // VALUES_IN_A_BATCH)
            pieces.append(batch[0].to_numpy().view(dtype)[max(start - offset, 0) : stop - offset])
        return np.concatenate(pieces, dtype=dtype)


class Store:
    """Reads from many shards, in any thread. What was read is kept up to `kept_bytes`, and the rest is read again."""

    def __init__(self, paths: Iterable[Path], kept_bytes: int = 0) -> None:
        self.on_disk: dict[str, StoredArray] = {}  # for slices of long signals
        self._kept: dict[str, np.ndarray] = {}
        self._room = kept_bytes
        for path in paths:
            if path.suffix == ".parquet":
                table = pd.read_parquet(path, use_threads=False)
                self._kept.update(zip(table.index, table.to_numpy(), strict=True))
            else:
                reader = partial(_reader, path, object())  # another store may find another file under this name
                file = reader(get_ident())
                _, metadata = file.get_batch_with_custom_metadata(file.num_record_batches - 1)
                self.on_disk |= {name: StoredArray(reader, *own) for name, own in json.loads(metadata["index"]).items()}

    def __contains__(self, name: str) -> bool:
        return name in self._kept or name in self.on_disk

    def __getitem__(self, name: str) -> np.ndarray:
        if (array := self._kept.get(name)) is None:
            stored = self.on_disk[name]
            array = stored[:].reshape(stored.shape)
            if self._room > 0:
                array.flags.writeable = False  # every later reader gets this very array
                self._kept[name] = array
                self._room -= array.nbytes
        return array
