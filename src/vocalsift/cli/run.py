"""`vocalsift run`: Snakemake's command line, with vocalsift's Snakefile unless the user has one."""

import argparse
import gc
import getpass
import os
import signal
import sys
from contextlib import chdir, suppress
from itertools import pairwise
from pathlib import Path

import click

from vocalsift.base.errors import Refusal
from vocalsift.base.package import SNAKEFILE, WORKFLOW
from vocalsift.base.parallel import available_cores
from vocalsift.cli.output import tell

PROFILES = WORKFLOW / "profiles"
OWN_SNAKEFILES = ("Snakefile", "snakefile", "workflow/Snakefile", "workflow/snakefile")
# What profiles/default sets for plain Snakemake, but for the cores.
DEFAULTS = ["--workflow-profile=none", "--scheduler=greedy", "--rerun-incomplete", "--nolock"]
# Snakemake's own limit of 100 jobs a second, over a longer time. Each job that ends adds a timer that wakes the
# scheduler again after every such time, and at one second that takes more of the processor than small jobs do.
JOB_RATE = "--max-jobs-per-timespan=60000/10m"
# What the jobs of most studies import, beyond what describes them.
FIRST_NEEDED = (
    "numpy.fft",
    "pyarrow.dataset",
    "pyarrow.parquet",
    "scipy.fft",
    "vocalsift.speech.phrases",
    "vocalsift.features.frames.values",
    "vocalsift.selection.separability.search",
    "vocalsift.models.hmm.native",
)
INTERRUPTED = "vocalsift: interrupted. The same command carries on from here."


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(arguments: tuple[str, ...]) -> None:
    """Run the study that ./config.yaml describes.

    ARGUMENTS are passed to Snakemake: the files to make, and options such as --cores or --dry-run. The default
    is to make report.html on all cores. `--profile slurm` runs it on a cluster. ./Snakefile is used if there is one.

    \b
    Example:
      vocalsift run tables/table6.csv --config protocol=speaker-independent
    """
    gc.disable()  # importing makes many objects and no garbage; the workflow enables it again
    words = _with_shipped_profiles(arguments)
    given = _options(words)
    _require_usable_folder(given)
    _stand_in_for_a_home(given.directory)
    _prepare_for_a_first_run(given)

    from snakemake.cli import main

    from vocalsift.cli.findings import findings
    from vocalsift.cli.progress import PROGRESS
    from vocalsift.pipeline.run import Run

    Run.asked_for = arguments
    signal.signal(signal.SIGINT, PROGRESS.interrupt)
    status = None
    try:
        with PROGRESS.shown(is_ours=not given.logger):
            main([*_defaults(given, words), *words])
    except SystemExit as end:
        status = end.code
    except KeyboardInterrupt:
        pass
    if PROGRESS.interrupted.is_set():
        tell(INTERRUPTED)
        sys.exit(130)
    if not status and PROGRESS.was_executing and (this_run := Run.latest):
        with chdir(this_run.folder):  # Snakemake has left the folder that --directory names
            this_run.succeed()
            tell("\n".join(findings(this_run, PROGRESS.is_idle)))
    sys.exit(status)


def _prepare_for_a_first_run(given: argparse.Namespace) -> None:
    """Start the fork server now, so that it loads the kernels on another core while Snakemake starts on this one.

    In a folder that has results there may be nothing to do. A user's Snakefile may set up what jobs must inherit.
    """
    from vocalsift.pipeline.server import start_server
    from vocalsift.results.cache import RESULTS

    if available_cores() > 1 and not (given.snakefile or (given.directory / RESULTS).exists()):
        start_server(*FIRST_NEEDED)


def _with_shipped_profiles(arguments: tuple[str, ...]) -> list[str]:
    words = list(arguments)
    for place, (option, value) in enumerate(pairwise(arguments), 1):
        shipped = PROFILES / Path(value).name
        if option in ("--profile", "--workflow-profile") and shipped.is_dir() and not Path(value).exists():
            words[place] = str(shipped)
    return words


def _options(words: list[str]) -> argparse.Namespace:
    """Return those of Snakemake's options that decide which others we add."""
    parser = argparse.ArgumentParser("vocalsift run", add_help=False, allow_abbrev=False)
    parser.add_argument("-s", "--snakefile", type=Path, default=next(filter(os.path.exists, OWN_SNAKEFILES), None))
    parser.add_argument("-d", "--directory", type=Path, default=Path())
    parser.add_argument("--configfile", "--configfiles", type=Path, nargs="+", default=[])
    parser.add_argument("--workflow-profile")
    parser.add_argument("--logger")
    # With any of these, the user says where the jobs run, or how many at once.
    resources = ["--profile", "--executor", "-e", "--jobs", "-j"]
    parser.add_argument(*resources, dest="resources", default=os.environ.get("SNAKEMAKE_PROFILE"))
    return parser.parse_known_args(words)[0]


def _defaults(given: argparse.Namespace, words: list[str]) -> list[str]:
    """Return the options that go before the user's, which override them."""
    snakefile = given.snakefile or Path(SNAKEFILE)
    defaults = ["--logger=vocalsift", f"--snakefile={snakefile}"]
    profiles = {(folder / "profiles/default").resolve() for folder in (Path(), snakefile.parent)}
    if not given.workflow_profile and not any(map(Path.exists, profiles - {PROFILES / "default"})):
        # On a cluster, a number of cores would limit each job's threads to those of the submitting machine.
        defaults += (
            [*DEFAULTS, JOB_RATE, f"--cores={available_cores()}"] if given.resources in (None, "local") else DEFAULTS
        )
    if {"--list-rules", "--list", "-l", "--list-target-rules", "--lt"}.intersection(words):
        defaults.append("--dry-run")  # or else Snakemake starts a log
    return defaults


def _require_usable_folder(given: argparse.Namespace) -> None:
    from vocalsift.pipeline.config import CONFIG, read_layer

    folder = given.directory
    if folder.exists() and not os.access(folder, os.W_OK):
        raise Refusal(f"{folder.resolve()} is read-only, and a run writes its results there. Work in another folder.")
    # With --directory, Snakemake reads that folder's config.yaml and not this one's.
    if not given.configfile and CONFIG.exists() and not (folder / CONFIG).exists():
        raise Refusal(
            f"{folder} has no config.yaml, and the one here would not be read there. Copy it there, or add "
            "--configfile config.yaml. Relative paths in it start from the folder that the run works in."
        )
    for file in given.configfile:
        read_layer(file)  # Snakemake's own reader has no limits


def _stand_in_for_a_home(folder: Path) -> None:
    """A container's user may have no name and no home to write to. Caches then go into the working folder."""
    try:
        getpass.getuser()
    except (KeyError, OSError):
        os.environ["USER"] = str(os.getuid())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (it never raises)
    with suppress(OSError):
        if cache.is_absolute():
            (cache / "snakemake").mkdir(parents=True, exist_ok=True)
    if not os.access(cache / "snakemake", os.W_OK):
        if os.access(cache / "huggingface", os.R_OK):  # the image may hold an encoder
            os.environ.setdefault("HF_HOME", str(cache / "huggingface"))
        os.environ["XDG_CACHE_HOME"] = str(folder.resolve() / ".vocalsift" / "cache")
        os.environ.setdefault("MPLCONFIGDIR", f"{os.environ['XDG_CACHE_HOME']}/matplotlib")
