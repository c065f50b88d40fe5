"""The working folder: its lock, and the messages that jobs leave for the run to print."""

import fcntl
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from tqdm import tqdm

from vocalsift.base.errors import Refusal
from vocalsift.base.files import KEY, PARTIAL_OF_A_RUN, digest, mark_partials_of_this_run, shown, write_text
from vocalsift.base.outputs import RECEIPTS, Outputs
from vocalsift.pipeline.paths import SPECS
from vocalsift.results.cache import RESULTS

RUN_ID = "VOCALSIFT_RUN"  # the environment variable that identifies a run to its jobs

tqdm.set_lock(threading.RLock())  # its own lock would be shared with forked jobs, which may be killed holding it


def say(*lines: str) -> None:
    for line in lines:
        tqdm.write(shown(line), sys.stderr)


def file_of_this_run(suffix: str) -> Path:
    return SPECS / f"{os.environ.get(RUN_ID)}.{suffix}"


def leave(message: str, kind: str = "notice") -> None:
    """Leave a notice or an error for the run, which prints it once however many jobs leave it."""
    with suppress(OSError):  # the disk is full
        if RUN_ID in os.environ:
            return write_text(file_of_this_run(f"{digest(message)}.{kind}"), shown(message))
    say(message)


def messages(kind: str) -> list[str]:
    return sorted(path.read_text("utf-8") for path in SPECS.glob(file_of_this_run(f"*.{kind}").name))


_say_once = cache(say)


def say_notices() -> None:
    for notice in messages("notice"):
        _say_once(notice)


def keep_saying_notices() -> None:
    """Print the jobs' notices as they arrive, since one may explain a long wait."""
    while True:
        say_notices()
        time.sleep(0.5)


OUTPUTS = Outputs(Path(), leave)


def claim() -> bool:
    """Take the folder, unless another run has it, and clear away what earlier runs left.

    The system frees the lock when the process ends, however it ends, and no fork inherits it.
    """
    RESULTS.mkdir(exist_ok=True)
    lock = os.open(RESULTS / "run.lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    mark_partials_of_this_run()
    for place in (".", f"{RESULTS}/**", f"{RECEIPTS}/**", "tables/**", "figures/**", "models/**"):
        for path in list(Path().glob(f"{place}/{PARTIAL_OF_A_RUN}")):
            shutil.rmtree(path, ignore_errors=True)
            path.unlink(missing_ok=True)
    delete(SPECS.rglob(f"{KEY}*"))
    return True


def delete(paths: Iterable[Path]) -> None:
    """Delete those that are files, and any folders that this leaves empty."""
    for file in list(filter(Path.is_file, paths)):
        file.unlink()
        with suppress(OSError):
            os.removedirs(file.parent)


def refuse_to_replace(inputs: Iterable[str | Path], products: Iterable[Path]) -> None:
    outputs = {path.resolve(): path for path in products if os.path.lexists(path)}
    for path in inputs:
        if clash := outputs.get(Path(path).resolve()):
            raise Refusal(
                f"{clash} is one of your inputs, and vocalsift writes a result of that name. "
                "Move it, or work in another folder."
            )
