"""One folder per label. It gives no speakers or texts."""

from pathlib import PurePath

from vocalsift.corpus.emotions import EMOTIONS
from vocalsift.corpus.recordings import Name


def label_depth(files: list[PurePath]) -> int | None:
    """Return which level of folders holds the labels: the first named after emotions, else the first that varies."""
    deepest = max(len(file.parts) for file in files) - 1
    levels = [
        {file.parts[depth].strip().lower() for file in files if len(file.parts) > depth + 1} for depth in range(deepest)
    ]
    varied = [depth for depth, names in enumerate(levels) if len(names) > 1]
    emotional = [depth for depth in varied if 2 * len(levels[depth] & EMOTIONS.keys()) >= len(levels[depth])]
    return next(iter(emotional + varied), deepest - 1 if deepest else None)


def parse(depth: int, path: PurePath) -> Name | None:
    return Name(path.parts[depth]) if len(path.parts) > depth + 1 else None
