"""The settings of the `acoustic` and `encoder` systems."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, PositiveInt, ValidationError, field_validator, model_validator
from pydantic_core import PydanticCustomError

from vocalsift.base.section import Section, about

W2V_BERT = "facebook/w2v-bert-2.0"

Name = Annotated[str, Field(min_length=1)]
Layers = Annotated[list[PositiveInt], Field(min_length=1)]

_EXPECTED = {
    "model": "it should be a hub name, a folder, or a list of them",
    "revision": "it should be a commit, or a list with one for each model",
    "layers": "it should be a list of layers counted from 1, or a list with one such list for each model",
}
_ONE_FOR_EACH = "revision and layers should have one entry for each model, as in layers: [[4, 5, 6], null]"


class AugmentSettings(Section):
    copies: int = about(2, "Degraded copies of each training utterance; 0 turns them off", between=(0, 20))
    noise: str | None = about(None, "A folder of your own noises; null is synthetic")
    rooms: str | None = about(None, "A folder of your own impulse responses; null is synthetic")
    telephone: bool = about(False, "Add a copy at 8 kHz, so that the stored model accepts such audio too")


class LinearSettings(Section):
    penalty: float = about(1.0, "The L2 penalty per feature; more makes the model smoother", between=(1e-3, 1e3))
    keep_level: bool = about(False, "Keep loudness as a feature, which suits one fixed microphone and gain")
    inner_folds: int = about(5, "Folds of the training speakers that calibrate its probabilities", between=(2, 100))


class Encoder(NamedTuple):
    """One of the encoders that the settings name."""

    model: str
    revision: str | None = None
    layers: list[int] | None = None


class EncoderSettings(Section):
    model: Name | Annotated[list[Name], Field(min_length=1)] = about(
        W2V_BERT, "A hub name such as openai/whisper-small, a local folder, or a list of them"
    )
    revision: str | list[str | None] | None = about(None, "A commit on the hub; with several models, one for each")
    layers: Layers | Annotated[list[Layers | None], Field(min_length=1)] | None = about(
        None, "Counted from 1; with several models, a list for each. With null, inner validation chooses"
    )
    deviations: bool = about(True, "Take each layer's standard deviation over time as well as its mean")
    device: Literal["cpu", "cuda"] = about("cpu", "Or cuda, for an NVIDIA GPU")
    low_precision: bool = about(True, "On the cpu, w2v-BERT and Whisper compute in 8 bits, which is over twice as fast")

    @property
    def each(self) -> list[Encoder]:
        models = [self.model] if isinstance(self.model, str) else self.model
        revisions: list[Any] = self.revision if isinstance(self.revision, list) else [self.revision]
        layers: list[Any] = self.layers if self.layers and not isinstance(self.layers[0], int) else [self.layers]
        if self.revision is None:
            revisions *= len(models)
        if self.layers is None:
            layers *= len(models)
        if not len(models) == len(revisions) == len(layers):
            raise PydanticCustomError("unmatched", _ONE_FOR_EACH)
        return list(map(Encoder, models, revisions, layers))

    def of(self, encoders: Sequence[Encoder]) -> Self:
        """Return these settings with other encoders."""
        columns = zip(Encoder._fields, zip(*encoders, strict=True), strict=True)
        return self.model_copy(update={key: own[0] if len(own) == 1 else list(own) for key, own in columns})

    @field_validator(*_EXPECTED, mode="wrap")
    @classmethod
    def _with_one_complaint(cls, value: Any, validate: Any, field: Any) -> Any:
        """pydantic would complain once for each form that the setting may take."""
        try:
            return validate(value)
        except ValidationError:
            raise PydanticCustomError("no_such_form", _EXPECTED[field.field_name]) from None

    @model_validator(mode="after")
    def _require_an_entry_for_each_model(self) -> Self:
        self.each  # noqa: B018 (it raises if the lists differ in length)
        return self
