"""Reading `config.yaml` into `Settings`."""

from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from vocalsift.base.errors import Refusal, bulleted
from vocalsift.pipeline.config_checks import conflicts, explained
from vocalsift.settings import Settings, overlaid

CONFIG = Path("config.yaml")
LARGEST_FILE = 1 << 20
MOST_VALUES = 1_000_000  # with every YAML alias expanded
_NULL = "tag:yaml.org,2002:null"


class _TextLoader(yaml.SafeLoader):
    """Leaves every value but null as text, so that labels such as `no` and `007` stay as typed."""

    yaml_implicit_resolvers = {  # noqa: RUF012 (PyYAML declares it)
        first: [resolver for resolver in resolvers if resolver[0] == _NULL]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_document(self, node: yaml.Node) -> Any:
        expanded = [node]
        for inner in expanded:  # the list grows meanwhile
            if isinstance(inner, yaml.CollectionNode):
                expanded += chain(*inner.value) if isinstance(inner, yaml.MappingNode) else inner.value
            if len(expanded) > MOST_VALUES:
                raise yaml.MarkedYAMLError(problem="its aliases (*name) stand for more than a million values")
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_settings(files: Iterable[Path], overrides: Mapping[str, Any] | None = None) -> Settings:
    """Merge the defaults, the `files` that exist and `overrides`. Later ones take precedence."""
    layers = [{}, *map(read_layer, filter(Path.exists, files)), _with_nulls(overrides or {})]
    try:
        settings = Settings.model_validate(reduce(overlaid, layers))
        problems = list(conflicts(settings))
    except ValidationError as error:
        problems = explained(error)
    if problems:
        raise Refusal(bulleted("The configuration cannot be used:", dict.fromkeys(problems)))
    return settings


def read_layer(file: Path) -> dict[str, Any]:
    if file.stat().st_size > LARGEST_FILE:
        raise Refusal(f"{file} is larger than 1 MB, so it is not a configuration.")
    try:
        values = yaml.load(file.read_bytes(), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Refusal(
            f"{file}{line} is not valid YAML: {error.problem}. Indent with spaces, and put odd text in 'single quotes'."
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise Refusal(f"{file} is not YAML text. Save it as UTF-8.") from None
    if not isinstance(values, dict | None):
        raise Refusal(f"{file} must hold lines such as 'seed: 2007'. `vocalsift init` writes an example.")
    return values or {}


def _with_nulls(value: Any) -> Any:
    """Snakemake's --config delivers null as text."""
    if isinstance(value, Mapping):
        return {key: _with_nulls(inner) for key, inner in value.items()}
    return None if value in ("null", "~") else value
