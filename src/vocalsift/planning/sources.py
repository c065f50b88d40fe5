"""Digests of the code that a job runs, found by following its imports."""

import re
from functools import cache
from importlib import metadata
from pathlib import Path

from vocalsift.base.files import digest, file_digest

PACKAGE = Path(__file__).resolve().parents[1]
# The libraries whose versions can change a result, by the name under which they are imported.
LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "numba": "numba",
    "sklearn": "scikit-learn",
    "soundfile": "soundfile",
    "soxr": "soxr",
    "python_speech_features": "python_speech_features",
    "matplotlib": "matplotlib",
    "av": "av",
    "pomegranate": "pomegranate",
    "torch": "torch",
    "transformers": "transformers",
}
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)


def pipeline_folder() -> Path:
    """Return the folder of the Snakefile: the checkout's root, or the copy inside an installed wheel."""
    return PACKAGE / "pipeline" if (PACKAGE / "pipeline").is_dir() else PACKAGE.parents[1]


@cache
def version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


@cache
def _source(module: str) -> Path | None:
    first, *rest = module.split(".")
    path = PACKAGE.joinpath(*rest)
    files = [path / "__init__.py", path.with_suffix(".py")] if first == "vocalsift" else []
    return next((file for file in files if file.is_file()), None)


@cache
def _imports(module: str) -> tuple[str, ...]:
    found = []
    for origin, names, plain in _IMPORT.findall(source.read_text("utf-8") if (source := _source(module)) else ""):
        found.append(origin or plain)
        if (package := _source(origin)) and package.name == "__init__.py":
            found += [f"{origin}.{name}" for name in re.findall(r"\w+", names)]
    return tuple(found)


@cache
def reachable(*modules: str) -> frozenset[str]:
    """Return `modules` and all that they import, at any depth and wherever in the file."""
    seen, waiting = set(), list(modules)
    while waiting:
        if (module := waiting.pop()) not in seen:
            seen.add(module)
            waiting += _imports(module)
    return frozenset(seen)


def library_versions(*modules: str) -> dict[str, str]:
    used = {module.partition(".")[0] for module in reachable(*modules)}
    return {name: found for module, name in LIBRARIES.items() if module in used and (found := version(name))}


@cache
def _digests(module: str) -> list[str]:
    """Return the digest of a module's source, and of the templates that share its name."""
    source = _source(module)
    return [file_digest(file) for file in sorted(source.parent.glob(f"{source.stem}.*"))] if source else []


@cache
def code_digest(*modules: str) -> str:
    return digest({module: _digests(module) for module in reachable(*modules)}, library_versions(*modules))
