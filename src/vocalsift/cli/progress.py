"""The terminal of `vocalsift run`, which Snakemake's logger plugin feeds. The full output goes to Snakemake's log."""

import io
import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from typing import Any

from tqdm import tqdm

from vocalsift.pipeline.folder import messages, say

PIPED_STEPS = 4  # where there is no terminal, progress is a line for each quarter
SECONDS_FOR_A_SIGNAL = 0.2
BAR = "{n_fmt}/{total_fmt} jobs |{bar:20}| {elapsed} {desc}"


class Progress:
    """Our own jobs become a bar, while a user's rules and all errors show as Snakemake words them."""

    def __init__(self) -> None:
        self.interrupted = threading.Event()
        self.was_executing = False  # and not just listing, drawing or deleting
        self.is_plain = False  # whether the user has asked for Snakemake's own output
        self.is_idle = True
        self._is_refused = False
        self._options: Any = None
        self._answer: list[str] = []
        self._bar: tqdm | None = None
        self._until_parsed = ExitStack()

    def interrupt(self, *_: object) -> None:
        self.interrupted.set()
        raise KeyboardInterrupt

    @contextmanager
    def shown(self, is_ours: bool) -> Iterator[None]:
        """Call Snakemake in this block. `is_ours` is false if the user has named another logger."""
        said = io.StringIO()
        if is_ours:
            self._until_parsed.enter_context(redirect_stderr(said))
        try:
            yield
        finally:
            # Snakemake sets a timer with each job, which would keep the process from ending until it fires.
            for thread in threading.enumerate():
                if isinstance(thread, threading.Timer):
                    thread.cancel()
            self._until_parsed.close()
            if self._options is None:  # a bad option: give the reason, without a hundred lines of usage
                say(*said.getvalue().strip().splitlines()[-1:])
            if self._bar is not None:
                self._bar.close()
            say(*self._answer)

    def open(self, options: Any) -> None:
        """`options` are Snakemake's settings for output."""
        self._until_parsed.close()
        self._options = options
        self.is_plain = options.dryrun or options.verbose or options.printshellcmds or options.debug_dag

    def show(self, record: Any, text: str) -> None:
        event, options = getattr(record, "event", None), self._options
        if event in ("workflow_started", "job_info"):
            self.was_executing, self._answer = not options.dryrun, []
        if event == "job_info" or self.is_plain:
            self.is_idle = False
        if self.is_plain:
            tqdm.write(text, sys.stdout if options.stdout else sys.stderr)
        elif record.levelno >= logging.WARNING:
            # After a refusal or Ctrl-C, the output of the failed commands would only bury the reason. On a busy
            # machine a job can die of Ctrl-C before the run gets it, so this waits a moment.
            self._is_refused = self._is_refused or bool(messages("refusal"))
            if not (self._is_refused or self.interrupted.wait(SECONDS_FOR_A_SIGNAL)):
                say(text)
        elif not self.was_executing:
            self._answer.append(text)
        elif options.quiet:
            return
        elif event == "job_info":
            self._begin(record, text)
        elif event == "progress":
            self._advance(record.done, record.total)

    def _begin(self, job: Any, text: str) -> None:
        if job.output and not any(file.startswith("results/specs/") for file in [*job.input, *job.output]):
            say(text)
        if sys.stderr.isatty():
            if self._bar is None:
                self._bar = tqdm(bar_format=BAR, leave=False, total=0)
            self._bar.set_description_str(job.rule_msg)

    def _advance(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.total = total
            self._bar.update(done - self._bar.n)
        elif total >= 2 * PIPED_STEPS and done * PIPED_STEPS // total > (done - 1) * PIPED_STEPS // total:
            say(f"{done} of {total} jobs done")


PROGRESS = Progress()
