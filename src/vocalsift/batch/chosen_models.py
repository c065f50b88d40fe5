"""The models that `predict` and `listen` use, and the columns of their results."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vocalsift.base.errors import Refusal
from vocalsift.base.spreadsheets import csv_text, label_columns
from vocalsift.batch.files import Tell
from vocalsift.inference.assessment import NO_SPEECH_LABEL, Assessments
from vocalsift.inference.model import Model, ModelOrName

# A label with one of these names gets another for its column.
_RESERVED = ("file", "channel", "start", "end", "turn", "predicted", "reason")


class ChosenModels:
    """The model that is named, or else the ready ones: emotion as `predicted`, beside `arousal` and `valence`."""

    def __init__(self, name: ModelOrName | None, reference: Sequence[Path], tell: Tell) -> None:
        if isinstance(name, Model):
            self.models = [name]
        else:
            self.models = [Model(name, reference)] if name else _ready_models(reference, tell)
        self.columns: list[str] = []
        self.formats = {"start": ".3f", "end": ".3f"}  # of the columns that hold numbers
        for model in self.models:
            result = "predicted" if name or model.labels else model.name
            probabilities = label_columns(model.labels, _RESERVED)
            self.columns += [result, *probabilities]
            self.formats |= dict.fromkeys(probabilities, ".6f") if model.labels else {result: ".6g"}
            for caveat in model.caveats:
                tell(f"About this model: {caveat.value}")
            _load_encoders(model)

    def cells(self, assessments: Assessments) -> dict[str, Any]:
        """Return the value of each of `columns`, which is None where there is no speech to give one."""
        if not assessments:
            return dict.fromkeys(self.columns) | ({"predicted": NO_SPEECH_LABEL} if self.models[0].labels else {})
        values: list[Any] = []
        for (label, probabilities), *_ in assessments:
            values += [label, *probabilities.values()]
        return dict(zip(self.columns, values, strict=True))

    def csv_line(self, record: dict[str, Any]) -> str:
        return csv_text([[self._text(column, value) for column, value in record.items()]])

    def json_line(self, record: dict[str, Any]) -> str:
        """Numbers are rounded as in the CSV."""
        rounded = {
            column: float(self._text(column, value)) for column, value in record.items() if isinstance(value, float)
        }
        return json.dumps(record | rounded) + "\n"

    def _text(self, column: str, value: Any) -> str:
        if isinstance(value, float):
            return format(value, self.formats[column])
        return "" if value is None else str(value)


def _ready_models(reference: Sequence[Path], tell: Tell) -> list[Model]:
    """`arousal` needs no download, so it serves even without a network."""
    emotion, arousal, valence = (Model(name, reference) for name in ("emotion", "arousal", "valence"))
    try:
        _load_encoders(emotion)
    except Refusal as refusal:
        tell(f"This gives arousal alone, without emotion and valence. {refusal}")
        return [arousal]
    return [emotion, arousal, valence]


def _load_encoders(model: Model) -> None:
    """So that a lack of weights is said once, before any work."""
    if "embedding" in model.description.features:
        from vocalsift.features.encoder.embedding import load_networks

        load_networks(model.settings.encoder)
