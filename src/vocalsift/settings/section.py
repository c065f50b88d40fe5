"""How the values of settings are tidied and converted."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from vocalsift.base.spreadsheets import NUMBER


def tidy_name(text: str) -> str:
    """Return `text` without the differences that nobody can see: spacing and Unicode composition."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())


def tidy_label(text: str) -> str:
    return tidy_name(text).lower()


Label = Annotated[str, AfterValidator(tidy_label), Field(min_length=1)]


def converted(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Apply `convert` to every key and value in nested mappings and lists."""
    if isinstance(value, Mapping):
        return {convert(key): converted(inner, convert) for key, inner in value.items()}
    return [converted(inner, convert) for inner in value] if isinstance(value, list) else convert(value)


def typed(option: Any) -> Any:
    """An estimator's options have no declared types, so convert text that looks like a number or a boolean."""
    if not isinstance(option, str):
        return option
    if re.fullmatch(NUMBER, option) and "," not in option:
        return int(option) if option.lstrip("+-").isdigit() else float(option)
    return {"true": True, "True": True, "false": False, "False": False, "None": None}.get(option, option)
