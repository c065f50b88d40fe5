"""`vocalsift predict`."""

import sys
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.base.outputs import claim
from vocalsift.base.spreadsheets import csv_text
from vocalsift.batch.chosen_models import ChosenModels
from vocalsift.batch.files import FileBatch, OutputRow
from vocalsift.batch.inputs import expand
from vocalsift.batch.predictions import PredictionTable
from vocalsift.cli.output import require_standard_output, tell
from vocalsift.corpus.recordings import is_recording
from vocalsift.corpus.tables.cells import is_table
from vocalsift.inference.assessment import Assessed, Assessments
from vocalsift.inference.labeller import require_segments
from vocalsift.inference.model import Model
from vocalsift.inference.trained import READY_MODELS

JSON = (".json", ".jsonl")
DRAWINGS = (".textgrid", ".png", ".svg", ".pdf")


def model_and_paths(arguments: Sequence[str]) -> tuple[str | None, list[Path]]:
    """Tell whether the first argument is a model. One that is nothing at all is taken for a mistyped model."""
    first, *rest = map(Path, arguments)
    if first.suffix.lower() == ".npz" or (arguments[0] in READY_MODELS and (rest or not first.exists())):
        is_model = True
    elif first.is_dir() or is_recording(first.name) or is_table(first):
        is_model = False
    else:
        is_model = zipfile.is_zipfile(first) if first.exists() else bool(rest)
    if is_model and not rest:
        raise Refusal(f"Name the recordings to label after the model: vocalsift predict {arguments[0]} FILES")
    return (arguments[0], rest) if is_model else (None, [first, *rest])


def predict(
    batch: FileBatch,
    *,
    model: str | None,
    phrases: bool,
    timeline: bool,
    length: float,
    hop: float,
    assume_speech: bool,
    reference: Sequence[Path],
    as_json: bool,
    output: Path | None,
    force: bool,
) -> None:
    require_segments(length, hop)
    suffix = output.suffix.lower() if output else ".jsonl" if as_json else ".csv"
    if as_json and suffix not in JSON:
        raise Refusal(f"{output}: with --json, it should end in .json or .jsonl.")
    is_drawn = suffix in DRAWINGS and (phrases or timeline) and len(batch.files) == 1 and not batch.has_times
    if not (is_drawn or suffix in (".csv", *JSON)):
        raise Refusal(
            f"{output}: it should end in .csv or .jsonl or, for the --timeline or --phrases of one file, "
            "in .TextGrid, .png, .svg or .pdf."
        )
    references = expand(reference)
    if output:
        outputs = claim(output, [Path(model or ""), *batch.sources, *references], force=force, announce=tell)
    else:
        require_standard_output()
    chosen = ChosenModels(model, references, tell)
    table = PredictionTable(chosen, batch, phrases, assume_speech, (length, hop) if timeline else None, is_drawn)
    lines = _lines(table, is_json=suffix in JSON)
    if not output:
        sys.stdout.writelines(lines)
        return
    with outputs.writing(output) as temporary:
        if is_drawn:
            _draw([row for row in table.rows() if isinstance(row, OutputRow)], chosen.models, temporary, suffix)
        else:
            with temporary.open("w", encoding="utf-8") as file:
                file.writelines(lines)
        if batch.all_failed:
            temporary.unlink(missing_ok=True)


def _lines(table: PredictionTable, is_json: bool) -> Iterator[str]:
    columns, records = table.records(with_failures=is_json)
    if not is_json:
        yield csv_text([columns])
    yield from map(table.chosen.json_line if is_json else table.chosen.csv_line, records)


def _draw(rows: Sequence[OutputRow[Assessments]], models: Sequence[Model], path: Path, suffix: str) -> None:
    """Write a tier or a panel for each channel and model."""
    from vocalsift.report.textgrid import Track, write_textgrid

    if not rows:
        return
    tracks = []
    for channel in dict.fromkeys(row.channel for row in rows):
        parts = [Assessed(row.start, row.end, row.value) for row in rows if row.channel == channel]
        for number, model in enumerate(models):
            name = "predicted" if len(models) == 1 else model.name
            name += f", channel {channel}" if channel else ""
            tracks.append(Track(name, model, [part.segment(number) for part in parts]))
    if suffix == ".textgrid":
        write_textgrid(tracks, path)
    else:
        from vocalsift.report.figures.timeline import timeline_image  # it needs pandas and matplotlib

        path.write_bytes(timeline_image(tracks, rows[0].file, suffix[1:]))
