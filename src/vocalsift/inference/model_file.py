"""The format of `models/SYSTEM.npz`: plain arrays and one JSON text. Loading it runs no code, and imports none."""

import hashlib
import io
import json
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from vocalsift.base.arrays import Arrays, nest, unnest
from vocalsift.base.errors import Refusal
from vocalsift.base.files import shown
from vocalsift.inference.migration import MIGRATIONS

FORMAT_VERSION = 4
LARGEST_MODEL = 1 << 30


class Description(BaseModel):
    """Everything about a model but its arrays."""

    system: str
    features: list[str] = Field(min_length=1)  # the names of built-in feature sets, and of a built-in learner
    learner: str
    target: str
    labels: list[str]  # none for a number
    neutral: str | None
    rate: int = Field(ge=8000, le=16000, multiple_of=8000)
    lowest_rate: int = Field(ge=8000)  # of the audio that it takes, which is resampled to `rate`
    band: int | None = Field(gt=0)  # the bandwidth in Hz that the corpus was limited to, if any
    peak: float | None = Field(gt=0)  # the peak amplitude that its training speech was normalised to, if any
    temperature: float = Field(gt=0)
    settings: dict[str, Any]  # every one that extraction and scoring read, so later defaults do not matter
    score: dict[str, Any]  # cross-validated, with the columns of the summary
    corpus: dict[str, Any]
    # The training speakers as their corpus spells them, by that corpus's format. Formats 1 and 2 did not record them.
    speakers: dict[str, list[str]] | None
    versions: dict[str, str]


class Stored(NamedTuple):
    description: Description
    arrays: Arrays  # under model/, familiarity/, children/ and trained_on/


def _checksum(text: str, arrays: Arrays) -> str:
    checksum = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        checksum.update(f"{name}{arrays[name].shape}{arrays[name].dtype.str}".encode() + arrays[name].tobytes())
    return checksum.hexdigest()


def model_bytes(stored: Stored) -> bytes:
    text, arrays = stored.description.model_dump_json(), {name: np.asarray(own) for name, own in stored.arrays.items()}
    header: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "description": text,
        "checksum": _checksum(text, arrays),
    }
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **header, **nest("fitted", arrays))
    return file.getvalue()


def read_model(path: str | Path) -> Stored:
    with Path(path).open("rb") as file:
        try:
            return _read(file, shown(path))
        except Refusal:
            raise
        except Exception:  # damage can make zipfile, zlib, numpy's parser of headers or pydantic fail in any way
            raise Refusal(
                f"{shown(path)} is not a vocalsift model, or it is damaged. Copy or build it again."
            ) from None


def _read(file: io.BufferedReader, name: str) -> Stored:
    if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > LARGEST_MODEL:
        raise ValueError("too large")
    file.seek(0)
    with np.load(file, allow_pickle=False) as members:
        version = int(members["format_version"])
        if version > FORMAT_VERSION:
            raise Refusal(f"{name} has format version {version}, from a newer vocalsift. Upgrade to open it.")
        text, arrays = str(members["description"]), unnest("fitted", dict(members))
        if str(members["checksum"]) != _checksum(text, arrays):
            raise ValueError("the checksum differs")
    description = json.loads(text)
    for earlier in range(version, FORMAT_VERSION):
        arrays = MIGRATIONS[earlier](description, arrays)
    return Stored(Description.model_validate(description), arrays)
