"""The format of `models/SYSTEM.npz`: plain arrays and one JSON text. Loading it runs no code."""

import hashlib
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from vocalsift.base.arrays import Arrays, nest, unnest
from vocalsift.base.errors import Refusal
from vocalsift.base.files import atomic
from vocalsift.systems import SYSTEMS

FORMAT_VERSION = 1
LARGEST_MODEL = 1 << 30


class Description(BaseModel):
    """Everything about a model but its arrays."""

    system: str
    labels: list[str] = Field(min_length=2)
    rate: int = Field(ge=8000, le=16000, multiple_of=8000)
    peak: float | None = Field(gt=0)  # what the corpus was normalised to, if it was
    temperature: float = Field(gt=0)
    settings: dict[str, Any]  # every one that extraction and scoring read, so later defaults do not matter
    score: dict[str, Any]  # cross-validated: protocol, uar, uar_low, uar_high, accuracy, n
    corpus: dict[str, Any]
    versions: dict[str, str]


def _checksum(text: str, fitted: Arrays) -> str:
    checksum = hashlib.sha256(text.encode())
    for name in sorted(fitted):
        checksum.update(f"{name}{fitted[name].shape}{fitted[name].dtype.str}".encode() + fitted[name].tobytes())
    return checksum.hexdigest()


def save_model(path: str | Path, description: Description, fitted: Arrays) -> None:
    text = description.model_dump_json()
    header: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "description": text,
        "checksum": _checksum(text, fitted),
    }
    with atomic(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **{**header, **nest("fitted", fitted)})


def read_model(path: str | Path) -> tuple[Description, Arrays]:
    if not Path(path).is_file():
        raise Refusal(f"{path}: there is no such model. `vocalsift run models/acoustic.npz` makes one.")
    foreign = Refusal(f"{path} is not a vocalsift model, or it is damaged. Copy or build it again.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_MODEL:
                raise foreign
        with np.load(path, allow_pickle=False) as stored:
            version = int(stored["format_version"])
            arrays = dict(stored) if version == FORMAT_VERSION else {}
        if version > FORMAT_VERSION:
            raise Refusal(f"{path} has format version {version}, from a newer vocalsift. Upgrade to open it.")
        text, fitted = str(arrays["description"]), unnest("fitted", arrays)
        if str(arrays["checksum"]) != _checksum(text, fitted):
            raise foreign
        description = Description.model_validate_json(text)
    except Refusal:
        raise
    except (
        OSError,
        ValueError,
        KeyError,
        TypeError,
        EOFError,
        MemoryError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ):
        raise foreign from None
    if description.system not in SYSTEMS:
        raise Refusal(f"{path} holds the system {description.system}, from a newer vocalsift. Upgrade to open it.")
    return description, fitted
