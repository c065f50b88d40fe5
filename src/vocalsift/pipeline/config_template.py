"""Writing a commented `config.yaml`."""

from collections.abc import Iterator

import yaml

from vocalsift.base.package import WORKFLOW
from vocalsift.base.section import Section

POINTER = (
    "# Every other setting keeps its default. docs/config.md explains them, and vocalsift's own config.yaml lists\n"
    f"# them all. On this machine, that file is {WORKFLOW / 'config.yaml'}"
)


def render(settings: Section, heading: str = POINTER) -> str:
    """Return the settings that were set, each with its comment."""
    return "\n".join([heading, *_lines(settings), ""])


def _lines(section: Section, indent: str = "") -> Iterator[str]:
    for key, field in type(section).model_fields.items():
        if key not in section.model_fields_set:
            continue
        if not indent:
            yield ""
        if isinstance(value := getattr(section, key), Section):
            yield from [f"# {field.description}", f"{key}:", *_lines(value, "  ")]
        else:
            yield f"{f'{indent}{key}: {_inline(value)}':<24}  # {field.description}"


def _inline(value: object) -> str:
    """YAML writes the members of a list on one line, with quotes only where they are needed."""
    return yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=1 << 30)[1:-2]
