"""A timeline or phrases as a Praat TextGrid."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from praatio.textgrid import IntervalTier, Textgrid
from praatio.utilities.constants import Interval

from vocalsift.inference.assessment import Segment
from vocalsift.inference.model import Model


class Track(NamedTuple):
    """What one model says along one channel of a recording."""

    name: str
    model: Model
    segments: Sequence[Segment]

    @property
    def intervals(self) -> list[Interval]:
        """Overlapping segments are cut in the middle of their overlap. Adjacent ones with one label are merged."""
        intervals: list[Interval] = []
        for number, (start, end, label, _) in enumerate(self.segments, 1):
            text = label if isinstance(label, str) else f"{label:.3g}"
            if number < len(self.segments):
                end = min(end, (end + self.segments[number].start) / 2)
            start, end = round(start, 6), round(end, 6)
            if intervals and intervals[-1].end >= start:
                start = intervals.pop().start if intervals[-1].label == text else intervals[-1].end
            if start < end:
                intervals.append(Interval(start, end, text))
        return intervals


def write_textgrid(tracks: Sequence[Track], path: Path) -> None:
    end = max(round(track.segments[-1].end, 6) for track in tracks)
    grid = Textgrid(0, end)
    for track in tracks:
        grid.addTier(IntervalTier(track.name, track.intervals, 0, end))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
