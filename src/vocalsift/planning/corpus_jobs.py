"""The jobs that come before anything is known of the corpus: making it, if it is synthetic, and checking it."""

from operator import attrgetter
from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.base.files import digest, signature
from vocalsift.corpus.discovery import list_corpus
from vocalsift.corpus.recordings import Listing, Recording
from vocalsift.planning.job import Job
from vocalsift.planning.sources import code_digest
from vocalsift.settings import Settings

ALL_THREADS = 8


def manifest_job(settings: Settings) -> Job:
    """List the corpus and look at each file's size and dates, so that any change to it gives a new key."""
    needs, fingerprint = {}, None
    if settings.corpus.path is None:
        paths = ["results/synthetic/{key}"]
        needs["corpus"] = [
            Job(
                "synthesise",
                "Synthesising the built-in corpus",
                paths,
                settings.only(["synthetic"]),
                threads=ALL_THREADS,
            )
        ]
    else:
        found = list_corpus(settings.corpus.path, settings.corpus)
        refuse_to_work_inside(settings.corpus.path, found)
        described = attrgetter(*Recording.__slots__)
        signatures = [signature(path) for path in dict.fromkeys(recording.path for recording in found.recordings)]
        fingerprint = digest(vars(found) | {"recordings": list(map(described, found.recordings))}, signatures)
    return Job(
        "manifest",
        "Checking the corpus",
        ["results/manifest/{key}.parquet", "results/manifest/{key}.json"],
        settings.only(["corpus", "folds", "shard_minutes"]),
        needs=needs,
        depends_on=fingerprint,
        context={"protocol": settings.protocol, "decoder": code_digest("vocalsift.corpus.scanning")},
        threads=ALL_THREADS,
    )


def refuse_to_work_inside(path: str, found: Listing) -> None:
    """A table may sit beside its results. A folder of audio is never written to."""
    if not any(recording.row for recording in found.recordings) and Path.cwd().is_relative_to(
        Path(path).expanduser().resolve()
    ):
        raise Refusal(
            "This folder is part of the corpus, and nothing is written into a corpus. Work in a new folder beside it."
        )
