"""Any other naming, read by a regular expression with the named groups label, speaker and text."""

import re
from pathlib import PurePath

from vocalsift.corpus.recordings import Name

GROUPS = {"label", "speaker", "text"}


def pattern_problem(pattern: str) -> str | None:
    try:
        groups = re.compile(pattern).groupindex.keys()
    except re.error as error:
        return f"is not a regular expression ({error})"
    if "label" not in groups or groups - GROUPS:
        return "needs a group (?P<label>...), and may name only speaker and text beside it"
    return None


def parse(pattern: str, path: PurePath) -> Name | None:
    """Search the file's name, and failing that its whole `path` within the corpus."""
    match = re.search(pattern, path.name) or re.search(pattern, path.as_posix())
    if not match or not match["label"]:
        return None
    groups = match.groupdict("")
    return Name(groups["label"], groups.get("speaker", ""), groups.get("text", ""))
