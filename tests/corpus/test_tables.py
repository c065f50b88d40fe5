import datetime
import tempfile
from pathlib import Path

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocalsift import Refusal
from vocalsift.corpus.discovery import list_corpus
from vocalsift.settings.corpus import CorpusOptions

CLEAN = "file,label,speaker,start,end\nsub/a b.wav,angry,007,0.5,1.25\nsub/ü.wav,sad,NA,,\n"
EXPECTED = [("sub/a b.wav", "angry", "007", 0.5, 1.25), ("sub/ü.wav", "sad", "NA", None, None)]


def read(files, path=""):
    Path("c").mkdir(exist_ok=True)
    for name, text in files.items():
        Path("c", name).write_bytes(text.encode() if isinstance(text, str) else text)
    return list_corpus(Path("c", path), CorpusOptions())


def rows(found):
    assert not found.problems
    assert all(Path(r.path) == Path("c", r.file).resolve() for r in found.recordings)
    return [(r.file, r.label, r.speaker, r.start, r.end) for r in found.recordings]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "\ufeff"
        + CLEAN.replace(",", ";")
        .replace("0.5", "0,5")
        .replace("1.25", "1,25")
        .replace("\n", "\r\n")
        .replace("/", "\\"),
        "My corpus,,,,\n\n" + CLEAN.replace("\nsub/ü", "\n,,,,\nsub/ü") + "\n\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("file,label,speaker,start", "File, Label ,Speaker ID,Start (s)"),
        CLEAN.replace("label", "emotion").replace("angry", "Angry "),
        CLEAN.replace("0.5,1.25", "0 days 00:00:00.500000,00:01.25"),
    ],
)
@pytest.mark.parametrize("path", ["t.csv", ""])
def test_a_table_as_people_save_it_reads_as_the_clean_one(text, path):
    assert rows(read({"t.csv": text}, path)) == EXPECTED


def test_all_faulty_rows_are_listed_with_their_numbers():
    text = "Title\nfile,label,speaker,start,end\na.wav,,x,,\n\nb.wav,sad,x,2,1\nc.wav,sad,x,soon,\n"
    text += "d.wav,sad,x,0,5,1,5\ne.wav,sad,,,\nf.wav,sad,x,,\n"
    problems = "\n".join(read({"t.csv": text}, "t.csv").problems)
    for part in (
        "row 3: a.wav: the label is empty",
        "row 5: b.wav: end (1)",
        "row 6: c.wav: start is 'soon'",
        "row 7: it has more",
        "row 8: e.wav: the speaker",
    ):
        assert part in problems


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("a,b\n1,2\n", "header"),
        ("file,emotion,class\n", "'emotion' and 'class'"),
    ],
)
def test_an_unreadable_or_ambiguous_table_is_refused(text, cause):
    with pytest.raises(Refusal, match=cause):
        read({"t.csv": text}, "t.csv")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("a.wav,sad,S1,,\nb.wav,sad,s1,,", "only in case"),
        ('a.wav,"sad,x,,\nb.wav,sad,x,,', "left open"),
        ('a.wav,sad,x,"1,250",', "thousands"),
    ],
)
def test_ambiguous_cells_are_named(body, cause):
    assert cause in read({"t.csv": f"file,label,speaker,start,end\n{body}\n"}, "t.csv").problems[0]


KALDI = {
    "wav.scp": "r1 sub/a b.wav\r\nr2\tsub/ü.wav\n",
    "segments": "u1 r1 0.5 1.25\nu2 r2 0 -1\n",
    "utt2spk": "u1 007\nu2 NA\n",
    "utt2emo": "u1 angry\nu2 sad\n",
}


def test_kaldi():
    assert rows(read(KALDI)) == [EXPECTED[0], ("sub/ü.wav", "sad", "NA", 0, None)]


def test_a_kaldi_command_is_refused_and_never_run():
    found = read(KALDI | {"wav.scp": "r1 touch ran |\nr2 b.wav\n"})
    assert "line 1: this is a shell command" in found.problems[0]
    assert not list(Path().rglob("ran"))


@pytest.mark.parametrize("storage", ["csv", "parquet"])
def test_audformat_joins_segments_to_their_files_speakers(storage):
    header = "tables:\n  files: {type: filewise, columns: {speaker: {scheme_id: speaker}}}\n"
    header += "  gold: {type: segmented, columns: {vote: {scheme_id: emotion}}}\n"
    gold = "file,start,end,vote\nsub/a b.wav,0 days 00:00:00.500000,0 days 00:00:01.250000,angry\nsub/ü.wav,,NaT,sad\n"
    found = read(
        {"db.yaml": header, "db.files.csv": "file,speaker\nsub/a b.wav,007\nsub/ü.wav,NA\n", "db.gold.csv": gold}
    )
    if storage == "parquet":
        times = {name: [datetime.timedelta(seconds=value), None] for name, value in {"start": 0.5, "end": 1.25}.items()}
        pyarrow.parquet.write_table(
            pyarrow.table({"file": ["sub/a b.wav", "sub/ü.wav"], **times, "vote": ["angry", "sad"]}),
            "c/db.gold.parquet",
        )
        found = read({"db.gold.csv": ""})
    assert (found.format, rows(found)) == ("audformat", EXPECTED)


PIECES = [
    "file",
    "label",
    "start",
    "end",
    "a.wav",
    "u1 ",
    "r1 ",
    ",",
    ";",
    "\n",
    "\r",
    '"',
    "1,5",
    "-1",
    "9e99",
    " ",
    "\0",
    "tables:",
    "{",
    "|",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=25).map("".join)


@pytest.mark.parametrize("name", ["t.csv", "wav.scp", "segments", "utt2emo", "db.yaml", "db.t.csv"])
@given(st.sampled_from(["", "file,label,start,end\n"]), TEXTS)
def test_any_text_gives_a_listing_or_a_refusal(name, header, text):
    base = (
        KALDI if name in KALDI else {"db.yaml": "tables: {t: {columns: {label: {}}}}"} if name.startswith("db") else {}
    )
    with tempfile.TemporaryDirectory() as folder:
        for file, content in (base | {name: header + text}).items():
            Path(folder, file).write_text(content, encoding="utf-8", newline="")
        try:
            found = list_corpus(Path(folder, name if name == "t.csv" else ""), CorpusOptions())
        except Refusal as refusal:
            assert Path(folder).name in str(refusal)
        else:
            assert all(r.file and (r.end is None or r.end > (r.start or 0)) for r in found.recordings)
            assert found.problems or all(r.label for r in found.recordings)
