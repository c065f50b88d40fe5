"""Make sure that one name is one person, and one text one text. Otherwise they stand on both sides of a split."""

import re
import string
import unicodedata

from vocalsift.base.errors import counted
from vocalsift.corpus.drafts import Draft
from vocalsift.corpus.problems import Problem
from vocalsift.corpus.vocabulary import UNKNOWN_SPEAKERS
from vocalsift.settings.section import tidy_name

_WITHOUT_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation + "‘’‚“”„«»‐‑–—…¿¡。，、！？", " "))


def composed(text: str) -> str:
    """macOS and a spreadsheet may write one accented letter in two ways."""
    return unicodedata.normalize("NFC", text)


def identity(name: str) -> str:
    """Return what `Ann` and `ann` share, or `03`, `3` and `3.0`."""
    return re.sub(r"(?<![\d.,])0+(?=\d)|(?<=\d)[.,]0+$", "", tidy_name(name).casefold())


def drop_unknown_speakers(draft: Draft) -> None:
    if "speaker" not in draft.columns:
        return
    draft.change("speaker", tidy_name)
    names = set(draft.values("speaker")) - {""}
    unknown = {name for name in names if name.lower() in UNKNOWN_SPEAKERS}
    if names == unknown:
        draft.change("speaker", lambda _: "")
        draft.notes.append("No speaker is known, so none can be held out.")
        return
    if strangers := [index for index, name in enumerate(draft.values("speaker")) if name in unknown]:
        draft.skip(dict.fromkeys(strangers, "its speaker is unknown"))
        draft.notes.append(
            f"{counted(len(strangers), 'recording')} of unknown speakers went unused, since they could be anyone's. "
            "`columns: {speaker: null}` keeps them, and does without speakers."
        )


def check_speakers(draft: Draft) -> None:
    if not (names := set(draft.values("speaker")) - {""}):
        return
    remedy = "Fill it in, or write Unknown to leave the recording out."
    for entry in draft.entries:
        if not entry.cells["speaker"] and not entry.problem:
            entry.problem = Problem("the speaker is empty, though others have one", entry.place, remedy)
    spellings: dict[str, list[str]] = {}
    for name in sorted(names):
        spellings.setdefault(identity(name), []).append(name)
    for alike in spellings.values():
        if len(alike) > 1:
            way = "case" if len({name.casefold() for name in alike}) == 1 else "how a number is written"
            place = " and ".join(map(repr, alike))
            draft.problems.append(Problem(f"speakers differ only in {way}", place, "Spell one person one way."))


def settle_texts(draft: Draft) -> None:
    if "text" not in draft.columns:
        return
    draft.change("text", tidy_name)
    texts = draft.values("text")
    if 0 < (textless := texts.count("")) < len(texts):
        draft.notes.append(f"Texts are not used, as {counted(textless, 'recording')} lack one.")
        draft.change("text", lambda _: "")
        return
    wordings = {text: _wording(text) for text in sorted(set(texts), reverse=True)}
    first_spelling = {wording: text for text, wording in wordings.items()}
    draft.change("text", lambda text: first_spelling[wordings[text]])


def _wording(text: str) -> str:
    """Return a text without its case and punctuation."""
    return identity(text.translate(_WITHOUT_PUNCTUATION)) or text
