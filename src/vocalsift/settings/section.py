"""What every section of the settings is built from."""

import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


def tidy_name(text: str) -> str:
    """Return `text` without the differences that nobody can see: spacing and Unicode composition."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())


def tidy_label(text: str) -> str:
    return tidy_name(text).lower()


Label = Annotated[str, AfterValidator(tidy_label), Field(min_length=1)]


def about(default: Any, description: str, **limits: Any) -> Any:
    """Return a setting with its default, the comment that `config.yaml` gives it, and its range."""
    return Field(default, description=description, **limits)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)
