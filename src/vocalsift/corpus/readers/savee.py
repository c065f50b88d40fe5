"""SAVEE: `JE_su07.wav` or `JE/su07.wav` is speaker, emotion and sentence.

Sentences are numbered within each emotion, so a number does not name a text, and none is given.
"""

import re
from pathlib import PurePath

from vocalsift.corpus.recordings import Name

LABELS = {
    "a": "angry",
    "d": "disgusted",
    "f": "fearful",
    "h": "happy",
    "n": "neutral",
    "sa": "sad",
    "su": "surprised",
}
_NAME = re.compile(r"(?:.*/)?(dc|je|jk|kl)[_/](a|d|f|h|n|sa|su)\d\d")


def parse(path: PurePath) -> Name | None:
    match = _NAME.fullmatch(f"{path.parent.name}/{path.stem}".lower())
    return Name(LABELS[match[2]], match[1].upper()) if match else None
