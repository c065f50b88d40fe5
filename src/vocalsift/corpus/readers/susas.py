"""SUSAS: `simulated/boston1/angry/freeze1.sph` and `actual/roller/f1/scream/freeze1.sph`.

Speaker and style may stand in either order and any case, since no real copy of the simulated domain
was at hand to confirm its layout.
"""

import re

from vocalsift.base.errors import counted
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.recordings import bare, suffix_of
from vocalsift.corpus.request import Request

TRAINING_WORDS = ("freeze", "help", "mark", "nav", "oh", "zero")
STYLES: tuple[str, ...] = ("neutral", "angry", "loud", "lombard")
OTHER_STYLES = ("clear", "cond50", "cond70", "fast", "question", "slow", "soft", "train")
ACTUAL_LABELS: tuple[str, ...] = ("neutral", "roller")
CONDITIONS = {"neutral": "neutral", "scream": "roller", "freefall": "roller", "medst": "medst", "hist": "hist"}
ACCENTS = {"b": "boston", "g": "general", "n": "nyc"}

_TOKEN = re.compile(r"([a-z]+)(\d*)")
_SIMULATED_SPEAKER = re.compile(r"(b|boston|g|general|n|nyc)_?([1-3])")
_ACTUAL_SPEAKER = re.compile(r"f[1-3]|m[1-4]")


def parse(path: str) -> dict[str, str] | None:
    *above, name = bare(path).lower().split("/")
    folders = above[:-4:-1]  # the nearest first
    token = _TOKEN.fullmatch(name)
    word = {"text": token[1], "take": token[2]} if token else None
    for folder in folders:
        if _ACTUAL_SPEAKER.fullmatch(folder):
            if any(part.endswith("_oov_all") for part in folders):
                return {"unused": "outside the vocabulary of SUSAS"}
            # Other corpora have folders such as m1/neutral, so ask for one more sign of this one.
            condition = next((part for part in folders if part in CONDITIONS), None)
            if word and condition and ("roller" in path.lower() or suffix_of(path) == ".sph"):
                return {"label": CONDITIONS[condition], "speaker": folder, "domain": "actual", **word}
        if speaker := _SIMULATED_SPEAKER.fullmatch(folder):
            style = next((part for part in folders if part in STYLES + OTHER_STYLES), None)
            if word and style:
                return {"label": style, "speaker": ACCENTS[speaker[1][0]] + speaker[2], **word}
    return None


def part_domains(listing: Listing, request: Request) -> None:
    """Set the actual domain beside the simulated one, or in its place if it is all there is or is asked for."""
    if listing.format != "susas":
        return
    is_actual = listing["domain"] == "actual"
    listing.table = listing.table.drop(columns="domain", errors="ignore")
    simulated, actual = listing.keeping(~is_actual), listing.keeping(is_actual)
    asked = set(request.labels)
    only_actual = is_actual.all() or (asked <= actual.present and not asked <= simulated.present)
    listing.keep(is_actual == only_actual)
    usual = dict.fromkeys(listing.became.get(label, "") for label in (ACTUAL_LABELS if only_actual else STYLES))
    if len(labels := [label for label in usual if label in listing.present]) > 1:
        listing.labels = labels
    may_pair = not only_actual and not request.among_several and listing.target == "label"
    if may_pair and actual.present.issuperset(ACTUAL_LABELS):
        listing.companion = Listing(actual.table, "susas", labels=list(ACTUAL_LABELS), name="Actual domain")
    elif n_unused := len(is_actual) - len(listing.table):
        listing.note(f"{counted(n_unused, 'recording')} of the other domain of SUSAS went unused.")
