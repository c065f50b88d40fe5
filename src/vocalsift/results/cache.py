"""Intermediate results, kept under their keys. A file that exists is therefore up to date."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from vocalsift.base.errors import Refusal
from vocalsift.base.files import atomic
from vocalsift.base.parallel import Workers
from vocalsift.results.code import code_digest
from vocalsift.results.keys import RUN, key_of

RESULTS = Path("results")

Value = TypeVar("Value")


class Result(ABC, Generic[Value]):
    """The description of one result. Making the description is cheap, and computes nothing."""

    stage: ClassVar[str]  # the rule that makes it
    suffix = ".arrow"  # as `results.store` writes

    @property
    @abstractmethod
    def name(self) -> str:
        """A readable name that distinguishes it from other results of its stage."""

    @property
    @abstractmethod
    def parts(self) -> Sequence[Any]:
        """The `settings.part.Part`s that it runs."""

    @property
    def data(self) -> object:
        """What else it depends on, beside its parts, its inputs and its code."""
        return None

    @property
    def inputs(self) -> Sequence["Result[Any]"]:
        return []

    @property
    def own_tables(self) -> list[Path]:
        """The user's tables of features that it reads."""
        return []

    @property
    def libraries(self) -> list[str]:
        return [library for part in self.parts for library in part.libraries]

    @abstractmethod
    def write(self, path: Path, cache: "Cache") -> None: ...

    @abstractmethod
    def read(self, path: Path) -> Value: ...

    @cached_property
    def key(self) -> str:
        # The shards of a feature set share one key, so nothing depends on how a corpus is sharded.
        inputs = sorted({result.key for result in self.inputs})
        layer = type(self).__module__.split(".")[1]
        return key_of(code_digest(layer, self.libraries), self.own_code, self.parts, self.data, inputs)

    @property
    def identity(self) -> str:
        return self.key

    @property
    def path(self) -> Path:
        """Its path within a cache."""
        return Path(self.stage, self.name, self.key + self.suffix)

    @property
    def folder(self) -> Path:
        """The folder that holds all its versions, in a run of the workflow."""
        return RESULTS / self.stage / self.name

    @property
    def own_code(self) -> list[str]:
        return RUN.own_code(self.folder)


def lineage(results: Iterable[Result[Any]]) -> list[Result[Any]]:
    """Return `results` and all that they depend on, each once."""
    found: dict[Path, Result[Any]] = {}
    waiting = list(results)
    while waiting:
        result = waiting.pop()
        if result.path not in found:
            found[result.path] = result
            waiting += result.inputs
    return list(found.values())


@dataclass(frozen=True)
class Cache:
    """A folder of results, which makes the missing ones on the spot."""

    folder: Path
    workers: Workers

    def make(self, result: Result[Any]) -> Path:
        path = self.folder / result.path
        if not path.exists():
            with atomic(path) as temporary:
                result.write(temporary, self)
        return path

    def load(self, result: Result[Value]) -> Value:
        return result.read(self.make(result))

    def file(self, path: Path) -> Path:
        """Return where to read an input that is not a result, such as a table."""
        return path


@dataclass(frozen=True)
class JobInputs(Cache):
    """What a job of the workflow may read: the files on its command line. It makes none of them itself."""

    given: Mapping[Path, Path]  # under the usual path of each

    def make(self, result: Result[Any]) -> Path:
        return self.file(RESULTS / result.path)

    def file(self, path: Path) -> Path:
        if path not in self.given:
            raise Refusal(f"The job needs {path}, which is not among its inputs.")
        return self.given[path]
