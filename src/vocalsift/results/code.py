"""The code that a step can run: its layer of the package and the layers below, as `make lint` guarantees."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata

from vocalsift.base.files import digest, file_digest
from vocalsift.base.package import PACKAGE

# From the lowest up, as in pyproject.toml, with the libraries that first appear in each and can change a result.
LAYERS = {
    "base": "numpy",
    "kernels": "numba",
    "settings": "",
    "audio": "av scipy soundfile soxr",
    "corpus": "pandas",
    "dsp": "python_speech_features",
    "speech": "",
    "features": "onnxruntime",
    "results": "",
    "models": "",
    "selection": "",
    "systems": "",
    "inference": "",
    "batch": "",
    "measurement": "",
    "evaluation": "",
    "report": "matplotlib",
    "papers": "",
    "pipeline": "",
}


def code_digest(layer: str, libraries: Iterable[str] = ()) -> str:
    """Digest the files of `layer` and of those below it, with the versions of their libraries and of `libraries`."""
    return digest([_layer_digest(own) for own in _down_from(layer)], versions(libraries, layer))


def versions(libraries: Iterable[str], layer: str = "evaluation") -> dict[str, str]:
    """Return the installed versions of `libraries`, and of those of `layer` and below."""
    wanted = {*libraries, *(library for own in _down_from(layer) for library in LAYERS[own].split())}
    return {library: found for library in sorted(wanted) if (found := version(library))}


@cache
def version(distribution: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return None


def _down_from(layer: str) -> list[str]:
    return list(LAYERS)[list(LAYERS).index(layer) :: -1]


@cache
def _layer_digest(layer: str) -> str:
    """Data such as weights and templates counts as code."""
    files = [path for path in PACKAGE.glob(f"{layer}/**/[!.]*") if path.is_file() and path.parent.name != "__pycache__"]
    return digest({path.relative_to(PACKAGE).as_posix(): file_digest(path) for path in files})
