"""`vocalsift predict`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.base.files import atomic, shown, write_bytes, write_text
from vocalsift.base.parallel import available_cores
from vocalsift.base.spreadsheets import csv_text
from vocalsift.commands.batch import Batch, expand
from vocalsift.report.table import CAVEATS, label_columns
from vocalsift.report.textgrid import textgrid
from vocalsift.systems.prediction import Model
from vocalsift.systems.timeline import timeline

PICTURES = (".png", ".svg", ".pdf")


def label_files(
    path: Path,
    paths: Iterable[Path],
    segments: dict[str, float] | None,
    output: Path | None,
    reference: Iterable[Path],
) -> int:
    """`segments` holds the length and the hop of a timeline, if one is wanted."""
    files, suffix = expand(paths), output.suffix.lower() if output else ".csv"
    if suffix != ".csv" and (suffix not in (".textgrid", *PICTURES) or segments is None or len(files) > 1):
        raise Refusal(
            f"{output}: it should end in .csv or, for the --timeline of one file, in .TextGrid, .png, .svg or .pdf."
        )
    model, batch = Model(path, expand(reference)), Batch("Labelling")
    applies = {
        "synthetic": model.description.corpus["synthetic"],
        "standardise_speakers": model.settings.standardise_speakers,
    }
    caveats = [caveat for caveat, holds in applies.items() if holds]
    for caveat in caveats:
        print(f"About this model: {CAVEATS[caveat]}", file=sys.stderr)

    if output and segments and suffix != ".csv":
        labelled = list(timeline(model, files[0], threads=available_cores(), **segments))
        if suffix == ".textgrid":
            write_text(output, textgrid(labelled))
        else:
            from vocalsift.report.figures.timeline import timeline_image  # matplotlib is slow to import

            write_bytes(output, timeline_image(labelled, model.labels, shown(files[0]), caveats, suffix[1:]))
        return 0
    lines = (csv_text([row]) for row in _rows(model, files, segments, batch))
    if output is None:
        sys.stdout.writelines(lines)
    else:
        with atomic(output) as temporary, temporary.open("w", encoding="utf-8") as file:
            file.writelines(lines)
    return batch.status


def _rows(model: Model, files: list[Path], segments: dict[str, float] | None, batch: Batch) -> Iterator[list[str]]:
    def chances(probabilities: dict[str, float]) -> list[str]:
        return [f"{probabilities[label]:.6f}" if probabilities else "" for label in model.labels]

    columns = ["file", *(["start", "end"] if segments else []), "predicted"]
    yield columns + label_columns(model.labels, columns)
    if segments is None:
        for file, (label, probabilities) in batch.map(model.predict, files):
            yield [shown(file), label, *chances(probabilities)]
        return
    for file, labelled in batch.map(lambda file: timeline(model, file, threads=available_cores(), **segments), files):
        for start, end, label, probabilities in labelled:
            yield [shown(file), f"{start:.3f}", f"{end:.3f}", label, *chances(probabilities)]
