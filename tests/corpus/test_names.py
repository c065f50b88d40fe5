from collections import Counter
from pathlib import Path, PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocalsift import Refusal
from vocalsift.corpus.discovery import NAMINGS, list_corpus
from vocalsift.settings.corpus import CorpusOptions


def listed(names, **options):
    for name in names:
        Path("c", name).parent.mkdir(parents=True, exist_ok=True)
        Path("c", name).touch()
    return list_corpus("c", CorpusOptions(**options))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("wav/03a01Fa.wav", ("emodb", "happy", "03", "a01")),
        ("16b10Ed.WAV", ("emodb", "disgusted", "16", "b10")),
        ("Actor_11/03-01-07-02-02-02-11.wav", ("ravdess", "disgusted", "11", "02")),
        ("AudioWAV/1052_WSI_ANG_XX.wav", ("crema-d", "angry", "1052", "WSI")),
        ("OAF_Fear/OAF_should_fear.wav", ("tess", "fearful", "OAF", "should")),
        ("OA_bite_ps.wav", ("tess", "surprised", "OAF", "bite")),
        ("ALL/JE_su07.wav", ("savee", "surprised", "JE", "")),
        ("AudioData/KL/sa15.wav", ("savee", "sad", "KL", "")),
        ("speech/simulated/boston1/angry/freeze1.sph", ("susas", "angry", "boston1", "freeze")),
        ("LOMBARD/G2/EIGHTY2.SPH", ("susas", "lombard", "general2", "eighty")),
        ("speech/actual/roller/f1/freefall/eight15.sph", ("susas", "roller", "f1", "eight")),
    ],
)
def test_auto_recognises_each_convention(name, expected):
    found = listed([name])
    [recording] = found.recordings
    assert (found.format, recording.label, recording.speaker, recording.text) == expected


def test_the_real_names_of_susas(corpora):
    names = (corpora / "susas-actual-paths.txt").read_text().split()
    found = listed(names, labels=["neutral", "medst", "hist", "roller"])
    assert len(found.skipped) == sum("_oov_all" in name for name in names)
    assert len(found.recordings) + len(found.skipped) == 4009
    assert len({recording.speaker for recording in found.recordings}) == 7
    six = {"freeze", "help", "mark", "nav", "oh", "zero"}
    assert Counter(r.label for r in list_corpus("c", CorpusOptions()).recordings if r.text in six)["roller"] == 93


def test_the_domains_of_susas_are_kept_apart():
    names = [f"simulated/b1/{style}/oh1.sph" for style in ("neutral", "angry", "train", "soft")]
    names += [f"actual/roller/m1/{condition}/oh1.sph" for condition in ("neutral", "scream")]
    found = listed(names)
    assert found.labels == ["neutral", "angry"]
    assert Counter(recording.domain for recording in found.recordings) == {"main": 2, "actual": 2}
    assert {r.speaker for r in listed(names, labels=["neutral", "roller"]).recordings} == {"m1"}
    assert "no label 'roller'" in listed(names, labels=["angry", "roller"]).problems[0]


def test_debris_is_ignored_and_unfitting_audio_is_reported():
    debris = [".DS_Store", "._03a01Fa.wav", "__MACOSX/03a01Wa.wav", "README.txt"]
    found = listed(["03a01Fa.wav", "03a01Na.wav", "03a01Na.mp3", "interview.wav", *debris])
    assert [recording.file for recording in found.recordings] == ["03a01Fa.wav", "03a01Na.wav"]
    assert [file for file, _ in found.skipped] == ["03a01Na.mp3", "interview.wav"]


def test_a_convention_beats_folders_unless_they_disagree():
    assert listed(["Anger/03a01Wa.wav", "happy/08a01Fa.wav"]).format == "emodb"
    with pytest.raises(Refusal, match=r"sad/03a02Wa\.wav: its name says angry"):
        listed(["sad/03a02Wa.wav"])
    assert listed([], format="folders").labels == ["anger", "happy", "sad"]


def test_two_conventions_are_refused():
    with pytest.raises(Refusal, match=r"(?s)emodb.*crema-d"):
        listed(["03a01Wa.wav", "1052_WSI_ANG_XX.wav"])


@pytest.mark.parametrize("layout", ["{label}/{n}.wav", "wrapper/{label}/deeper/{n}.wav", "speaker{n}/{label}/x.wav"])
def test_folders_give_labels(layout):
    found = listed(layout.format(label=label, n=n) for n, label in enumerate(["Angry", "angry ", "sad"]))
    assert (found.format, Counter(r.label for r in found.recordings)) == ("folders", {"angry": 2, "sad": 1})


def test_a_pattern_reads_other_names_and_labels_merge():
    names = ["x/ann-Joy-7.wav", "x/bob-glee-7.wav", "x/bob-rage-8.wav", "x/bob-calm-8.wav"]
    pattern, rename = r"(?P<speaker>\w+)-(?P<label>\w+)-(?P<text>\d+)", {"Joy": "happy", "glee": "happy"}
    found = listed(names, pattern=pattern, rename=rename, labels=["rage", "happy"])
    assert found.labels == ["rage", "happy"]
    assert [(r.label, r.speaker, r.text) for r in found.recordings] == [
        ("happy", "ann", "7"),
        ("happy", "bob", "7"),
        ("rage", "bob", "8"),
    ]


@pytest.mark.parametrize(
    ("names", "cause"), [([], "does not exist"), (["notes.txt"], "no audio"), (["x.wav"], r"corpus\.pattern")]
)
def test_what_is_no_corpus_is_refused(names, cause):
    with pytest.raises(Refusal, match=cause):
        listed(names)


FRAGMENTS = [
    "03",
    "a01",
    "F",
    "a",
    "-",
    "01-",
    "08-",
    "_",
    "OAF",
    "JE",
    "su",
    "/",
    "m1/",
    "b1/",
    "neutral",
    "roller/",
    "ANG",
    ".sph",
    "٣",
    "İ",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=12).map("".join))
def test_any_name_gives_a_label_and_a_speaker_or_nothing(name):
    for parse in NAMINGS.values():
        parsed = parse(PurePath(name))
        assert parsed is None or parsed.unused or (parsed.label and parsed.speaker)
