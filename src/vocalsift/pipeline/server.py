"""A fork of the run, which has the libraries, the kernels and the plan loaded, and forks itself again for each job.

Starting afresh would cost most jobs more than their work. The server and its jobs end when the run does,
however that ends.
"""

import gc
import marshal
import os
import select
import shlex
import shutil
import signal
import socket
import sys
import tempfile
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from vocalsift.base.files import write_text
from vocalsift.base.package import PACKAGE
from vocalsift.base.threads import use_one_blas_thread
from vocalsift.pipeline.folder import RUN_ID
from vocalsift.pipeline.jobs import parser, run_job, step_of

ADDRESS = "VOCALSIFT_SERVER"  # the environment variable that client.py reads
CLIENT = shlex.join([sys.executable, "-S", "-P", str(PACKAGE / "pipeline" / "client.py")])
# Of the modules that a job imports, the server loads these for the later jobs of that step.
WORTH_LOADING = ("vocalsift.", "numpy.", "scipy.", "pandas.")
# The server waits for no job, as they report over their sockets, and it ends only with the run.
IGNORED = (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM)


os.environ.pop(ADDRESS, None)  # a job that reads the Snakefile again, as on a cluster, must not use the run's server


def start_server(*modules: str) -> None:
    """Start the server unless it is running. It first imports `modules`, and loads their kernels.

    Forking is safe with these libraries only on Linux. Elsewhere each job is a process of its own.
    """
    if sys.platform != "linux" or ADDRESS in os.environ:
        return
    folder = Path(tempfile.mkdtemp(prefix="vocalsift-"))  # only this user can reach the socket in it
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(address := f"{folder}/socket")
        except OSError:  # the path is too long for a socket
            return folder.rmdir()
        listener.listen(socket.SOMAXCONN)
        # Nothing is written to this pipe. It becomes readable when the system closes the run's end of it.
        lifeline, held_by_the_run = os.pipe()
        if _fork() == 0:
            try:
                os.close(held_by_the_run)
                _serve(listener, lifeline, folder, modules)
            finally:
                shutil.rmtree(folder, ignore_errors=True)
                os._exit(0)
    os.close(lifeline)
    os.environ[ADDRESS] = address


def _fork() -> int:
    # pyarrow and OpenBLAS keep idle threads, and are made to be forked with them. No thread may be writing meanwhile.
    with tqdm.get_lock(), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        sys.stdout.flush()
        sys.stderr.flush()
        return os.fork()


def _serve(listener: socket.socket, lifeline: int, folder: Path, modules: Sequence[str]) -> None:
    for number in IGNORED:
        signal.signal(number, signal.SIG_IGN)
    use_one_blas_thread()
    gc.disable()  # importing makes many objects and no garbage
    _load(["vocalsift.kernels.cache", *modules])
    while lifeline not in select.select([listener.fileno(), lifeline], [], [])[0]:
        connection, _ = listener.accept()
        with connection, connection.makefile("rb") as request, suppress(EOFError, OSError):  # the command was killed
            directory, os.environ[RUN_ID], arguments = marshal.load(request)
            os.chdir(directory)
            imported = folder / "".join([*arguments[:1], ".txt"])
            # The list is absent until a job of this step has ended. Any other fault, the job meets too and reports.
            with suppress(Exception):
                step, spec, *_ = arguments
                step_of(Path(spec))  # so that the study is planned once, and not by each job
                if step == "figure":
                    _load(["vocalsift.report.figures.warm"])
                _load(imported.read_text().split())
            if _fork() == 0:
                listener.close()
                _work(connection, lifeline, arguments, imported)


def _load(modules: list[str]) -> None:
    if new := [module for module in modules if module not in sys.modules]:
        from vocalsift.kernels.cache import load_cached_kernels

        for module in new:
            with suppress(ImportError):  # scipy lists some modules under names that cannot be imported
                import_module(module)
        load_cached_kernels()
        gc.freeze()  # so that no job copies these pages by collecting garbage in them


def _work(connection: socket.socket, lifeline: int, arguments: list[str], imported: Path) -> NoReturn:
    """Run one job, send its exit status, and list in `imported` what it had to import."""
    status, loaded = 2, set(sys.modules)
    try:
        for number in IGNORED:
            signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=_end_with, args=[connection, lifeline], daemon=True).start()
        gc.enable()
        status = run_job(parser.parse_args(arguments))
        new = [name for name in list(sys.modules) if name.startswith(WORTH_LOADING) and name not in loaded]
        write_text(imported, " ".join(new))
    finally:
        with suppress(OSError):
            connection.send(bytes([status]))
        os._exit(0)


def _end_with(connection: socket.socket, lifeline: int) -> None:
    """End the job when its command is killed, which is how Snakemake stops one, or when the run is."""
    select.select([connection.fileno(), lifeline], [], [])
    os._exit(1)
