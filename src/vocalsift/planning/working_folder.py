"""One run at a time in a folder, and what its jobs leave there for it to say."""

import shutil
import uuid
from pathlib import Path

from filelock import FileLock, Timeout

from vocalsift.base.errors import Refusal
from vocalsift.base.files import PARTIAL, digest, write_text

LOCK = Path("results/run.lock")
RUN = Path("results/run.id")
REFUSALS = Path("results/logs/refusals")


def claim() -> FileLock:
    """Take the folder for this run. The system frees the lock when the process ends, however it ends."""
    LOCK.parent.mkdir(exist_ok=True)
    lock = FileLock(LOCK, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise Refusal("Another run is at work in this folder. Wait for it to end, or use another folder.") from None
    debris = [
        path for folder in ("results", "tables", "figures", "models") for path in Path(folder).rglob(f".*{PARTIAL}")
    ]
    for path in [*debris, *Path().glob(f".*{PARTIAL}"), *REFUSALS.glob("*")]:
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
    write_text(RUN, uuid.uuid4().hex)
    return lock


def current_run() -> str:
    """A job that outlives a killed run sees this change, and leaves the products to the next run."""
    return RUN.read_text() if RUN.exists() else ""


def leave_refusal(message: str) -> None:
    write_text(REFUSALS / digest(message), message)


def refusals() -> list[str]:
    return [path.read_text("utf-8") for path in sorted(REFUSALS.glob("[!.]*"))]
