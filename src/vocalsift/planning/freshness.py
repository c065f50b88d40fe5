"""Whether a product, whose name is fixed, is the one that today's corpus, settings and code would give.

A finished job leaves a receipt: its key and a digest of each file that it wrote. Where the receipt
does not match, the product's stamp is rewritten. The stamp is an input of the product, so Snakemake's
own rule for dates then makes it again. Nothing here relies on `.snakemake/`.
"""

import time
from pathlib import Path

from vocalsift.base.files import file_digest, write_text

FOLDER = Path("results/receipts")


def stamp_path(first_output: str) -> Path:
    return FOLDER / f"{first_output}.stamp"


def _receipt_path(first_output: str) -> Path:
    return FOLDER / f"{first_output}.receipt"


def _receipt(outputs: list[str], key: str) -> str:
    return " ".join([key, *map(file_digest, outputs)])


def write_receipt(outputs: list[str], key: str) -> None:
    write_text(_receipt_path(outputs[0]), _receipt(outputs, key))


def mark_if_stale(outputs: list[str], key: str | None) -> None:
    """`key` is None if it cannot be known yet, since the corpus has to be checked first."""
    try:
        fresh = key is not None and _receipt_path(outputs[0]).read_text() == _receipt(outputs, key)
    except FileNotFoundError:
        fresh = False
    if not fresh:
        # Snakemake overlooks a new date on a small file whose content is the same.
        write_text(stamp_path(outputs[0]), str(time.time_ns()))
