"""One job of the workflow: make what SPEC describes, from the files that are given, and write it to the output."""

import argparse
import json
import logging
import resource
import sys
import time
import traceback
from contextlib import suppress
from functools import cache
from itertools import zip_longest
from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.base.files import atomic, mark_partials_of_this_run, read_json, shown, write_text
from vocalsift.base.outputs import Outputs
from vocalsift.base.parallel import Workers
from vocalsift.base.threads import keep_freed_memory
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.study import Study
from vocalsift.pipeline.folder import leave
from vocalsift.pipeline.paths import benchmark_of
from vocalsift.pipeline.plan import Plan, Step
from vocalsift.results.cache import RESULTS, JobInputs, Result
from vocalsift.results.keys import RUN
from vocalsift.settings import Settings

STEPS = ("voiced", "features", "measures", "selection", "scores", "table", "feature-table", "figure", "model", "page")
KINDS_OF_INPUT = ("voiced", "features", "measures", "selection", "scores", "tables", "figures")

parser = argparse.ArgumentParser("python -m vocalsift.pipeline", description=__doc__)
parser.add_argument("step", choices=STEPS)
parser.add_argument("spec", type=Path, metavar="SPEC")
for kind in KINDS_OF_INPUT:
    parser.add_argument(f"--{kind}", type=Path, nargs="*", default=[], metavar="FILE")
parser.add_argument("-o", "--output", type=Path, nargs="+", required=True, metavar="FILE")
parser.add_argument("--threads", type=int, default=1)
parser.add_argument("--log", type=Path)


@cache
def plan_of(study: str) -> Plan:
    """`study` is all that a process needs to describe results just as the run does, on whatever machine.

    It is JSON: the checked corpus's file, the settings, the tables on request and the run's tokens.
    """
    corpus, settings, requested, RUN.id, RUN.swapped = json.loads(study)
    return Plan(Study(Corpus.load(Path(corpus)), Settings.model_validate(settings)), requested)


def step_of(spec_file: Path) -> Step:
    """A spec says what one job `makes`, its `key`, a `product` that needs it, and the `study`."""
    spec = read_json(spec_file)
    plan, makes = plan_of(spec["study"]), Path(spec["makes"])
    product = plan.product(Path(spec["product"]))
    step = plan.results.get(makes, product)
    if step.key != spec["key"]:
        raise Refusal(f"Code or data that {makes} depends on changed during the run. Run the same command again.")
    return step


def inputs_of(step: Step, kind: str) -> list[Path]:
    """Return the usual paths of the files of one kind that a job reads."""
    if isinstance(step, Result):
        results, others = step.inputs, step.own_tables if kind == "tables" else []
    else:
        results, others = step.results, [source.paths[-1] for source in step.sources if f"{source.stage}s" == kind]
    return list(dict.fromkeys([RESULTS / result.path for result in results if result.stage == kind] + others))


def run_job(job: argparse.Namespace) -> int:
    """Return the exit status."""
    start, outcome = time.monotonic(), "done"
    mark_partials_of_this_run()
    keep_freed_memory()
    logging.getLogger("vocalsift").addHandler(_Notices())
    try:
        _make(job)
    except Refusal as refusal:
        leave(outcome := str(refusal), "refusal")
    except OSError as error:
        outcome = f"{job.output[0]} could not be made: {error}. Fix that, and run the same command again."
        leave(outcome, "refusal")
    except Exception:
        print(outcome := traceback.format_exc(), file=sys.stderr)
    if job.log:
        # Snakemake's `benchmark:` would watch the command, which only waits for the forked job.
        usage = resource.getrusage(resource.RUSAGE_SELF)
        megabytes = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
        figures = f"{time.monotonic() - start:.2f}\t{usage.ru_utime + usage.ru_stime:.2f}\t{megabytes}"
        with suppress(OSError):
            job.log.write_text(shown(f"{job.output[0]}: {outcome}\n"), "utf-8")
            write_text(benchmark_of(job.output[0]), f"s\tcpu_time\tmax_rss\n{figures}\n")
    return int(outcome != "done")


def _make(job: argparse.Namespace) -> None:
    step = step_of(job.spec)
    if job.step != step.stage:
        raise Refusal(f"{job.spec} is no spec for the step {job.step}.")
    given: dict[Path, Path] = {}
    for kind in KINDS_OF_INPUT:
        given |= _paired(inputs_of(step, kind), getattr(job, kind), kind)
    inputs = JobInputs(RESULTS, Workers(job.threads, job.step), given)
    if isinstance(step, Result):
        with atomic(job.output[0]) as temporary:
            return step.write(temporary, inputs)
    if len(job.output) != len(step.paths):
        raise Refusal(f"The step {job.step} writes {', '.join(path.suffix for path in step.paths)}: name each.")
    contents = step.contents(inputs)
    if not job.spec.exists():  # this job has outlived a run that was killed
        raise Refusal("A newer run has taken over this folder.")
    for path, content in zip(job.output, contents, strict=True):
        Outputs(path.parent if path.is_absolute() else Path(), leave).write(path, content, step.key)


def _paired(needed: list[Path], files: list[Path], kind: str) -> dict[Path, Path]:
    """Pair the usual inputs with the given ones. A file of another name stands for the next one that is not given."""
    if absent := [file for file in files if not file.is_file()]:
        raise Refusal(f"The input {absent[0]} does not exist.")
    paired = {path: path for path in {*needed} & {*files}}
    replaced, substitutes = ([path for path in paths if path not in paired] for paths in (needed, files))
    for path, file in zip_longest(replaced, substitutes):
        if not file:
            raise Refusal(f"The job needs {path}, or a file in its place, after --{kind}.")
        if not path:
            raise Refusal(f"The job has no use for {file} after --{kind}.")
        paired[path] = file
    return paired


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        leave(record.getMessage())
