"""Find the target among a corpus's columns, tell numbers from labels, and keep the labels that were asked for."""

import re
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from vocalsift.base.errors import Refusal, counted
from vocalsift.base.spreadsheets import plain_number
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.problems import Problem, Unsure, examples
from vocalsift.corpus.readers.folders import Folders
from vocalsift.corpus.request import Request
from vocalsift.corpus.tables.columns import GROUPS, PHASES, SPELLINGS, column_choice, find_column, role_of
from vocalsift.corpus.vocabulary import FEELINGS, REFERENCES, is_missing, mostly, usual_label
from vocalsift.settings.section import tidy_label, tidy_name

# A column of at most this many whole numbers could hold codes for classes as well as ratings.
MOST_CODES = 12
MOST_LABELS = 50  # of a column that is offered as the label
FEWEST_ANSWERS = 4  # of a rater, to tell codes from a few odd answers
# In these formats an empty label is usual. In a user's table it is probably a mistake.
PARTLY_LABELLED = ("audformat", "iemocap", "msp-podcast", "meld")
_MISSING_CODE = re.compile(r"-9|-?(9+[789]|66+|77+|88+)")  # as statistics packages use them
FAR_BEYOND = 3  # such a number is a code if it is this many times the largest other, or is the only negative one


class _Values:
    """What a column of text holds: numbers, words, and marks for a missing value."""

    def __init__(self, cells: pd.Series) -> None:
        self.blanks = set(filter(is_missing, set(cells)))  # such as NA
        self.numbers = {text: float(number) for text in set(cells) if (number := plain_number(text))}
        self.are_numbers = cells[~cells.isin(self.blanks)].isin(self.numbers).mean() > 0.5
        distinct = set(self.numbers.values())
        may_be_codes = len(distinct) <= MOST_CODES and all(map(float.is_integer, distinct))
        self.are_ratings = self.are_numbers and not may_be_codes

    @property
    def missing(self) -> set[str]:
        """Words such as NA, and codes such as -99 that are far from the other numbers. `none` may be a label."""
        numbers = self.numbers
        codes = {text for text in numbers if _MISSING_CODE.fullmatch(f"{numbers[text]:g}")}
        if not self.are_numbers:
            return (self.blanks - {"none"}) | codes
        if not (rest := [numbers[text] for text in numbers.keys() - codes]):
            return self.blanks
        far = FAR_BEYOND * max(map(abs, rest))
        return self.blanks | {text for text in codes if abs(numbers[text]) > far or numbers[text] < 0 <= min(rest)}


def numbers_in(cells: pd.Series) -> pd.Series:
    """Return a column of text as floats, with NaN for missing values. Codes such as -99 are missing, as in a target."""
    texts = cells.map(tidy_label)
    values = _Values(texts)
    if words := list(cells[~texts.isin({*values.numbers, *values.blanks})].unique()):
        raise Refusal(
            f"The column {cells.name} should hold numbers, but has {examples(map(repr, words))}. Empty those cells."
        )
    return texts.map(values.numbers).mask(texts.isin(values.missing)).astype(float)


def find_target(listing: Listing, request: Request) -> None:
    column = request.target
    if column == "label" and "label" not in listing:
        if not (column := _phase_column(listing)):
            raise _no_label(listing, request)
        listing.note(f"No column is named label, so {column} gives the labels. `target` chooses another.")
    elif not _renames_to_numbers(request) or "label" not in listing or find_column(column, listing.typed):
        column = listing.meant_by(column, "target")
    elif column not in listing:  # a new name for the numbers that `rename` makes of the labels
        listing[column] = listing["label"]
    if column in ("speaker", "text"):
        raise Refusal(f"The {column} is used to split the data, so it cannot be the target.")
    listing.target = column
    if request.source.raters or column != "label":
        listing.raters = list(dict.fromkeys(listing.meant_by(name, "corpus.raters") for name in request.source.raters))
    if taken := {column, "speaker", "text"}.intersection(listing.raters):
        raise Refusal(f"corpus.raters: the {taken.pop()} cannot be a rater too.")
    for typed in dict.fromkeys(listing[column]):
        listing.spellings.setdefault(tidy_label(typed), tidy_name(typed))
    for name in (column, *listing.raters):
        listing.change(name, tidy_label)


def _phase_column(listing: Listing) -> str:
    """Return the column of a study's phases, if any. Beside a likely label column, it needs a reference phase."""
    column = next(filter(None, (find_column(name, listing.own_columns) for name in PHASES)), "")
    if not column or set(REFERENCES).intersection(map(tidy_label, listing[column])):
        return column
    # Groups such as stress and control do not compete with a column that is named phase.
    ignored = GROUPS if tidy_label(column) == "phase" else ()
    others = [name for name in listing.own_columns if name != column and tidy_label(name) not in ignored]
    has_rival = any(role_of(name) == "label" or mostly(listing[name], FEELINGS) for name in others)
    return "" if has_rival else column


def drop_unlabelled(listing: Listing, request: Request) -> None:
    """Leave out the rows whose target is empty or a missing-value code. Such answers of raters become empty."""
    named = {*request.labels, *request.source.rename}
    for rater in listing.raters:
        answers = listing[rater]
        listing[rater] = answers.mask(answers.isin(_Values(answers).missing - named), "")
    target, cells = listing.target, listing[listing.target]
    values = _Values(cells)
    if target == "label" and listing.format not in PARTLY_LABELLED and not values.are_ratings:
        remedy = "Fill it in, or leave the recording out with corpus.exclude or corpus.where."
        listing.fault(cells == "", "the label is empty", remedy)
    listing.drop_faulty(among=cells.isin(values.missing - named))
    is_unlabelled = listing[target].isin(values.missing - named)
    if unused := listing[target][is_unlabelled].tolist():
        listing.skip(is_unlabelled, f"it has no {target}", cells)
        codes = f", as {examples(sorted(set(unused) - {''}))} marks a missing value" if any(unused) else ""
        listing.note(f"{counted(len(unused), 'recording')} with no {target} went unused{codes}.")


def settle_target(listing: Listing, request: Request) -> None:
    """Decide whether the target is a number, and write it and the raters' answers in one way."""
    values, rename = _Values(listing[listing.target]), request.source.rename
    if values.are_numbers and values.numbers.keys().isdisjoint([*request.labels, *rename]):
        # Two whole numbers under `label` are class codes.
        if values.are_ratings or request.target != "label" or len(values.numbers) > 2:
            _confirm_ratings(listing, request, values)
            return _as_numbers(listing)
        return _rename(listing, request)
    _rename(listing, request)
    if _renames_to_numbers(request):
        for rater in listing.raters:
            listing.change(rater, lambda answer: answer if answer in rename.values() else "")
        keep_labels(listing, list(rename.values()))
        _as_numbers(listing)


def keep_labels(listing: Listing, labels: list[str]) -> None:
    cells = listing[listing.target]
    is_kept = cells.isin(labels)
    listing.labels, listing.other_labels = labels, dict(Counter(sorted(cells[~is_kept])))
    listing.keep(is_kept)
    if others := listing.other_labels:
        listing.note(f"{counted(sum(others.values()), 'recording')} of other labels went unused: {', '.join(others)}.")


def check_labels(listing: Listing, setting: str, names: Iterable[str], known: set[str]) -> None:
    """Check that a setting `names` only `known` labels. Where none is known, as with a numeric target, it is unused."""
    for name in names:
        if known and name not in known:
            cause = f"there is no label {name!r}, only {', '.join(sorted(known)[:MOST_LABELS])}"
            listing.problems.append(Problem(cause, setting))


def _rename(listing: Listing, request: Request) -> None:
    """Apply `corpus.rename` to the labels and the raters' answers. Among several corpora, also merge synonyms."""
    rename = request.source.rename

    def renamed(label: str) -> str:
        if request.among_several:
            return usual_label(rename.get(label) or rename.get(usual_label(label), label))
        return rename.get(label, label)

    for column in (listing.target, *listing.raters):
        listing.became |= {label: renamed(label) for label in sorted(set(listing[column])) if label}
        listing.change(column, renamed)
    if merged := [f"{old} as {new}" for old, new in listing.became.items() if old != new and old not in rename]:
        listing.note(f"Labels were merged with those of the other corpora: {', '.join(merged)}.")
    listing.spellings = {label: listing.spellings.get(label, label) for label in map(renamed, listing.spellings)}
    if request.source.raters:
        _check_raters(listing, {*listing.present, *rename.values()})


def _check_raters(listing: Listing, known: set[str]) -> None:
    """Raters who answer in codes would otherwise be scored as always wrong."""
    for rater in listing.raters:
        answers = list(filter(None, listing[rater]))
        odd = sorted(set(answers) - known)
        if len(answers) >= FEWEST_ANSWERS and known.isdisjoint(answers):
            remedy = f"Say what each means, as in `rename: {{{odd[0]}: {min(known, default='angry')}}}`."
            cause = f"none of the answers matches a label ({examples(sorted(known))})"
            listing.problems.append(Problem(cause, f"the rater {rater} ({examples(odd)})", remedy))
        elif odd:
            listing.note(f"Raters' answers that match no label count as wrong: {examples(odd)}.")


def _confirm_ratings(listing: Listing, request: Request, values: _Values) -> None:
    """Say that the target is taken for a number, or ask where a few whole numbers under `label` could be classes."""
    column, numbers = listing.target, values.numbers
    if not values.are_ratings:
        codes = f"`labels: [{', '.join(sorted(numbers, key=numbers.__getitem__))}]`"
        if request.target == "label":
            typed = listing.as_typed(column)
            raise Unsure(
                f"The column {typed!r} holds whole numbers, which may be codes for classes or may be ratings. "
                f"For classes, put {codes} under `corpus:` in the config, or name them with corpus.rename. For "
                f"ratings, put `columns: {{rating: {typed}}}` there, and set `target: rating`."
            )
        listing.note(f"The {column} is predicted as a number. If it holds codes for classes, set {codes}.")
    elif column == "label":
        low, high = min(numbers.values()), max(numbers.values())
        listing.note(f"The label holds numbers from {low:g} to {high:g}, and is predicted as one.")
    if request.labels:
        raise Refusal(
            f"The target {request.target} is a number, so corpus.labels does not apply. To keep only some labels, "
            f"put `where: {{label: [{', '.join(request.labels)}]}}` in its place."
        )


def _as_numbers(listing: Listing) -> None:
    listing.numeric, listing.labels = True, []
    for column in (listing.target, *listing.raters):
        typed = listing[column]
        listing.change(column, plain_number)
        is_word = (listing[column] == "") & ~typed.isin(_Values(typed).blanks)
        remedy = "Write a number, or leave the cell empty."
        listing.fault(is_word, f"the {column} is not a number", remedy, typed.map(repr))


def _renames_to_numbers(request: Request) -> bool:
    """Whether `rename` maps labels to ratings, as opposed to the codes 0 and 1 of two classes."""
    words = request.source.rename
    numbers = set(words.values())
    if not words or request.labels or any(map(plain_number, words)) or not all(map(plain_number, numbers)):
        return False
    return request.target != "label" or len(numbers) > 2 or not all(map(str.isdigit, numbers))


def _no_label(listing: Listing, request: Request) -> Refusal:
    if listing.format == "files":
        folders = Folders(request)
        if folders.choices() or not request.source.join:
            return folders.no_labels()
    others = [column for column in listing.own_columns if column not in SPELLINGS]
    if listing.format == "kaldi" and not others:
        return Refusal(f"{request.folder} needs a file of labels beside wav.scp, such as utt2emo or utt2label.")
    values = {listing.as_typed(column): set(listing[column].str.strip()) - {""} for column in others}
    ratings = [column for column, cells in values.items() if cells and all(map(plain_number, cells))]
    ratings += [column for column in ("arousal", "valence", "dominance") if column in listing]
    spelled = [column for column in values if role_of(column) == "label"]
    possible = [column for column in values if column not in ratings and 1 < len(values[column]) <= MOST_LABELS]
    choices = [
        column_choice("label", column, values[column], request.chosen, likely=mostly(values[column], FEELINGS))
        for column in dict.fromkeys(spelled + possible)
    ]
    if len(spelled) > 1:
        doubt = f"The columns {' and '.join(map(repr, spelled))} could each be the label."
    else:
        doubt = f"No column is named label or emotion, only: {', '.join(listing.typed) or 'none'}."
    if ratings:
        doubt += f" To predict a number, set `target` to {' or '.join(ratings[:MOST_CODES])}."
    return Unsure(doubt, sorted(choices, key=lambda choice: not choice.likely))
