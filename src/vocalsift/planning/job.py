"""A job, and the key that stands for everything its result depends on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from vocalsift.base.files import digest
from vocalsift.planning.sources import code_digest


@dataclass(eq=False)
class Job:
    """One run of `vocalsift.steps.<step>`.

    `{key}` in a path is replaced by the key. An intermediate result has it in its name, so that it is
    up to date if it exists. A product has a fixed name instead, and `freshness` keeps its key.
    """

    step: str
    title: str
    paths: list[str]
    settings: dict[str, Any] = field(default_factory=dict)
    arguments: dict[str, Any] = field(default_factory=dict)
    needs: dict[str, list["Job"]] = field(default_factory=dict)
    modules: tuple[str, ...] = ()  # those that the step imports by name
    depends_on: Any = None  # what else its result depends on, such as the corpus's digest
    context: dict[str, Any] = field(default_factory=dict)  # what it is told, but its result does not depend on
    threads: int = 1

    @property
    def code(self) -> tuple[str, ...]:
        return (f"vocalsift.steps.{self.step}", *self.modules)

    @cached_property
    def key(self) -> str:
        # All shards of a feature set have one key, so a result does not depend on how a corpus is sharded.
        needs = {name: sorted({job.key for job in jobs}) for name, jobs in self.needs.items()}
        return digest(code_digest(*self.code), self.settings, self.arguments, self.depends_on, needs)

    @cached_property
    def outputs(self) -> list[str]:
        return [path.format(key=self.key) for path in self.paths]

    @property
    def is_product(self) -> bool:
        return "{key}" not in self.paths[0]

    @cached_property
    def lineage(self) -> list["Job"]:
        """This job and all that it rests on, each once."""
        return list(dict.fromkeys([self, *(older for job in self._needed() for older in job.lineage)]))

    def _needed(self) -> Iterator["Job"]:
        return (job for jobs in self.needs.values() for job in jobs)

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(job.outputs[0] for job in self._needed()))

    def specification(self) -> dict[str, Any]:
        """Return what the step is given: see `steps.task.Task`."""
        return {
            "step": self.step,
            "title": self.title,
            "settings": self.settings,
            "arguments": self.arguments | self.context,
            "inputs": {name: [job.outputs[0] for job in jobs] for name, jobs in self.needs.items()},
            "outputs": self.outputs,
            "receipt": self.key if self.is_product else None,
        }
