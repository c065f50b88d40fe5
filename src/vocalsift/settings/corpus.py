"""The settings that say where the recordings are and how to read them."""

from vocalsift.base.section import Section, about
from vocalsift.settings.section import Label


class Source(Section):
    """How to read one corpus."""

    path: str | None = about(None, "A folder or a table; null is the built-in synthetic corpus", min_length=1)
    format: str = about("auto", "Or table, folders, audformat, kaldi, or a known corpus such as emodb")
    pattern: str | None = about(None, "A regular expression for file names, whose named groups become columns")
    audio: str | None = about(None, "The folder that a table's files are relative to")
    table: str | None = about(None, "Which table, sheet or tier, where there are several")
    columns: dict[str, str | None] = about(
        {}, "Which column is which, as in {file: FileName, label: EmoClass, start: null}"
    )
    join: list[str] = about([], "More tables, matched on speaker or file")
    where: dict[str, str | list[str]] = about({}, "Keep these rows, as in {language: DK, gender: [F, M]}")
    exclude: list[str] = about([], "File names or globs to leave out")
    raters: list[str] = about([], "Columns that hold individual listeners' answers")
    rename: dict[Label, Label] = about({}, "Rename or merge labels, as in {anger: angry}, or make them numbers")
    channel: int | None = about(None, "Which channel holds the speaker, counted from 1", ge=1)
    turns: str | list[str] | None = about(None, "Files of turns, or their folder: a row keeps only its speaker's")
    exclude_turns: list[str] = about([], "With turns: cut out these speakers' turns instead, as in [interviewer]")
    distinct_speakers: bool = about(False, "True if the same name in another corpus is another person")


class CorpusOptions(Source):
    """With `corpora`, these hold for all of them."""

    name: str | None = about(None, "What the report calls the corpus; null is its folder's name", min_length=1)
    labels: list[Label] | None = about(None, "Keep only these, after renaming, in this order", min_length=2)
    neutral: Label | None = about("neutral", "The reference label, which the others are compared with")
    rate: int | None = about(None, "8000 or 16000; null is 16000 unless some file has less")
    other_voices: str | list[str] = about(
        "auto", "Remove interviewers from voice measures: auto, keep, or a list of their recordings", min_length=1
    )
    find_copies: bool = about(True, "Search for duplicate recordings")
    allow_confounds: bool = about(False, "Run even if codec, rate or channels give the label away")
