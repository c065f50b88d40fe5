"""Names for the kinds of array that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]

# Whatever is fitted is a flat mapping of plain arrays, so it is stored as npz and never pickled.
Arrays = dict[str, NDArray[Any]]


def nest(prefix: str, arrays: Arrays) -> Arrays:
    """Return `arrays` under names that start with `prefix`, to be merged with others."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    """Return what `nest` put under `prefix`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}


def pieces(array: NDArray[Any], size: int) -> list[NDArray[Any]]:
    """Return views of `size` consecutive rows each. The last may be shorter, and an empty array gives none."""
    return [array[start : start + size] for start in range(0, len(array), size)]
