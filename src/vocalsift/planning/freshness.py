"""Whether a product, whose name is fixed, is the one that today's corpus, settings and code would give.

A finished job leaves a receipt: its key and a digest of each file that it wrote. Where the receipt
does not match, the product gets a stamp with today's date as a further input, and Snakemake's own
rule for dates then makes it again. Nothing here relies on `.snakemake/`.
"""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from vocalsift.base.files import file_digest, write_text

FOLDER = Path("results/receipts")


def _receipt_path(first_output: str) -> Path:
    return FOLDER / f"{first_output}.receipt"


def _receipt(outputs: list[str], key: str) -> str:
    return " ".join([key, *map(file_digest, outputs)])


def write_receipt(outputs: list[str], key: str) -> None:
    write_text(_receipt_path(outputs[0]), _receipt(outputs, key))


def is_fresh(outputs: list[str], key: str) -> bool:
    try:
        return _receipt_path(outputs[0]).read_text() == _receipt(outputs, key)
    except FileNotFoundError:
        return False


def touch_stamp(name: str, outputs: Iterable[str] = ()) -> str:
    """Return the path of a file that is newer than `outputs`, even if another machine's clock dated them."""
    path = FOLDER / f"{name}.stamp"
    write_text(path, str(time.time_ns()))  # Snakemake overlooks a new date on a small file with the same content
    now = path.stat().st_mtime
    for output in map(Path, outputs):
        if output.exists() and output.stat().st_mtime >= now:
            os.utime(output, (now - 60, now - 60))
    return str(path)
