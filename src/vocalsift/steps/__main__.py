"""`python -m vocalsift.steps SPECIFICATION THREADS LOG`: the shell command of every rule."""

import gc
import json
import os
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.base.threads import use_one_blas_thread
from vocalsift.planning import freshness, working_folder


def main(specification: str, threads: str, log: str) -> int:
    use_one_blas_thread()
    started, run, job = time.perf_counter(), working_folder.current_run(), json.loads(specification)
    gc.disable()  # importing makes many objects and no garbage
    step = import_module(f"vocalsift.steps.{job['step']}")
    from vocalsift.steps.task import Task

    gc.freeze()
    gc.enable()

    def require_same_run() -> None:
        if working_folder.current_run() != run:
            raise SystemExit("A newer run has taken over this folder.")

    status, outcome = 1, "done"
    try:
        step.run(Task.from_specification(job, int(threads), require_same_run))
        if job["receipt"]:
            freshness.write_receipt(job["outputs"], job["receipt"])
        status = 0
    except (Refusal, OSError) as error:
        outcome = (
            str(error)
            if isinstance(error, Refusal)
            else f"{job['title']} failed: {error}. Mend that, and run the same command again."
        )
        try:
            working_folder.leave_refusal(outcome)
        except OSError:  # the disk is full
            print(outcome, file=sys.stderr)
    except Exception:
        outcome = traceback.format_exc()
        print(outcome, file=sys.stderr)
    with suppress(OSError):
        Path(log).write_text(
            f"{job['title']}\n{specification}\n{time.perf_counter() - started:.2f} s: {outcome}\n", "utf-8"
        )
    return status


if __name__ == "__main__":
    exit_status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(exit_status)  # every file is closed, and tearing down numba takes a tenth of a second
