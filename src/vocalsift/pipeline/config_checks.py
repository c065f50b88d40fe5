"""What is wrong with a configuration, in words that name the key and the way out."""

import difflib
import re
import reprlib
from collections.abc import Collection, Iterable, Iterator
from importlib.util import find_spec
from typing import Any

from pydantic import ValidationError

from vocalsift.corpus.formats import FORMATS, pattern_problem
from vocalsift.features.frames import components
from vocalsift.selection.separability.limits import search_problem
from vocalsift.settings import Settings, SystemEntry, section_named
from vocalsift.settings.corpus import Source
from vocalsift.systems.catalogue import SYSTEMS, system_names

# The settings that hold for a whole study, so that all its systems are tested alike.
OF_THE_STUDY = (
    "corpus",
    "corpora",
    "target",
    "protocol",
    "as_published",
    "systems",
    "report",
    "folds",
    "shard_minutes",
    "synthetic",
)
_SYSTEM_NAME = re.compile(r"\w[\w.+-]{0,63}")


def explained(error: ValidationError) -> list[str]:
    return list(map(_explain, error.errors()))


def dotted_keys() -> list[str]:
    """Return the name of every setting, such as "selection.m"."""
    keys = []
    for key in Settings.model_fields:
        section = section_named(key)
        keys += [f"{key}.{name}" for name in section.model_fields] if section else [key]
    return keys


def _nearest(word: str, choices: Collection[str]) -> str:
    close = difflib.get_close_matches(word.lower(), choices, 1)
    return f"Did you mean {close[0]}?" if close else f"Choose from {', '.join([*choices][:20])}."


def _explain(error: Any) -> str:
    place = [str(part) for part in error["loc"]]
    key = ".".join(place)
    owner = Source if place[0] == "corpora" else section_named(place[0]) if len(place) > 1 else None
    fields = (owner or Settings).model_fields
    if error["type"] == "extra_forbidden":
        elsewhere = " or ".join(known for known in dotted_keys() if known.endswith(f".{place[-1]}"))
        hint = f"Did you mean {elsewhere}?" if elsewhere else _nearest(place[-1], fields)
        return f"{key} is not a setting. {hint}"
    limits = getattr(fields.get(place[1 if owner else 0]), "metadata", [])
    bounds = [getattr(limit, name) for limit in limits for name in ("ge", "le") if hasattr(limit, name)]
    rule = error["msg"].replace("Input should", "it should").split(", unable to")[0].split(" or instance of")[0]
    allowed = f" (from {bounds[0]:g} to {bounds[1]:g})" if len(bounds) == 2 else ""
    hint = " A list goes in selection.m_sweep." if key == "selection.m" and isinstance(error["input"], list) else ""
    return f"{key} is {reprlib.repr(error['input'])}, but {rule}{allowed}.{hint}"


def conflicts(settings: Settings) -> Iterator[str]:
    """Yield what is wrong beyond types and ranges: names of things, and settings that contradict each other."""
    yield from _corpus_conflicts(settings)
    yield from _method_conflicts(settings)
    for key in ("systems", "robustness"):
        names = getattr(settings.report, key) or []
        yield from _unknown(f"report.{key}", names, system_names(settings))
        yield from _repeated(f"report.{key}", names)
    if settings.as_published and settings.protocol != "paper":
        yield "as_published follows the papers' own splits, so it needs protocol: paper."
    earlier = list(SYSTEMS)
    for name, entry in settings.systems.items():
        yield from (f"systems.{name}: {problem}" for problem in _entry_conflicts(name, entry, earlier, settings))
        earlier.append(name)


def _unknown(key: str, names: Iterable[str], known: list[str]) -> Iterator[str]:
    return (f"{key}: {name!r} is unknown. {_nearest(name, known)}" for name in names if name not in known)


def _repeated(key: str, names: list[str]) -> Iterator[str]:
    return (f"{key} names {name!r} twice." for name in dict.fromkeys(names) if names.count(name) > 1)


def _corpus_conflicts(settings: Settings) -> Iterator[str]:
    sources = {"corpus": settings.corpus, **{f"corpora.{name}": source for name, source in settings.corpora.items()}}
    for key, source in sources.items():
        yield from _unknown(f"{key}.format", [source.format], ["auto", *FORMATS])
        if source.pattern is not None and (problem := pattern_problem(source.pattern)):
            yield f"{key}.pattern {problem}."
    yield from _repeated("corpus.labels", settings.corpus.labels or [])
    if settings.corpus.rate not in (None, 8000, 16000):
        yield f"corpus.rate is {settings.corpus.rate}, but it should be 8000, 16000 or null."
    if "others" in settings.corpora:
        yield "corpora: the name others stands for all other corpora in cross_corpus.csv, so choose another."


def _method_conflicts(settings: Settings) -> Iterator[str]:
    selection = settings.selection
    yield from _unknown("selection.candidates", selection.candidates or [], [*components.FAMILIES, *components.NAMES])
    n_candidates = len(components.components_named(selection.candidates))
    for m in [selection.m, *selection.m_sweep]:
        if problem := search_problem(selection.method, m, n_candidates):
            yield f"selection.method, selection.m and selection.candidates: {problem}."
    if settings.contours.smoothing % 2 == 0:
        yield f"contours.smoothing is {settings.contours.smoothing}, but it should be odd."
    if settings.adaptive_ga.low_diversity > settings.adaptive_ga.high_diversity:
        yield "adaptive_ga.low_diversity should not be above adaptive_ga.high_diversity."
    if settings.enrol and settings.standardise_speakers:
        yield "enrol and standardise_speakers are two ways to adapt to a speaker. Choose one."
    if settings.hmm.engine == "pomegranate" and not find_spec("pomegranate"):
        yield "hmm.engine is pomegranate, which is missing: install vocalsift with its 'pomegranate' extra."


def _entry_conflicts(name: str, entry: SystemEntry, earlier: list[str], settings: Settings) -> Iterator[str]:
    if name in SYSTEMS:
        yield f"that is the name of a built-in system. Choose another, and say `like: {name}`."
    if not _SYSTEM_NAME.fullmatch(name):
        yield "the name becomes part of file names, so keep it to letters, digits and . + - _"
    if entry.like is None and entry.features is None:
        yield "it needs `like` (another system) or `features`."
    yield from _unknown("like", [entry.like] if entry.like else [], earlier)
    if entry.model not in (None, "linear") and "." not in entry.model:
        yield f"model is {entry.model!r}, but it should be linear, or a class as in sklearn.svm.SVC."
    if entry.options and entry.model in (None, "linear"):
        yield "options are those of the class that `model` names, and it names none."
    if fixed := [key for key in entry.changes if key in OF_THE_STUDY]:
        yield f"{', '.join(fixed)} cannot differ between the systems of one study."
        return
    try:
        yield from set(_method_conflicts(settings.changed(entry.changes))) - set(_method_conflicts(settings))
    except ValidationError as error:
        yield from explained(error)
