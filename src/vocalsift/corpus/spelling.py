"""Give each speaker and each text one spelling. With two, they could be on both sides of a split."""

import string
from collections import defaultdict

from vocalsift.base.errors import counted
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.problems import Problem
from vocalsift.corpus.recordings import composed
from vocalsift.corpus.tables.columns import SPELLINGS, Roles
from vocalsift.corpus.vocabulary import SEXES, is_spreadsheet_error, normalised, split_of
from vocalsift.settings.section import tidy_name

UNKNOWN_SPEAKERS = ("unknown", "unk", "?")
_WITHOUT_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation + "‘’‚“”„«»‐‑–—…¿¡。，、！？", " "))


def settle_cells(listing: Listing) -> None:
    """Write each letter, fold, split and gender in one way."""
    for column in listing.own_columns:
        listing.change(column, composed)
    for column in ("text", "fold", "split", "gender"):
        listing.change(column, lambda value: "" if is_spreadsheet_error(value) else value)
    tests = sorted({value.strip() for value in set(listing["split"]) if split_of(value) == "test"})
    if len(tests) > 1:
        listing.note(f"The test set is {' and '.join(tests)} together. corpus.where can choose among them.")
    listing.change("fold", normalised)
    listing.change("split", lambda value: split_of(value) or value.strip())
    listing.change("gender", lambda value: SEXES.get(value.strip().lower(), value.strip()))


def drop_unknown_speakers(listing: Listing, chosen: Roles) -> None:
    if "speaker" not in listing:
        if "speaker" not in chosen:
            _offer_speakers(listing)
        return
    listing.change("speaker", tidy_name)
    names = listing["speaker"]
    is_unknown = names.str.lower().isin(UNKNOWN_SPEAKERS) | names.map(is_spreadsheet_error)
    if (is_unknown | (names == "")).all():
        listing["speaker"] = ""
        listing.note("No speaker is known, so none can be held out.")
    elif is_unknown.any():
        listing.skip(is_unknown, "its speaker is unknown")
        listing.note(
            f"{counted(is_unknown.sum(), 'recording')} of unknown speakers went unused, since they could be anyone's. "
            "`columns: {speaker: null}` keeps them, but ignores all speakers."
        )


def _offer_speakers(listing: Listing) -> None:
    """Name the columns whose values repeat as speakers' do, whatever they are called."""
    others = [column for column in listing.own_columns if column not in (*SPELLINGS, listing.target, *listing.raters)]
    sizes = listing.table[others].nunique().sort_values(ascending=False, kind="stable")
    if candidates := list(map(listing.as_typed, sizes.index[sizes.between(2, len(listing.table) / 2)])):
        listing.note(
            f"No column is named speaker, so none can be held out. If {' or '.join(candidates[:5])} holds the "
            f"speakers, name it as in `columns: {{speaker: {candidates[0]}}}`."
        )


def check_speakers(listing: Listing) -> None:
    listing["speaker"] = speakers = listing["speaker"]  # every listing has the column from here on
    if any(speakers):
        remedy = "Fill it in, or write Unknown to leave the recording out."
        listing.fault(speakers == "", "the speaker is empty, though others have one", remedy)
    spellings = defaultdict(list)
    for name in sorted(set(speakers) - {""}):
        spellings[normalised(name)].append(name)
    for alike in spellings.values():
        if len(alike) > 1:
            way = "case" if len(set(map(str.casefold, alike))) == 1 else "how a number is written"
            place = " and ".join(map(repr, alike))
            listing.problems.append(Problem(f"speakers differ only in {way}", place, "Spell one person one way."))


def settle_texts(listing: Listing) -> None:
    listing.change("text", tidy_name)
    listing["text"] = texts = listing["text"].tolist()  # every listing has the column from here on
    if any(texts) and not all(texts):
        listing["text"] = ""
        listing.note(f"Texts are not used, as {counted(texts.count(''), 'recording')} lack one.")
    else:
        first_spelling = {wording(text): text for text in sorted(set(texts), reverse=True)}
        listing.change("text", lambda text: first_spelling[wording(text)])


def wording(text: str) -> str:
    """Return a text without its case and punctuation."""
    return normalised(text.translate(_WITHOUT_PUNCTUATION)) or text
