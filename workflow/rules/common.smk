"""The settings, the plan, and what every rule shares. `vocalsift.planning` decides what each job needs."""

import re
import shlex
import sys
from functools import partial
from pathlib import Path

from vocalsift.config import load_settings
from vocalsift.planning import products
from vocalsift.planning.plan import Plan
from vocalsift.planning.workflow import Planned, Run, refusals_end_the_run
from vocalsift.systems import SYSTEMS
from vocalsift.systems.feature_sets import FEATURE_SETS

with refusals_end_the_run():
    plan = Plan(load_settings([Path(workflow.basedir, "config.yaml"), Path("config.yaml")], config))
    if not workflow.remote_exec:
        plan.mark_stale_products()

this_run = Run(plan)
# glibc would hand each freed array back to the system, and jobs would spend a fifth of their time faulting it in again.
KEEP_MEMORY = "MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=134217728"
STEP = KEEP_MEMORY + " " + shlex.quote(sys.executable) + " -P -m vocalsift.steps {params.job:q} {threads} {log:q}"


def checked_corpus():
    # Keys, not dates, say when a changed manifest matters to a job.
    return [ancient(checkpoints.manifest.get().output[0])]


planned = partial(Planned, plan, checked_corpus)


def one_of(names):
    return "|".join(map(re.escape, names))


onstart:
    this_run.start(logger)


onerror:
    this_run.fail()


onsuccess:
    this_run.succeed(file for job in workflow.dag.targetjobs for file in job.output or job.input)
