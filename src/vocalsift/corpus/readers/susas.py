"""SUSAS: `simulated/boston1/angry/freeze1.sph` and `actual/roller/f1/scream/freeze1.sph`.

Speaker and style may stand in either order and any case, since no real copy of the simulated domain
was at hand to confirm its layout.
"""

import re

from vocalsift.base.errors import counted
from vocalsift.corpus.drafts import Draft
from vocalsift.corpus.recordings import ACTUAL, MAIN, bare, suffix_of

TRAINING_WORDS = ("freeze", "help", "mark", "nav", "oh", "zero")
STYLES: tuple[str, ...] = ("neutral", "angry", "loud", "lombard")
OTHER_STYLES = ("clear", "cond50", "cond70", "fast", "question", "slow", "soft", "train")
ACTUAL_LABELS: tuple[str, ...] = ("neutral", "roller")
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
                return {"label": CONDITIONS[condition], "speaker": folder, "domain": ACTUAL, **word}
        if speaker := _SIMULATED_SPEAKER.fullmatch(folder):
            style = next((part for part in folders if part in STYLES + OTHER_STYLES), None)
            if word and style:
                return {"label": style, "speaker": ACCENTS[speaker[1][0]] + speaker[2], **word}
    return None


def choose_domain(draft: Draft, target: str, asked: list[str] | None, *, only_one: bool) -> tuple[str, ...]:
    """Make the actual domain the corpus if nothing else is, or if its labels are asked for. Return the usual labels."""
    if draft.format != "susas":
        return ()
    main = [entry for entry in draft.entries if entry.domain == MAIN]
    actual = [entry for entry in draft.entries if entry.domain == ACTUAL]
    wanted = set(asked or ())
    in_main = wanted <= {entry.cells[target] for entry in main}
    in_actual = wanted <= {entry.cells[target] for entry in actual}
    if actual and (not main or (in_actual and not in_main)):
        for entry in actual:
            entry.domain = MAIN
        draft.entries, unused, usual = actual, main, ACTUAL_LABELS
    elif only_one or target != "label":
        draft.entries, unused, usual = main, actual, STYLES
    else:
        return STYLES
    if unused:
        draft.notes.append(f"{counted(len(unused), 'recording')} of the other domain of SUSAS went unused.")
    return usual
