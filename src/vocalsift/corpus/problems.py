"""What is wrong with a corpus, told once for each cause however many rows share it."""

from collections.abc import Iterable
from dataclasses import dataclass

from vocalsift.base.errors import Refusal, listing

MOST_EXAMPLES = 5


@dataclass(frozen=True, slots=True)
class Problem:
    """Problems with the same `cause` and `remedy` make one line, so whatever varies belongs in `place`."""

    cause: str  # as in "the label is empty"
    place: str = ""  # as in "corpus.csv, row 7: x.wav"
    remedy: str = ""  # a sentence, as in "Fill it in, or leave the file out with corpus.exclude."


def examples(items: Iterable[str], separator: str = ", ") -> str:
    """Return the first few of `items`, and how many more there are."""
    items = list(items)
    more = len(items) - MOST_EXAMPLES
    return separator.join(items[:MOST_EXAMPLES]) + (f" and {more} more" if more > 0 else "")


def grouped(problems: Iterable[Problem]) -> list[str]:
    """Return one line for each cause, with its count, examples and the way out."""
    places: dict[tuple[str, str], list[str]] = {}
    for problem in dict.fromkeys(problems):
        places.setdefault((problem.cause, problem.remedy), []).append(problem.place)
    return [f"{_line(cause, found)} {remedy}".rstrip() for (cause, remedy), found in places.items()]


def refusal(heading: str, problems: Iterable[Problem]) -> Refusal:
    """Return the one refusal that tells all of `problems`."""
    return Refusal(listing(heading, grouped(problems)))


def _line(cause: str, places: list[str]) -> str:
    cause = cause.removesuffix(".")
    if len(places) > 1:
        return f"{cause}, {len(places)} times: {examples(places, '; ')}."
    return f"{places[0]}: {cause}." if places[0] else f"{cause}."
