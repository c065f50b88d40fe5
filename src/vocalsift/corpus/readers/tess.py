"""TESS: `OAF_should_fear.wav` is speaker, word and emotion. Some copies drop the F of one OAF."""

import re
from pathlib import PurePath

from vocalsift.corpus.emotions import EMOTIONS
from vocalsift.corpus.recordings import Name

_NAME = re.compile(r"([oy]a)f?_([a-z]+)_(angry|disgust|fear|happy|neutral|ps|sad)")


def parse(path: PurePath) -> Name | None:
    match = _NAME.fullmatch(path.stem.lower())
    return Name(EMOTIONS[match[3]], f"{match[1].upper()}F", match[2]) if match else None
