"""The Berlin Database of Emotional Speech: `03a01Fa.wav` is speaker, text, emotion and take."""

import re
from pathlib import PurePath

from vocalsift.corpus.recordings import Name

LABELS = {
    "w": "angry",
    "l": "bored",
    "e": "disgusted",
    "a": "fearful",
    "f": "happy",
    "t": "sad",
    "n": "neutral",
}
_NAME = re.compile(r"(\d\d)([ab]\d\d)([wleaftn])[a-z]")


def parse(path: PurePath) -> Name | None:
    match = _NAME.fullmatch(path.stem.lower())
    return Name(LABELS[match[3]], match[1], match[2]) if match else None
