"""Names for the kinds of array that the package passes around."""

from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]

# Whatever is fitted is a flat mapping of plain arrays, so it is stored as npz and never pickled.
Arrays = dict[str, NDArray[Any]]
Table = TypeVar("Table", bound=Any)


def nest(prefix: str, arrays: Arrays) -> Arrays:
    """Return `arrays` under names that start with `prefix`, to be merged with others."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    """Return what `nest` put under `prefix`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}


def slices_of(array: NDArray[Any], size: int) -> list[NDArray[Any]]:
    """Return views of `size` consecutive rows each. The last may be shorter, and an empty array gives none."""
    return [array[start : start + size] for start in range(0, len(array), size)]


def renumbered(values: Any) -> IntArray:
    """Replace each value by its place among the distinct values in ascending order."""
    return np.unique(values, return_inverse=True)[1]


def with_rows(table: Table, rows: NDArray[Any], **changes: Any) -> Table:
    """Return a dataclass with only these rows of each array that it holds."""
    values = {field.name: getattr(table, field.name) for field in fields(table)}
    return replace(table, **{name: own[rows] for name, own in values.items() if isinstance(own, np.ndarray)}, **changes)
