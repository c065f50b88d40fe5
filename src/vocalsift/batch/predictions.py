"""The table of predictions that `vocalsift predict` prints and `vocalsift.predict` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from vocalsift.base.errors import Refusal
from vocalsift.batch.chosen_models import ChosenModels
from vocalsift.batch.files import FileBatch, InputFile, OutputRow, OutputRows
from vocalsift.batch.layout import laid_out
from vocalsift.batch.row_audio import RowAudio, audio_of_rows
from vocalsift.inference.assessment import Assessed, Assessments
from vocalsift.inference.labeller import Labeller, no_label
from vocalsift.inference.scorer import OUT_OF_DISTRIBUTION_NOTE, about_children

Record = dict[str, Any]


@dataclass
class PredictionTable:
    """A line for each file or row, each of its `phrases`, or each segment of a `timeline`, made as it is asked for."""

    chosen: ChosenModels
    batch: FileBatch
    phrases: bool
    assume_speech: bool
    timeline: tuple[float, float] | None = None  # the length of the segments and the hop between them, in seconds
    marks_ends: bool = False  # with an empty part at the end of each row, so that a drawing reaches that far

    def __post_init__(self) -> None:
        self._labeller = Labeller(self.chosen.models, self.assume_speech, self.batch.within_a_file)
        self._has_parts = bool(self.phrases or self.timeline)

    def rows(self) -> OutputRows:
        """Yield the results, and then say if the recordings are unlike a model's training data, or of children."""
        distances, children = [], []
        for row in self.batch.rows(self._of_file, may_fork=self._labeller.gains_by_forks):
            if isinstance(row, OutputRow) and row.value:
                distances.append([assessment.distance for assessment in row.value])
                children.append(max(assessment.child for assessment in row.value))
            yield row
        by_model = zip(self.chosen.models, zip(*distances, strict=True), strict=False)
        if any(model.is_unlike(own) for model, own in by_model):
            self.batch.tell(OUT_OF_DISTRIBUTION_NOTE)
        if notice := about_children(children):
            self.batch.tell(notice)

    def records(self, *, with_failures: bool = False) -> tuple[list[str], Iterator[Record]]:
        """Return the columns, and the values of each line. That of a file that failed also has a `reason`."""
        results = self.chosen.columns
        layout, rows = laid_out(self.rows(), self.batch, [*results, "reason"], in_parts=self._has_parts)
        turn = ["turn"] if "turn" in layout.own.values() else []
        blank = dict.fromkeys([*layout.places, *turn, *results, *layout.own.values()])

        def lines() -> Iterator[Record]:
            for row in rows:
                if isinstance(row, OutputRow):
                    yield blank | layout.cells(row) | self.chosen.cells(row.value)
                elif with_failures:
                    yield blank | {"file": row.file, "predicted": None, "reason": row.reason}

        return list(blank), lines()

    def _of_file(self, file: InputFile) -> Iterator[OutputRow[Assessments]]:
        """Of channels that carry different things, only those with speech get a line."""
        model = self._labeller.lead
        by_row = audio_of_rows(file, model.rate, model.description.band)
        source = by_row[0][0].source
        model.require_rate(source.rate)
        results = self._results([audio for channels in by_row for audio in channels])
        for row, channels in zip(file.rows, by_row, strict=True):
            by_channel = {audio.channel: next(results) for audio in channels}
            spoken = {number: parts for number, parts in by_channel.items() if any(part.assessments for part in parts)}
            if not spoken:
                if not (file.is_listed or self.timeline):
                    raise Refusal(no_label(source, self.assume_speech))
                spoken = {row.channel: by_channel[channels[0].channel]}
            for channel, parts in spoken.items():
                yield from (OutputRow(row, file.name, channel, *part) for part in parts)

    def _results(self, rows: Sequence[RowAudio]) -> Iterator[list[Assessed]]:
        """Yield what is said of each row or of its parts."""
        labeller = self._labeller
        if not self._has_parts:
            for row, assessments in zip(rows, labeller.wholes([row.signal for row in rows]), strict=True):
                yield [Assessed(row.start, row.end, assessments)]
            return
        for row in rows:
            if self.timeline:
                parts = list(labeller.timeline(row.signal, *self.timeline, row.start))
            else:
                parts = list(labeller.phrases(row.signal, row.start))
            yield [*parts, Assessed(row.end, row.end, ())] if self.marks_ends else parts
