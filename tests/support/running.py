"""Two ways to run the pipeline: its jobs in this process, which is quick, or as a user does."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np

from vocalsift.config import load_settings
from vocalsift.planning.plan import Plan
from vocalsift.steps.task import Task

ROOT = Path(__file__).resolve().parents[2]
FIXTURE = ROOT / "tests" / "fixture.yaml"
COMMAND = [sys.executable, "-m", "vocalsift"]


def run_job(job):
    if job.is_product or not all(Path(path).exists() for path in job.outputs):
        for older in dict.fromkeys(older for jobs in job.needs.values() for older in jobs):
            if not (older.is_product and getattr(older, "was_run", False)):
                run_job(older)
        import_module(f"vocalsift.steps.{job.step}").run(Task.from_specification(job.specification(), 1, lambda: None))
        job.was_run = True
    return job


def build(*targets, corpus=None, small=True, **overrides):
    """Make `targets`, each named by its first output, under the fixture's settings, and return the plan."""
    if corpus is not None:
        overrides["corpus"] = corpus if isinstance(corpus, dict) else {"path": str(corpus)}
    plan = Plan(load_settings([FIXTURE] if small else [], overrides))
    run_job(plan.manifest)
    for target in targets:
        run_job(plan.job(target))
    return plan


def arrays(path):
    with np.load(path) as stored:
        return dict(stored)


def vocalsift(*arguments, ok=True, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


def configure(extra=""):
    Path("config.yaml").write_text(FIXTURE.read_text() + extra)


def dates(pattern):
    return {path: path.stat().st_mtime_ns for path in Path().glob(pattern) if path.is_file()}
