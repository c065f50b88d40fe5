"""The words that corpora use for emotions, splits and sexes, and the one name that each gets here."""

import re
import unicodedata
from collections.abc import Container, Iterable

from vocalsift.settings.section import tidy_name


def by_spelling(spellings: dict[str, str]) -> dict[str, str]:
    """Return each name under itself, and under each of its other spellings."""
    return {spelling: name for name, others in spellings.items() for spelling in [name, *others.split()]}


SYNONYMS = by_spelling(
    {
        "angry": "anger ang",
        "bored": "boredom",
        "calm": "calmness",
        "contempt": "contemptuous",
        "disgusted": "disgust dis",
        "excited": "excitement exc",
        "fearful": "fear fea afraid scared",
        "frustrated": "frustration fru",
        "happy": "happiness hap joy joyful",
        "neutral": "neu neutrality",
        "sad": "sadness",
        "surprised": "surprise sur ps pleasant_surprise pleasant_surprised",
    }
)
# These are recognised as emotions or speaking styles, though some are too far apart to be merged.
EMOTIONS = SYNONYMS | by_spelling({"fearful": "anxiety anxious", "loud": "", "lombard": ""})
# The rest of these could also name the stages of an experiment.
FEELINGS = frozenset(
    {
        *EMOTIONS,
        *("stress", "stressed", "unstressed", "nostress", "no stress", "no_stress", "no-stress", "not stressed"),
        *("non-stress", "non_stress", "relaxed", "positive", "negative", "amused", "sleepy", "tired"),
    }
)
SPLITS = by_spelling(
    {
        "train": "training trn",
        "dev": "devel develop development val valid validation",
        "test": "testing tst eval evaluation",
    }
)
SEXES = by_spelling({"female": "f females woman women", "male": "m males man men"})
# As in #N/A, #NULL!, #WERT! and #¿NOMBRE?: spreadsheets translate them.
_SPREADSHEET_ERROR = re.compile(r"#(\S+[!?]|[^\W\d]/[^\W\d]|nv)|err:\d{3}", re.IGNORECASE)
# What programs and people write for a value that they lack, in lower case.
_MISSING = {"", "na", "n/a", "<na>", "nan", "nat", "null", "none", "missing", "-", ".", "?", "--undefined--"}
# Where no label is neutral, the first of these is the one that the others are compared with.
REFERENCES = ("baseline", "rest", "control")
_SIDES = by_spelling({"1": "l left a", "2": "r right b"})


def usual_label(label: str) -> str:
    """Return `happy` for `joy`, and any label without a synonym as it is."""
    return SYNONYMS.get(label, label)


def normalised(name: str) -> str:
    """Return what `Ann` and `ann` share, or `03`, `3` and `3.0`."""
    return re.sub(r"(?<![\d.,])0+(?=\d)|(?<=\d)[.,]0+$", "", tidy_name(name).casefold())


def is_spreadsheet_error(text: str) -> bool:
    return bool(_SPREADSHEET_ERROR.fullmatch(text.strip()))


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING or is_spreadsheet_error(text)


def channel_of(text: str) -> str | None:
    """Return the number in `2`, `2.0`, `right` or `B`."""
    text = text.strip().lower().removesuffix(".0")
    return str(int(text)) if re.fullmatch("[0-9]{1,3}", text) else _SIDES.get(text)


def split_of(text: str) -> str | None:
    """Return train, dev or test for a name such as `Validation`, `Test1` or `train_set`."""
    word = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).lower())
    return SPLITS.get(re.sub(r"(set|split)?\d*$", "", word))


def split_within(name: str) -> str | None:
    """Return the one split that a name such as `emodb_train.csv` mentions."""
    splits = {split_of(word) for word in re.split(r"[\W_]", name)} - {None}
    return splits.pop() if len(splits) == 1 else None


def mostly(names: Iterable[str], known: Container[str]) -> bool:
    """Whether at least half of `names` are `known`, in any case."""
    tidy = {name.strip().lower() for name in names} - {""}
    return bool(tidy) and 2 * sum(name in known for name in tidy) >= len(tidy)
