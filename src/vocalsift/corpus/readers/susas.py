"""SUSAS: `simulated/boston1/angry/freeze1.sph` and `actual/roller/f1/scream/freeze1.sph`.

Speaker and style may stand in either order and any case, since no real copy of the simulated domain
was at hand to confirm its layout.
"""

import re
from pathlib import PurePath

from vocalsift.corpus.recordings import ACTUAL, Name

TRAINING_WORDS = ("freeze", "help", "mark", "nav", "oh", "zero")
STYLES = ("neutral", "angry", "loud", "lombard")
OTHER_STYLES = ("clear", "cond50", "cond70", "fast", "question", "slow", "soft", "train")
ACTUAL_LABELS = ("neutral", "roller")
CONDITIONS = {
    "neutral": "neutral",
    "scream": "roller",
    "freefall": "roller",
    "medst": "medst",
    "hist": "hist",
}
ACCENTS = {"b": "boston", "g": "general", "n": "nyc"}

_TOKEN = re.compile(r"([a-z]+)(\d*)")
_SIMULATED_SPEAKER = re.compile(r"(b|boston|g|general|n|nyc)_?([1-3])")
_ACTUAL_SPEAKER = re.compile(r"f[1-3]|m[1-4]")


def parse(path: PurePath) -> Name | None:
    folders = [part.lower() for part in path.parts[-2:-5:-1]]  # the nearest first
    token = _TOKEN.fullmatch(path.stem.lower())
    for folder in folders:
        if _ACTUAL_SPEAKER.fullmatch(folder):
            if any(part.endswith("_oov_all") for part in folders):
                return Name("", domain=ACTUAL, unused="outside the vocabulary of SUSAS")
            # Other corpora have folders such as m1/neutral, so ask for one more sign of this one.
            condition = next((part for part in folders if part in CONDITIONS), None)
            if token and condition and ("roller" in path.as_posix().lower() or path.suffix.lower() == ".sph"):
                return Name(CONDITIONS[condition], folder, token[1], token[2], ACTUAL)
        if speaker := _SIMULATED_SPEAKER.fullmatch(folder):
            style = next((part for part in folders if part in STYLES + OTHER_STYLES), None)
            if token and style:
                return Name(style, ACCENTS[speaker[1][0]] + speaker[2], token[1], token[2])
    return None
