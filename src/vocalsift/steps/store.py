"""Shards of features: one array per utterance, under the digest of its samples."""

import os
import struct
import zipfile
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet
from numpy.lib import format as npy

from vocalsift.base.arrays import FloatArray
from vocalsift.base.files import atomic

# Arrays that were read are kept up to this many bytes, and the rest are read again when needed.
KEPT_BYTES = 400 << 20


def write_shard(path: str, arrays: Iterable[tuple[str, FloatArray]], columns: list[str] | None = None) -> None:
    """Write an npz file member by member or, given `columns`, a parquet table with a row for each vector."""
    with atomic(path) as temporary:
        if columns:
            digests, rows = zip(*arrays, strict=True)
            table = pyarrow.table({"digest": digests, **dict(zip(columns, np.array(rows).T.copy(), strict=True))})
            pyarrow.parquet.write_table(table, temporary)
            return
        with zipfile.ZipFile(temporary, "w") as archive:
            for digest, array in arrays:
                with archive.open(f"{digest}.npy", "w") as member:
                    npy.write_array(member, np.ascontiguousarray(array))


class Store:
    """Reads from many shards, in any thread."""

    def __init__(self, paths: Iterable[str | Path]) -> None:
        self._kept: dict[str, FloatArray] = {}
        self._places: dict[str, tuple[str | Path, int, int]] = {}
        self._kept_bytes = 0
        for path in paths:
            if Path(path).suffix == ".parquet":
                digests, *columns = pyarrow.parquet.ParquetFile(path).read(use_threads=False).to_pydict().values()
                self._kept |= zip(digests, np.array(columns).T, strict=True)
            else:
                with zipfile.ZipFile(path) as archive:
                    self._places |= {
                        Path(m.filename).stem: (path, m.header_offset, m.file_size) for m in archive.infolist()
                    }

    def __contains__(self, digest: str) -> bool:
        return digest in self._kept or digest in self._places

    def __getitem__(self, digest: str) -> FloatArray:
        if (array := self._kept.get(digest)) is None:
            array = _read_member(*self._places[digest])
            if self._kept_bytes < KEPT_BYTES:
                self._kept[digest] = array
                self._kept_bytes += array.nbytes
        return array


def _read_member(path: str | Path, offset: int, size: int) -> FloatArray:
    """Members are not compressed, so one read gives the array. `numpy.load` would copy it twice, under a lock."""
    with Path(path).open("rb", buffering=0) as file:
        name_length, extra_length = struct.unpack("<HH", os.pread(file.fileno(), 4, offset + 26))
        data = os.pread(file.fileno(), size, offset + 30 + name_length + extra_length)
    header = BytesIO(data)
    npy.read_magic(header)
    shape, _, dtype = npy.read_array_header_1_0(header)
    return np.frombuffer(data, dtype, offset=header.tell()).reshape(shape)
