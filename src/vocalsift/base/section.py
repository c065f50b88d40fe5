"""What every section of the settings is built from."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


def about(default: Any, description: str, *, between: tuple[float, float] | None = None, **limits: Any) -> Any:
    """Return a setting with its default, the comment that `config.yaml` gives it, and its range, ends included."""
    if between:
        limits["ge"], limits["le"] = between
    return Field(default, description=description, **limits)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)
