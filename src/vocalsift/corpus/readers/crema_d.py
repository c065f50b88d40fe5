"""CREMA-D: `1052_WSI_ANG_XX.wav` is actor, sentence, emotion and level."""

import re
from pathlib import PurePath

from vocalsift.corpus.emotions import EMOTIONS
from vocalsift.corpus.recordings import Name

_NAME = re.compile(r"(\d{4})_([A-Z]{3})_(ANG|DIS|FEA|HAP|NEU|SAD)_[A-Z]{1,2}")


def parse(path: PurePath) -> Name | None:
    match = _NAME.fullmatch(path.stem.upper())
    return Name(EMOTIONS[match[3].lower()], match[1], match[2]) if match else None
