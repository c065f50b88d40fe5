"""RAVDESS: `03-01-07-02-02-02-11.wav` is modality, channel, emotion, intensity, sentence, take and actor."""

import re
from pathlib import PurePath

from vocalsift.corpus.recordings import Name

LABELS = ["neutral", "calm", "happy", "sad", "angry", "fearful", "disgusted", "surprised"]
_NAME = re.compile(r"0[123]-(0[12])-(0[1-8])-0[12]-(\d\d)-\d\d-(\d\d)")


def parse(path: PurePath) -> Name | None:
    if not (match := _NAME.fullmatch(path.stem)):
        return None
    channel, emotion, sentence, actor = match.groups()
    return Name(LABELS[int(emotion) - 1], actor, sentence, unused="song, not speech" if channel == "02" else "")
