"""Writing a commented `config.yaml`."""

import json
import re
from typing import Any

import yaml

from vocalsift.settings import Settings
from vocalsift.settings.section import Section


def render(settings: Settings) -> str:
    """Return `settings` as a commented `config.yaml`."""
    lines = ["# vocalsift's settings. Any line can be left out, which keeps its default."]
    for key, field in Settings.model_fields.items():
        value = getattr(settings, key)
        if isinstance(value, Section):
            lines += ["", f"# {field.description}", f"{key}:"]
            lines += [
                _line(f"  {name}", getattr(value, name), inner.description)
                for name, inner in type(value).model_fields.items()
            ]
        else:
            lines += ["", _line(key, value, field.description)]
    return "\n".join(lines) + "\n"


def _line(key: str, value: Any, comment: str | None) -> str:
    return f"{f'{key}: {_scalar(value)}':<24}  # {comment}"


def _scalar(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_scalar, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_scalar(key)}: {_scalar(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, str) and re.fullmatch(r"[A-Za-z/][\w./-]*", value) and yaml.safe_load(value) == value:
        return value
    return json.dumps(value, ensure_ascii=False)
