"""What the rules call: the plan as input functions, and the start and the end of a run."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vocalsift.base.errors import Refusal
from vocalsift.base.files import read_json
from vocalsift.planning import working_folder
from vocalsift.planning.job import Job
from vocalsift.planning.plan import Plan
from vocalsift.planning.products import PRODUCTS
from vocalsift.report.table import CAVEATS


@contextmanager
def refusals_end_the_run() -> Iterator[None]:
    try:
        yield
    except (Refusal, OSError) as error:
        sys.exit(f"vocalsift: {error}")


class Planned:
    """The outputs of one rule, and functions of its wildcards for the rest of it.

    `await_manifest` suspends the rule until the corpus is checked, and returns the manifest as an input.
    """

    def __init__(self, plan: Plan, await_manifest: Callable[[], list[str]], *outputs: str) -> None:
        self.plan, self.await_manifest, self.outputs = plan, await_manifest, list(outputs)
        self.log = f"results/logs/{outputs[0].removeprefix('results/')}.log"

    def _first(self, wildcards: Any) -> str:
        return self.outputs[0].format(**wildcards)

    def _job(self, wildcards: Any) -> Job:
        self.await_manifest()
        return self.plan.job(self._first(wildcards))

    def inputs(self, wildcards: Any) -> list[str]:
        return [*self._job(wildcards).inputs, *self.await_manifest(), *self.plan.stamps(self._first(wildcards))]

    def specification(self, wildcards: Any) -> str:
        return json.dumps(self._job(wildcards).specification())

    def threads(self, wildcards: Any) -> int:
        return self._job(wildcards).threads


def _is_news(record: logging.LogRecord) -> bool:
    """Drop the scheduler's chatter and, once a job has refused its input, Snakemake's account of the failed command."""
    if record.levelno >= logging.ERROR:
        return not working_folder.refusals()
    return not str(record.msg).startswith(("Select jobs to", "Execute ", "Shutting down"))


def _main_output(first: str) -> str:
    """Return the CSV of a table, the PNG of a figure, or a product's only file."""
    return PRODUCTS[first][0][:2][-1]


class Run:
    """The hooks of one run of the workflow."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def start(self, logger: logging.Logger) -> None:
        with refusals_end_the_run():
            self._lock = working_folder.claim()
        logger.addFilter(_is_news)

    def fail(self) -> None:
        for message in working_folder.refusals():
            print(f"\nvocalsift: {message}", file=sys.stderr)

    def succeed(self, targets: Iterable[str]) -> None:
        if not self.plan.is_checked:
            return
        for path in self.plan.outdated_features():
            path.unlink()
        lines = [self._outcome(str(target)) for target in targets if target in PRODUCTS]
        settings = self.plan.settings
        caveats = {
            "synthetic": self.plan.stages.corpus.synthetic,
            "standardise_speakers": settings.standardise_speakers,
        }
        lines += [CAVEATS[caveat] for caveat, holds in caveats.items() if holds]
        if stale := [_main_output(first) for first in self.plan.stale_products()]:
            more = f" and {len(stale) - 5} more" if len(stale) > 5 else ""
            lines.append(f"Not asked for, and still from earlier settings or data: {', '.join(stale[:5])}{more}.")
        print("\n".join([f"\nResults are in {Path.cwd()}:", *(f"  {line}" for line in lines)]), file=sys.stderr)

    def _outcome(self, first: str) -> str:
        if first == "report.html":
            return "report.html, with its tables in tables/ and its figures in figures/"
        about = read_json(first) if first.endswith(".json") else {}
        if "uar" not in about:
            return _main_output(first)
        remarks = [
            *about["notes"],
            *([CAVEATS["as_published"]] if "as_published" in about["caveats"] else []),
        ]
        rate = f"{about['system']} has {about['uar']:.1f}% UAR on {about['n']} utterances ({about['split']})."
        return " ".join([f"{_main_output(first)}:", rate, *remarks])
