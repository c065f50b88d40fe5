"""`vocalsift features`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow
import pyarrow.csv
import pyarrow.parquet

from vocalsift.audio.signals import SILENCE, WIDE_RATE, analysis_rate
from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal
from vocalsift.base.outputs import claim
from vocalsift.base.parallel import Workers, batched
from vocalsift.base.spreadsheets import inert
from vocalsift.batch.files import FileBatch, InputFile, OutputRow
from vocalsift.batch.layout import Layout, laid_out
from vocalsift.batch.row_audio import RowAudio, audio_of_rows
from vocalsift.cli.output import require_suffix, tell
from vocalsift.dsp.framing import count_frames
from vocalsift.features.named import frame_blocks, input_of
from vocalsift.features.phrases import Detector
from vocalsift.features.sets import FEATURE_SETS, FeatureSet, mean_of_phrases
from vocalsift.pipeline.config import CONFIG, load_settings
from vocalsift.speech.phrases import Segmentation, segment, utterance_of
from vocalsift.speech.speech import Speech

VALUES_AT_ONCE = 1 << 22
PLACE_TYPES = {"file": "string", "channel": "int32", "start": "float64", "end": "float64"}


class Measured(NamedTuple):
    """One vector as a row of `values`, or some frames with their `times`."""

    times: FloatArray | None
    values: FloatArray


def write_features(batch: FileBatch, set_name: str, output: Path, force: bool, assume_speech: bool) -> None:
    require_suffix(output, ".parquet", ".csv")
    is_csv = output.suffix.lower() == ".csv"
    outputs = claim(output, batch.sources, force=force, announce=tell)
    settings = load_settings([CONFIG])
    feature_set = FEATURE_SETS[set_name]()
    feature_set = feature_set.configured(feature_set.pinned(settings))
    rate = _common_rate(batch, settings.corpus.rate)

    rows = batch.rows(
        lambda file: _measure(file, feature_set, rate, assume_speech, batch.within_a_file),
        may_fork=feature_set.gains_by_forks,
        ahead=2 if feature_set.has_frames else None,  # the frames of a long file are computed as they are written
    )
    names = list(feature_set.columns)
    layout, rows = laid_out(rows, batch, ["time", *names] if feature_set.has_frames else names)
    measured = (row for row in rows if isinstance(row, OutputRow))
    groups = batched(measured, lambda row: row.value.values.size, VALUES_AT_ONCE)
    tables = (_table(group, layout, names, is_csv) for group in groups)
    if (first := next(tables, None)) is not None:
        with outputs.writing(output) as temporary, _writer(temporary, first.schema, layout, is_csv) as writer:
            for table in chain([first], tables):
                writer.write_table(table)


def _common_rate(batch: FileBatch, configured: int | None) -> int:
    """Files that are written together are analysed at one rate, as a corpus is."""
    rates = {analysis_rate(encoding.rate): name for name, encoding in batch.encodings.items()}
    if len(rates) > 1:
        tell(f"Analysing every file at {min(rates)} Hz, since {rates[min(rates)]} has less than {max(rates)} Hz.")
    return min([*rates, configured or WIDE_RATE])


def _measure(
    file: InputFile, feature_set: FeatureSet, rate: int, assume_speech: bool, workers: Workers
) -> Iterator[OutputRow[Measured]]:
    by_row = audio_of_rows(file, rate)

    def taken(turns: list[tuple[RowAudio, Segmentation]], is_row: bool) -> list[tuple[RowAudio, Speech]]:
        found = (
            (audio, utterance_of([turn]) if assume_speech else input_of(feature_set, turn, is_row=is_row))
            for audio, turn in turns
        )
        return [(audio, speech) for audio, speech in found if speech and speech.peak >= SILENCE]

    def inputs(channels: Sequence[RowAudio]) -> list[tuple[RowAudio, Speech]]:
        """Among channels that carry different things, those without speech are left out, unless none has any."""
        heard = (audio for audio in channels if count_frames(len(audio.signal), rate))
        turns = [(audio, segment(audio.signal, rate, feature_set.settings.voicing)) for audio in heard]
        if len(turns) > 1:
            if feature_set.name == "voice" and not assume_speech:  # finding its input detects the speech
                return taken(turns, is_row=True) or taken(turns, file.is_listed)
            spoken = [own for own in turns if any(phrase.is_speech for phrase in Detector().phrases_of(own[1]))]
            turns = spoken or turns
        return taken(turns, file.is_listed)

    def extract(speech: Speech) -> FloatArray:
        if len(by_row) > 1 or not feature_set.pools_phrases:
            return feature_set.extract(speech)
        phrases = speech.phrases  # of the only row, so the workers are free for them
        return mean_of_phrases(workers.map(feature_set.extract, phrases, "phrases"), phrases)

    def of_row(number: int) -> Iterable[OutputRow[Measured]]:
        row, first, speeches = file.rows[number], by_row[number][0], inputs(by_row[number])
        if first.source.emptiness and not file.is_listed:
            raise Refusal(f"no features, as it is {first.source.emptiness}")
        if feature_set.has_frames:
            found: Iterable[tuple[RowAudio, Measured]] = (
                (audio, Measured(audio.start + times, values))
                for audio, speech in speeches
                for times, values in frame_blocks(feature_set, speech)
            )
        elif speeches:
            found = [(audio, Measured(None, extract(speech)[None])) for audio, speech in speeches]
        else:
            lack = "is silent" if first.source.emptiness else "has no speech"
            tell(f"{file.name} {lack} from {first.start:g} to {first.end:g} s, so that row has no values.")
            nothing = np.full((1, len(feature_set.columns)), np.nan, np.float32)
            found = [(first._replace(channel=row.channel), Measured(None, nothing))]
        return (OutputRow(row, file.name, audio.channel, audio.start, audio.end, value) for audio, value in found)

    return chain.from_iterable(workers.map(of_row, range(len(by_row)), "rows"))


def _table(rows: Sequence[OutputRow[Measured]], layout: Layout, names: Sequence[str], is_csv: bool) -> pyarrow.Table:
    def safe(cell: Any) -> Any:
        return inert(cell) if is_csv and isinstance(cell, str) else cell

    records = [layout.cells(row) for row in rows]
    owners = np.repeat(np.arange(len(rows)), [len(row.value.values) for row in rows])
    columns = {}
    for column in records[0]:
        kind = PLACE_TYPES[column] if column in layout.places else "string"
        columns[safe(column)] = pyarrow.array([safe(record[column]) for record in records], kind).take(owners)
    if times := [row.value.times for row in rows if row.value.times is not None]:
        columns["time"] = np.concatenate(times)
    transposed = np.ascontiguousarray(np.vstack([row.value.values for row in rows]).T)
    return pyarrow.table(columns | dict(zip(names, transposed, strict=True)))


def _writer(
    path: Path, schema: pyarrow.Schema, layout: Layout, is_csv: bool
) -> pyarrow.csv.CSVWriter | pyarrow.parquet.ParquetWriter:
    if is_csv:
        return pyarrow.csv.CSVWriter(path, schema)
    # Measurements neither repeat nor compress, and trying would take longer than extracting them.
    repeating = [*layout.places, *layout.own.values()]
    return pyarrow.parquet.ParquetWriter(
        path, schema, use_dictionary=repeating, compression="none", write_statistics=False
    )
