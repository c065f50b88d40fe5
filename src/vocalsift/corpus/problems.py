"""Errors in a corpus, reported once for each cause, and ambiguities, with the settings that would resolve them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml

from vocalsift.base.errors import Refusal, bulleted

MOST_EXAMPLES = 5
MOST_CHOICES = 8


@dataclass(frozen=True, slots=True)
class Problem:
    """Problems with the same `cause` and `remedy` make one line, so whatever varies belongs in `place`."""

    cause: str  # as in "the label is empty"
    place: str = ""  # as in "corpus.csv, row 7: x.wav"
    remedy: str = ""  # a sentence, as in "Fill it in, or leave the file out with corpus.exclude."


def examples(items: Iterable[str], separator: str = ", ", most: int = MOST_EXAMPLES) -> str:
    """Return the first few of `items`, and how many more there are."""
    items = list(items)
    more = len(items) - most
    return separator.join(items[:most]) + (f" and {more} more" if more > 0 else "")


def refusal(heading: str, problems: Iterable[Problem]) -> Refusal:
    """Return the one refusal that tells all of `problems`: a line for each cause, with examples and the way out."""
    places: dict[tuple[str, str], list[str]] = {}
    for problem in dict.fromkeys(problems):
        places.setdefault((problem.cause, problem.remedy), []).append(problem.place)
    lines = [f"{_line(cause, found)} {remedy}".rstrip() for (cause, remedy), found in places.items()]
    return Refusal(bulleted(heading, lines))


def _line(cause: str, places: list[str]) -> str:
    cause = cause.removesuffix(".")
    if len(places) > 1:
        return f"{cause}, {len(places)} times: {examples(places, '; ')}."
    return f"{places[0]}: {cause}." if places[0] else f"{cause}."


class Choice(NamedTuple):
    settings: dict[str, Any]  # under `corpus:`
    outcome: str = ""  # what it would give
    likely: bool = False  # whether `init` may write it, naming its doubt

    @property
    def line(self) -> str:
        flow = yaml.safe_dump(
            self.settings, default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
        )
        setting = flow.strip()[1:-1]  # without the outer braces
        return f"{setting}   # {self.outcome}" if self.outcome else setting


class Unsure(Refusal):
    """The input is ambiguous. Each of the `choices` is a setting that would resolve that."""

    def __init__(self, doubt: str, choices: Sequence[Choice] = (), section: str = "corpus") -> None:
        self.doubt = doubt
        self.choices = choices
        lines = [f"  {choice.line}" for choice in choices[:MOST_CHOICES]]
        if lines:
            doubt += f" Put {'one of these lines' if len(lines) > 1 else 'this line'} under `{section}:` in the config:"
        super().__init__("\n".join([doubt, *lines]))
