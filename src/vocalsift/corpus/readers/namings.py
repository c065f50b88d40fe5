"""The published corpora whose file names hold all their metadata. A new one needs only an entry in `NAMINGS`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from vocalsift.corpus.readers import susas
from vocalsift.corpus.recordings import bare
from vocalsift.corpus.vocabulary import SEXES, SYNONYMS

Cells = dict[str, str]


@dataclass(frozen=True)
class Naming:
    """`pattern` matches the end of a path, in lower case and without its suffix.

    Its groups become columns, except those with a leading underscore, which only `derive` sees.
    """

    pattern: str
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # for each column, what its codes mean
    capitals: tuple[str, ...] = ()  # the columns that are written in capitals
    derive: Callable[[Cells], Cells] | None = None  # more columns, or the reason why the file is `unused`
    tables: tuple[str, ...] = ()  # joined if they are in the corpus's folder

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        return re.compile(f"/(?:{self.pattern})$", re.ASCII)

    def parse(self, path: str) -> Cells | None:
        if not (match := self._expression.search(bare(path).lower())):
            return None
        cells = match.groupdict("")
        for column, meanings in self.codes.items():
            cells[column] = meanings.get(cells[column], cells[column])
        for column in self.capitals:
            cells[column] = cells[column].upper()
        if self.derive:
            cells |= self.derive(cells)
        return {column: value for column, value in cells.items() if value and not column.startswith("_")}


@dataclass(frozen=True)
class Susas(Naming):
    """Its folders may stand in any order, which no one pattern can say."""

    def parse(self, path: str) -> Cells | None:
        return susas.parse(path)


def codes(text: str) -> dict[str, str]:
    """Return the meanings in a text such as `a:angry n:neutral`."""
    return {code: meaning for code, _, meaning in (pair.partition(":") for pair in text.split())}


def _odd_are_male(cells: Cells) -> Cells:
    return {"gender": "male" if int(cells["speaker"]) % 2 else "female"}


def _emodb(cells: Cells) -> Cells:
    sexes = codes("03:male 08:female 09:female 10:male 11:male 12:male 13:female 14:female 15:male 16:female")
    unused = "a laryngogram, not speech" if cells["_laryngo"] else ""
    return {"gender": sexes.get(cells["speaker"], ""), "unused": unused}


def _ravdess(cells: Cells) -> Cells:
    if cells["_channel"] == "02":
        return {"unused": "song, not speech"}
    if cells["_modality"] == "02":
        return {"unused": "a video without sound"}
    return _odd_are_male(cells)


def _esd(cells: Cells) -> Cells:
    """Each speaker says the same 350 sentences in every emotion, and the files are numbered on through them."""
    language = "mandarin" if int(cells["speaker"]) <= 10 else "english"
    text = f"{language}-{(int(cells['text']) - 1) % 350 + 1:03}"
    return {"language": language, "text": text, "split": cells["split"].replace("evaluation", "dev")}


_FRENCH = codes("c:angry d:disgusted j:happy n:neutral p:fearful s:surprised t:sad")

NAMINGS: dict[str, Naming] = {
    "susas": Susas(""),
    "emodb": Naming(  # 03a01Fa
        r"(?P<_laryngo>laryngo/)?(?<!/sess./)(?P<speaker>\d\d)(?P<text>[ab]\d\d)(?P<label>[wleaftn])[a-z]",
        {"label": codes("w:angry l:bored e:disgusted a:fearful f:happy t:sad n:neutral")},
        derive=_emodb,
    ),
    "ravdess": Naming(  # 03-01-07-02-02-02-11; no neutral take is strong
        r"(?P<_modality>0[123])-(?P<_channel>0[12])-(?!01-02)(?P<label>0[1-8])-(?P<intensity>0[12])-"
        r"(?P<text>0[12])-0[12]-(?P<speaker>0[1-9]|1\d|2[0-4])",
        {
            "label": codes("01:neutral 02:calm 03:happy 04:sad 05:angry 06:fearful 07:disgusted 08:surprised"),
            "intensity": codes("01:normal 02:strong"),
        },
        derive=_ravdess,
    ),
    "banglaser": Naming(  # 03-01-04-02-03-01-15: the form of RAVDESS, with other codes and counts
        r"0[13]-01-(?!05-02)(?P<label>0[1-5])-(?P<intensity>0[12])-"
        r"(?P<text>0[1-3])-0[1-3]-(?P<speaker>0[1-9]|[12]\d|3[0-4])",
        {
            "label": codes("01:happy 02:sad 03:angry 04:surprised 05:neutral"),
            "intensity": codes("01:normal 02:strong"),
        },
        derive=_odd_are_male,
    ),
    "sne-speech": Naming(  # ShoutedSpeech/Spk12/Spk12_s2_2; the first channel is an electroglottograph
        r"(?P<label>normal|shouted)speech/(?P<speaker>spk\d+)/spk\d+_s(?P<text>\d+)(?:_\d+)?",
        {"label": codes("normal:neutral shouted:loud")},
        derive=lambda cells: {"speaker": cells["speaker"].title(), "channel": "2"},
    ),
    "crema-d": Naming(  # 1052_WSI_ANG_XX
        r"(?P<speaker>\d{4})_(?P<text>[a-z]{3})_(?P<label>ang|dis|fea|hap|neu|sad)_(?P<intensity>[a-z]{1,2})",
        {"label": SYNONYMS, "intensity": codes("lo:low md:medium hi:high xx:unspecified x:unspecified")},
        capitals=("text",),
        tables=("VideoDemographics.csv",),
    ),
    "tess": Naming(  # OAF_should_fear; some copies drop the F of one OAF
        r"(?P<speaker>[oy]a)f?_(?P<text>[a-z]+)_(?P<label>angry|disgust|fear|happy|neutral|ps|sad)",
        {"label": SYNONYMS, "speaker": codes("oa:OAF ya:YAF")},
        derive=lambda _: {"gender": "female"},
    ),
    "savee": Naming(  # JE_su07 or JE/su07; the number counts within an emotion, so it names no text
        r"(?P<speaker>dc|je|jk|kl)[_/](?P<label>a|d|f|h|n|sa|su)\d\d",
        {"label": codes("a:angry d:disgusted f:fearful h:happy n:neutral sa:sad su:surprised")},
        capitals=("speaker",),
        derive=lambda _: {"gender": "male"},
    ),
    "esd": Naming(  # Angry/0001_000351, or Angry/train/0001_000351
        r"(?P<label>angry|happy|neutral|sad|surprise)/(?:(?P<split>train|evaluation|test)/)?"
        r"(?P<speaker>00\d\d)_(?P<text>\d{6})",
        {"label": SYNONYMS},
        derive=_esd,
    ),
    "shemo": Naming(  # F24H01
        r"(?P<speaker>(?P<gender>[fm])\d\d)(?P<label>[afhnsw])\d{2,3}",
        {"label": codes("a:angry f:fearful h:happy n:neutral s:sad w:surprised"), "gender": SEXES},
        capitals=("speaker",),
    ),
    "emovo": Naming(  # sor-f2-l1
        r"(?P<label>dis|gio|neu|pau|rab|sor|tri)-(?P<speaker>(?P<gender>[fm])\d)-(?P<text>[bdln]\d)",
        {
            "label": codes("dis:disgusted gio:happy neu:neutral pau:fearful rab:angry sor:surprised tri:sad"),
            "gender": SEXES,
        },
    ),
    "oreau": Naming(  # f/sessj/11a01Ja; each emotion has sentences of its own, under the same numbers
        r"(?:(?P<gender>[fm])/sess[a-z]/)?(?P<speaker>\d\d)(?P<text>[a-z]\d\d)(?P<label>[cdjnpst])[a-z]",
        {"label": _FRENCH, "gender": SEXES},
        derive=lambda cells: {"text": f"{cells['label']}-{cells['text']}"},
    ),
    "cafe": Naming(  # 01-C-1-3
        r"(?P<speaker>\d\d)-(?P<label>[cdjnpst])-(?:(?P<intensity>[12])-)?(?P<text>[1-6])",
        {"label": _FRENCH, "intensity": codes("1:low 2:high")},
        derive=_odd_are_male,
    ),
    "jl": Naming(  # female1_angry_11b_1: sentence, session and repetition
        r"(?P<speaker>(?P<gender>female|male)\d)_(?P<label>[a-z]+)_(?P<text>\d+)(?P<session>[ab])_\d",
    ),
    "subesco": Naming(  # F_01_OISHI_S_10_HAPPY_3
        r"(?P<speaker>(?P<gender>[fm])_\d\d)_[a-z]+_s_(?P<text>\d+)_(?P<label>[a-z]+)_\d\W?",
        {"label": SYNONYMS, "gender": SEXES},
        capitals=("speaker",),
    ),
    "enterface": Naming(  # subject 11/anger/sentence 4/s12_an_4: the folders are right where the names are not
        r"subject (?P<speaker>\d+)/(?P<label>[a-z]+)/(?:sentence (?P<_sentence>\d)/)?s_?\d+_[a-z]{2}\w*",
        {"label": SYNONYMS},
        # Each emotion has sentences of its own, so their numbers name no text.
        derive=lambda cells: {"unused": "" if cells["_sentence"] else "not cut into sentences"},
    ),
}
