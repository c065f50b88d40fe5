"""The design of a lab study, as its sheet and the settings under `lab` give it."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Self

from vocalsift.base.errors import Refusal
from vocalsift.base.spreadsheets import plain_number
from vocalsift.corpus.labelling import numbers_in
from vocalsift.corpus.problems import examples
from vocalsift.corpus.table import Corpus
from vocalsift.corpus.tables.columns import GROUPS
from vocalsift.corpus.vocabulary import is_missing, normalised
from vocalsift.measurement.rows import MEASURES
from vocalsift.report.grouping import USUAL_COLUMNS
from vocalsift.settings.lab import LabSettings
from vocalsift.settings.section import tidy_label, tidy_name

# A group with one of these names is the one that the others are compared with. Otherwise the first by name is.
CONTROL_GROUPS = ("control", "controls", "ctrl", "placebo", "sham", "waitlist")
MOST_GROUPS = 12
# Columns of numbers that identify or count something, and that `init` therefore does not propose as covariates.
NOT_COVARIATES = {"id", "no", "nr", "number", "row", "index", "channel", "session", "order", "trial", "duration"}
# How long a row's speech lasts is set by the protocol, and is no property of the voice.
LAB_MEASURES = [name for name in MEASURES if name != "duration"]


@dataclass(frozen=True)
class Design:
    primary: Sequence[str] = ()
    # A covariate is taken as a "change" if it varies within participants, and otherwise as a "value".
    covariates: dict[str, str] = field(default_factory=dict)
    group_column: str | None = None
    groups: dict[str, str] = field(default_factory=dict)  # of each participant who has one
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, corpus: Corpus, settings: LabSettings) -> Self:
        primary = list(dict.fromkeys(map(_measure, settings.primary)))
        columns = [_column(corpus, "lab.covariates", name) for name in settings.covariates]
        covariates = {column: _covariate_kind(corpus, column) for column in columns}
        usual = [name for name in corpus.own_columns if tidy_label(name) in GROUPS]
        notes = []
        for column in [_column(corpus, "lab.group", settings.group)] if settings.group else usual:
            try:
                return cls(primary, covariates, column, _groups(corpus, column))
            except Refusal as refusal:
                if settings.group:
                    raise
                notes.append(f"No groups are compared. {refusal}")
        return cls(primary, covariates, notes=notes)

    @property
    def group_order(self) -> list[str]:
        """Each group is compared with those before it."""
        return sorted(set(self.groups.values()), key=lambda name: (name.lower() not in CONTROL_GROUPS, name.lower()))

    @property
    def group_sizes(self) -> list[str]:
        sizes = Counter(self.groups.values())
        return [f"{group} (n = {sizes[group]})" for group in self.group_order]

    def description(self, corpus: Corpus) -> list[str]:
        """Return what `init` and `check` say of the study."""
        reference = corpus.spellings[corpus.neutral] if corpus.neutral else "none (corpus.neutral names one)"
        groups = ", ".join(self.group_sizes)
        kinds = [f"{name} (its {kind})" for name, kind in self.covariates.items()]
        return [
            f"This is a lab study, with the phases {', '.join(corpus.spellings.values())}. Reference: {reference}.",
            f"Groups: {groups}, from the column {self.group_column}." if groups else "Groups: none (lab.group).",
            f"Covariates: {', '.join(kinds) or 'none (lab.covariates)'}.",
            f"Primary measures: {', '.join(self.primary)}. Change lab.primary before you look at the results.",
            *self.notes,
        ]


def proposed(corpus: Corpus) -> tuple[dict[str, str | list[str]], list[str]]:
    """Return the settings under `lab` that the sheet suggests, and why some column of numbers is not among them."""
    group = Design.of(corpus, LabSettings()).group_column
    if not group:
        with suppress(Refusal):  # a condition that is the same in all of a person's rows is a group
            group = Design.of(corpus, LabSettings(group="condition")).group_column
    covariates, notes = [], []
    for name in corpus.own_columns:
        words = set(tidy_label(name).replace("_", " ").split())
        cells = {cell for cell in corpus.table[name] if not is_missing(cell)}
        is_quantity = sum(bool(plain_number(cell)) for cell in cells) > max(len(cells) / 2, 2)
        if is_quantity and name != group and words.isdisjoint([*NOT_COVARIATES, *GROUPS, *USUAL_COLUMNS]):
            try:
                _covariate_kind(corpus, name)
                covariates.append(name)
            except Refusal as refusal:
                notes.append(f"{name} cannot be listed yet under {refusal}")
    return {key: value for key, value in {"group": group, "covariates": covariates}.items() if value}, notes


def _measure(name: str) -> str:
    if name not in LAB_MEASURES:
        nearest = get_close_matches(name, LAB_MEASURES, 1)
        way_out = f"Did you mean {nearest[0]}?" if nearest else f"Choose from {', '.join(LAB_MEASURES)}."
        raise Refusal(f"lab.primary: {name} is not a measure of a lab study. {way_out}")
    return name


def _column(corpus: Corpus, setting: str, name: str) -> str:
    columns = {tidy_label(column): column for column in corpus.own_columns}
    if tidy_label(name) not in columns:
        way_out = f"Choose from {', '.join(columns.values())}, or add" if columns else "Add"
        raise Refusal(f"{setting}: the sheet has no column {name!r}. {way_out} one to the sheet or with corpus.join.")
    return columns[tidy_label(name)]


def _covariate_kind(corpus: Corpus, column: str) -> str:
    try:
        by_speaker = numbers_in(corpus.table[column]).groupby(corpus.table["speaker"])
    except Refusal as refusal:
        raise Refusal(f"lab.covariates: {refusal}") from None
    return "change" if by_speaker.nunique().max() > 1 else "value"


def _groups(corpus: Corpus, column: str) -> dict[str, str]:
    """A participant's group may stand in only some of their rows. "Stress" and "stress" are one, as are 2 and 2.0."""
    table = corpus.table[(corpus.table["speaker"] != "") & ~corpus.table[column].map(is_missing)]
    names = table[column].map(tidy_name)
    by_speaker = names.groupby(names.map(normalised)).transform("first").groupby(table["speaker"])
    if mixed := [str(speaker) for speaker, count in by_speaker.nunique().items() if count > 1]:
        raise Refusal(
            f"The column {column} puts these participants in more than one group: {examples(mixed)}. "
            "Correct the sheet. If each person has several conditions, make those part of the phases' names."
        )
    groups = by_speaker.first().to_dict()
    if not 2 <= (count := len(set(groups.values()))) <= MOST_GROUPS:
        raise Refusal(f"A comparison needs 2 to {MOST_GROUPS} groups, and the column {column} has {count}.")
    return groups
