"""Corpora of empty recordings, for the tests of everything that comes before any audio is opened."""

from pathlib import Path

from vocalsift.corpus.discovery import list_corpora
from vocalsift.corpus.problems import grouped
from vocalsift.settings.corpus import CorpusOptions


def put(*recordings, files=None, folder="c"):
    """Make empty `recordings`, and `files` with the given text or bytes."""
    for name, content in (dict.fromkeys(recordings, b"") | (files or {})).items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content.encode() if isinstance(content, str) else content)


def listed(path="c", target="label", **settings):
    return list_corpora(CorpusOptions(path=str(path), **settings), {}, target)


def cells(found, *columns):
    """Return these columns of each recording of a sound listing."""
    assert not found.problems
    assert all(Path(recording.path).is_file() for recording in found.recordings)
    return [
        tuple(r.others[column] if column in r.others else getattr(r, column) for column in columns)
        for r in found.recordings
    ]


def complaints(found):
    return "\n".join(grouped(found.problems))


def notes(found):
    return "\n".join(found.notes)
