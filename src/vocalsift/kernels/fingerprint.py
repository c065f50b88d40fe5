"""A digest of everything that numba compiles into a kernel.

numba freezes the constants that a kernel reads and links in the functions that it calls, from whatever
file. The digest is taken from those objects themselves, so comments, line numbers and the rest of a
file do not enter it.
"""

import hashlib
import inspect
import pickle
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# These are known by their versions.
LIBRARIES = {"math", "numba", "numpy"}
# What the operators on lanes mean is registered with numba, so no kernel refers to it by name.
_LANE_TYPES = Path(__file__).with_name("lane_types.py").read_bytes()


def fingerprint(function: Any) -> str:
    """Return 16 hexadecimal digits that change whenever the machine code of `function` would."""
    digest = hashlib.sha256(_LANE_TYPES)
    for fact in _facts(function, [], set()):
        digest.update(repr(fact).encode())
    return digest.hexdigest()[:16]


def _facts(value: Any, names: list[str], seen: set[int]) -> Iterator[object]:
    """Yield plain values that describe `value`. `names` are those that the function using it mentions."""
    if isinstance(value, ModuleType):
        yield from _module_facts(value, names, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
        yield from _facts(value.co_consts, names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.strides, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _facts(item, names, seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, dict):
        yield from _facts(list(value.items()), names, seen)
    elif callable(value) and not _from_library(value) and isinstance(inspect.unwrap(value), FunctionType):
        yield from _facts(getattr(value, "targetoptions", None), names, seen)
        yield from _function_facts(inspect.unwrap(value), seen)
    elif isinstance(value, str):
        yield value
    else:
        yield pickle.dumps(value), getattr(value, "_fields", None)


def _function_facts(function: FunctionType, seen: set[int]) -> Iterator[object]:
    yield function.__module__, function.__qualname__
    if id(function) in seen:
        return
    seen.add(id(function))
    names = _names(function.__code__)
    used_globals = {name: function.__globals__[name] for name in names if name in function.__globals__}
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    # A named tuple's fields are compiled into places, so their order counts.
    records = [kind for kind in function.__annotations__.values() if hasattr(kind, "_fields")]
    yield from _facts([function.__code__, function.__defaults__, enclosed, used_globals, records], names, seen)


def _module_facts(module: ModuleType, names: list[str], seen: set[int]) -> Iterator[object]:
    yield module.__name__
    if module.__name__.partition(".")[0] not in LIBRARIES:
        for name in names:
            if name in vars(module):
                yield from _facts(vars(module)[name], [other for other in names if other != name], seen)


def _from_library(function: Any) -> bool:
    return (getattr(function, "__module__", None) or "").partition(".")[0] in LIBRARIES


def _names(code: CodeType) -> list[str]:
    """Return the globals and attributes that `code` and the functions nested in it mention."""
    nested = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)]
    return sorted({*code.co_names, *nested})
