"""Reading `config.yaml` into `Settings`, saying what is wrong with it, and writing a commented one."""

import difflib
import json
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError

from vocalsift.base.errors import Refusal, listing
from vocalsift.corpus.discovery import FORMATS
from vocalsift.corpus.readers.pattern import pattern_problem
from vocalsift.features import components
from vocalsift.selection.limits import search_problem
from vocalsift.settings import Section, Settings
from vocalsift.systems import SYSTEMS

LARGEST_FILE = 1 << 20
_NULL = "tag:yaml.org,2002:null"


class _TextLoader(yaml.SafeLoader):
    """Leaves every value but null as text, so that labels such as `no` and `007` stay as typed."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [resolver for resolver in resolvers if resolver[0] == _NULL]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_settings(files: Iterable[Path], overrides: Mapping[str, Any] | None = None) -> Settings:
    """Lay those of `files` that exist over the defaults, in order, and `overrides` over them."""
    values: dict[str, Any] = {}
    for layer in [*(_read(file) for file in files if file.exists()), _with_nulls(overrides or {})]:
        for key, value in layer.items():
            if _section(key) and isinstance(value, dict | None) and isinstance(values.get(key, {}), dict):
                value = {**values.get(key, {}), **(value or {})}
            values[key] = value
    try:
        settings = Settings.model_validate(values)
        problems = list(_conflicts(settings))
    except ValidationError as error:
        problems = [_explain(detail) for detail in error.errors()]
    if problems:
        raise Refusal(listing("The configuration cannot be used:", problems))
    if (folder := Path(settings.encoder.model).expanduser()).is_dir():  # a model file must find it from anywhere
        return settings.model_copy(
            update={"encoder": settings.encoder.model_copy(update={"model": str(folder.resolve())})}
        )
    return settings


def _read(file: Path) -> dict[str, Any]:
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


def _section(key: Any) -> type[Section] | None:
    field = Settings.model_fields.get(key)
    return type(field.default) if field and isinstance(field.default, Section) else None


def dotted_keys() -> list[str]:
    """Return the name of every setting, such as "selection.m"."""
    keys = []
    for key in Settings.model_fields:
        section = _section(key)
        keys += [f"{key}.{name}" for name in section.model_fields] if section else [key]
    return keys


def _nearest(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    close = difflib.get_close_matches(word.lower(), choices, 1)
    return f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(choices[:20])}."


def _explain(error: Any) -> str:
    place = [str(part) for part in error["loc"]]
    key, owner = ".".join(place), _section(place[0]) if len(place) > 1 else None
    if error["type"] == "extra_forbidden":
        elsewhere = [known for known in dotted_keys() if known.endswith(f".{place[-1]}")]
        hint = (
            f"Did you mean {' or '.join(elsewhere)}?"
            if elsewhere
            else _nearest(place[-1], (owner or Settings).model_fields)
        )
        return f"{key} is not a setting. {hint}"
    field = (owner or Settings).model_fields.get(place[1 if owner else 0])
    bounds = [
        getattr(limit, name)
        for limit in (field.metadata if field else [])
        for name in ("ge", "le")
        if hasattr(limit, name)
    ]
    rule = error["msg"].replace("Input should", "it should").split(", unable to")[0].split(" or instance of")[0]
    allowed = f" (from {bounds[0]:g} to {bounds[1]:g})" if len(bounds) == 2 else ""
    hint = " A list goes in selection.m_sweep." if key == "selection.m" and isinstance(error["input"], list) else ""
    return f"{key} is {reprlib.repr(error['input'])}, but {rule}{allowed}.{hint}"


def _conflicts(settings: Settings) -> Iterator[str]:
    """Yield what is wrong beyond types and ranges: names of things, and settings that contradict each other."""
    corpus, selection = settings.corpus, settings.selection
    for key, names, known in [
        ("corpus.format", [corpus.format], ["auto", *FORMATS]),
        ("report.systems", settings.report.systems, list(SYSTEMS)),
        ("selection.candidates", selection.candidates or [], [*components.FAMILIES, *components.NAMES]),
    ]:
        yield from (f"{key}: {name!r} is unknown. {_nearest(name, known)}" for name in names if name not in known)
    for key, names in [("corpus.labels", corpus.labels or []), ("report.systems", settings.report.systems)]:
        yield from (f"{key} names {name!r} twice." for name in dict.fromkeys(names) if names.count(name) > 1)
    n_candidates = len(components.components_named(selection.candidates))
    problems = (search_problem(selection.method, m, n_candidates) for m in [selection.m, *selection.m_sweep])
    yield from (f"selection.method, selection.m and selection.candidates: {p}." for p in dict.fromkeys(problems) if p)
    if corpus.pattern is not None and (problem := pattern_problem(corpus.pattern)):
        yield f"corpus.pattern {problem}."
    if corpus.pattern is not None and corpus.format != "auto":
        yield "corpus.pattern takes the place of corpus.format, so leave that at auto."
    if corpus.rate not in (None, 8000, 16000):
        yield f"corpus.rate is {corpus.rate}, but it should be 8000, 16000 or null."
    if settings.contours.smoothing % 2 == 0:
        yield f"contours.smoothing is {settings.contours.smoothing}, but it should be odd."
    if settings.adaptive_ga.low_diversity > settings.adaptive_ga.high_diversity:
        yield "adaptive_ga.low_diversity should not be above adaptive_ga.high_diversity."
    if settings.as_published and settings.protocol != "paper":
        yield "as_published follows the papers' own splits, so it needs protocol: paper."
    if settings.hmm.engine == "pomegranate" and not find_spec("pomegranate"):
        yield "hmm.engine is pomegranate, which is missing: install vocalsift with its 'pomegranate' extra."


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
    if isinstance(value, str) and re.fullmatch(r"[A-Za-z/][\w./-]*", value) and yaml.safe_load(value) == value:
        return value
    return json.dumps(value, ensure_ascii=False)
