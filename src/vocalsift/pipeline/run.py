"""One run of the workflow: the check of the corpus, a spec for each job, and its opening and closing messages."""

import atexit
import gc
import json
import os
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.exceptions import IncompleteCheckpointException

from vocalsift.base.errors import Refusal
from vocalsift.base.files import write_bytes, write_text
from vocalsift.base.outputs import set_aside
from vocalsift.base.package import WORKFLOW
from vocalsift.base.parallel import Workers, available_cores
from vocalsift.corpus.checks.checking import describe
from vocalsift.corpus.problems import examples
from vocalsift.pipeline import folder, reading, server
from vocalsift.pipeline.config import CONFIG, load_settings
from vocalsift.pipeline.folder import OUTPUTS, RUN_ID, file_of_this_run, messages, say
from vocalsift.pipeline.jobs import inputs_of, plan_of, step_of
from vocalsift.pipeline.own_rules import OwnRules, WaitingStudy, own_tables
from vocalsift.pipeline.paths import first_file, spec_of
from vocalsift.pipeline.plan import Plan, Step, possible_products, requested
from vocalsift.pipeline.pruning import prune
from vocalsift.results.cache import RESULTS, Result
from vocalsift.settings import Settings


class Run:
    """`overrides` are what --configfile and --config gave. Nothing is checked or written until a rule needs it."""

    latest: "Run | None" = None  # in this process
    asked_for: tuple[str, ...] = ()  # the arguments of `vocalsift run`
    own_rules: OwnRules

    def __init__(self, overrides: dict[str, Any]) -> None:
        # A cluster's job reads the Snakefile again, and takes over from this file what the run has found.
        self.is_a_job = file_of_this_run("json").exists() and Run.latest is None
        Run.latest = self
        self.folder = Path.cwd()
        self.jobs: dict[Path, Step] = {}  # what this run's graph makes, under its first output
        self.plan: Any = None
        self._has_lock = False
        self._succeeded: bool | None = None  # None while Snakemake only lists, draws or deletes
        self._edited: dict[Path, bytes] = {}
        self.settings = Settings()  # until they are read
        if self.is_a_job:
            self.plan = plan_of(file_of_this_run("json").read_text())
            self.settings = self.plan.study.settings
        else:
            os.environ[RUN_ID] = secrets.token_hex(8)  # shaped like a key
            atexit.register(self._end)
            with self._ending_at_a_refusal():
                self.settings = load_settings([WORKFLOW / CONFIG, CONFIG], overrides)
        gc.freeze()  # garbage collection of the libraries' objects would cost half a second at exit
        gc.enable()

    def _make_plan(self) -> None:
        settings, workers = self.settings, Workers(available_cores(), "Checking the corpus")
        tables = [table for system in settings.systems for table in own_tables(settings, system)]
        found = None
        if not reading.is_synthetic(settings):
            found = reading.listed_in_place(settings)
            reading.refuse_to_work_inside(settings, found)
        products = (path for paths, *_ in possible_products(settings).values() for path in paths)
        folder.refuse_to_replace([*(found.sources if found else []), *tables], products)
        self._has_lock = folder.claim()
        found = found or reading.listed(settings, RESULTS, workers)
        self._corpus_file = reading.checked_file(found, settings, RESULTS, workers)
        tokens = os.environ[RUN_ID], self.own_rules.swapped()
        study = [self._corpus_file, settings.plain(), requested(self.asked_for), *tokens]
        self._study = json.dumps(study, default=str)
        write_text(file_of_this_run("json"), self._study)
        plan = plan_of(self._study)
        self.own_rules.follow(tables)
        if self.own_rules.tables:
            waiting = WaitingStudy(plan.study.corpus, plan.study.settings)
            waiting.own_rules, plan = self.own_rules, Plan(waiting, plan.requested)
        for name in settings.report.systems or []:
            with suppress(IncompleteCheckpointException):
                plan.study.definition(name)  # a mistake in a user's system is no reason to leave it out
        self.plan = plan

    def step(self, output: Path) -> Step:
        """Return what a rule's first output stands for, and write its spec."""
        with self._ending_at_a_refusal():
            if self.is_a_job:
                return step_of(spec_of(output, "")) if output.is_relative_to(RESULTS) else self.plan.product(output)
            if self.plan is None:
                self._make_plan()
            if output not in self.jobs:
                self.jobs[output] = self.plan.step(output)
                self._write_spec(output, self.jobs[output])
        return self.jobs[output]

    def _write_spec(self, output: Path, step: Step) -> None:
        """Snakemake compares dates, so date a spec before its product if that is current, and otherwise after."""
        path, product = spec_of(output, step.key), self.plan.needed_by.get(output, output)
        if self._has_lock or not path.exists():  # a dry run must not disturb a run that is at work
            spec = {"makes": output, "key": step.key, "product": product, "study": self._study}
            write_text(path, json.dumps(spec, default=str))
        if isinstance(step, Result):
            return
        if step.is_current():
            return os.utime(path, (1, 1))
        path.touch()
        earlier = path.stat().st_mtime - 1
        for file in filter(Path.is_file, step.paths):
            if file.stat().st_mtime > earlier:  # it came from a machine whose clock is ahead
                os.utime(file, (earlier, earlier))
            if not OUTPUTS.is_ours(file):
                self._edited[file] = file.read_bytes()

    @contextmanager
    def _ending_at_a_refusal(self) -> Iterator[None]:
        """Snakemake would wrap any other exception in a traceback."""
        try:
            yield
        except (Refusal, OSError) as error:
            if self._has_lock:  # jobs may be running, and their failure would then bury the reason
                folder.leave(str(error), "refusal")
            else:
                say(f"vocalsift: {error}")
            self.fail()
            sys.exit(1)

    def start(self) -> None:
        if self.plan is None:  # none of our rules is needed
            return
        if not self._has_lock:
            sys.exit("vocalsift: Another run is at work in this folder. Wait for it to end, or use another folder.")
        server.start_server()
        study = self.plan.study
        say(describe(study.corpus))
        if any(step.stage == "scores" for step in self.jobs.values()):
            say(*(f"Warning: {warning}" for warning in study.design_warnings))
        threading.Thread(target=folder.keep_saying_notices, daemon=True).start()

    def succeed(self) -> None:
        self._succeeded = True
        folder.say_notices()

    def fail(self) -> None:
        self._succeeded = False
        folder.say_notices()

    def _end(self) -> None:
        """Python calls this at exit. Snakemake calls no handler if it has nothing to do, or deletes files."""
        with chdir(self.folder):
            for file, content in self._edited.items():
                if not file.exists():  # as after --delete-all-output
                    write_bytes(file, content)
                    say(f"{file} was your own or edited, so it is kept as {set_aside(file)}.")
            say(*(f"vocalsift: {refusal}" for refusal in messages("refusal")))
            if self._succeeded is not None and (self.plan or not self._succeeded):
                written = filter(OUTPUTS.was_written, possible_products(self.settings))
                if stale := [str(path) for path in written if self._is_outdated(path)]:
                    say(f"Out of date, from earlier settings or data: {examples(stale)}.")
            if self._succeeded and self._has_lock:
                prune(self.plan.results.values(), self._corpus_file)

    def _is_outdated(self, path: Path) -> bool:
        try:
            return not (self.plan and self.plan.product(path).is_current())
        except Refusal:
            return True
        except IncompleteCheckpointException:  # only the user's own rule could tell
            return False


class Inputs(NamedTuple):
    """Given the pattern of a rule's output, each method returns a function from the wildcards to some inputs.

    Do not mark results `ancient`: Snakemake then overlooks an outdated table whenever a job before it runs again.
    """

    run: Run

    def spec(self, output: str | list[str]) -> Callable[[Any], Path]:
        return lambda wildcards: spec_of(path := first_file(output, **wildcards), self.run.step(path).key)

    def of(self, output: str | list[str], kind: str) -> Callable[[Any], list[Path]]:
        return lambda wildcards: inputs_of(self.run.step(first_file(output, **wildcards)), kind)
