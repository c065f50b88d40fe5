import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from support.running import build
from support.signals import read_table, table_corpus, word, write, write_table
from vocalsift import Refusal
from vocalsift.corpus.manifest import read_manifest


@pytest.fixture
def table(tmp_path):
    return table_corpus(tmp_path / "corpus", texts=("mark", "nav"))


def edit(table, change):
    return write_table(table, [changed for row in read_table(table) if (changed := change(row))])


def test_five_broken_files_are_named_in_one_message(table):
    files = sorted(table.parent.glob("*.wav"))
    files[0].write_bytes(b"")
    files[1].write_text("version https://git-lfs.github.com/spec/v1")
    files[2].write_bytes(files[2].read_bytes()[:3000])
    files[3].unlink()
    write(files[4], np.full(8000, np.nan), subtype="FLOAT")
    with pytest.raises(Refusal, match="5 problems") as refusal:
        build(corpus=table)
    assert all(f"row {number + 2}: 00{number}.wav" in str(refusal.value) for number in range(5))


def test_silent_short_and_repeated_files_are_skipped_and_named(table, capsys):
    write(table.parent / "000.wav", np.zeros(8000))
    write(table.parent / "002.wav", word("angry", "a", "oh")[2000:2300])
    write(table.parent / "005.wav", soundfile.read(table.parent / "004.wav")[0], subtype="FLOAT")
    corpus = build(corpus=table).stages.corpus
    assert corpus.n_utterances == 21
    assert [file for file, _ in corpus.skipped] == ["000.wav", "002.wav", "005.wav"]
    assert "(silent): 000.wav" in capsys.readouterr().err


def test_the_same_samples_under_two_labels_are_refused(table):
    shutil.copy(table.parent / "000.wav", table.parent / "002.wav")
    with pytest.raises(Refusal, match=r"002\.wav: labelled angry, .* 000\.wav, labelled neutral"):
        build(corpus=table)


def test_one_narrow_file_sets_the_rate_for_all(table):
    assert build(corpus=table).stages.corpus.rate == 16000
    write(table.parent / "003.wav", soxr.resample(word("angry", "a", "oh"), 16000, 11025), 11025)
    corpus = build(corpus=table).stages.corpus
    assert corpus.rate == 8000
    assert "003.wav has only 11025 Hz" in " ".join(corpus.notes)


def test_start_and_end_cut_utterances_from_a_long_recording(table):
    rows, pieces, position = read_table(table), [], 0
    for row in rows:
        pieces.append(soundfile.read(table.parent / row["file"], dtype="int16")[0])
        row |= {"file": "long.wav", "start": position / 16000, "end": (position := position + len(pieces[-1])) / 16000}
    write(table.parent / "long.wav", np.concatenate(pieces))
    whole, cut = (
        read_manifest(build(corpus=path).manifest.outputs[0])
        for path in (table, write_table(table.with_name("cut.csv"), rows))
    )
    assert [utterance.digest for utterance in cut] == [utterance.digest for utterance in whole]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda row: row["label"] == "angry" and row, "only angry"),
        (lambda row: row["speaker"] == "a" and row, "only one speaker. It supports paper, text-independent, holdout"),
        (lambda row: (row["label"] != "angry" or row["speaker"] == "b") and row, "holding out b leaves no angry"),
    ],
)
def test_a_design_that_cannot_work_is_refused_with_what_would(table, change, cause):
    with pytest.raises(Refusal, match=cause):
        build(corpus=edit(table, change), protocol="speaker-independent")


@pytest.mark.parametrize("noun", ["speaker", "text"])
def test_a_speaker_or_text_that_determines_the_label_is_a_warning(table, noun):
    assert not build(corpus=table).stages.corpus.warnings
    corpus = build(corpus=edit(table, lambda row: row | {noun: row[noun] + row["label"]})).stages.corpus
    assert f"{noun} nearly determines the label" in corpus.warnings[0]


@pytest.mark.parametrize(
    ("dropped", "split"),
    [([], "text-independent"), (["text"], "speaker-independent"), (["text", "speaker"], "holdout")],
)
def test_the_papers_protocol_falls_back_and_says_so(table, dropped, split):
    build("tables/table3.json", corpus=edit(table, lambda row: row | dict.fromkeys(dropped, "")))
    about = Path("tables/table3.json").read_text()
    assert f'"split": "{split}"' in about
    assert ("it names no texts" in about) == bool(dropped)


def test_nothing_is_written_into_a_corpus(table, monkeypatch):
    write(table.parent / "more/03a01Wa.wav", word("angry", "a", "oh"))
    monkeypatch.chdir(table.parent / "more")
    with pytest.raises(Refusal, match="nothing is written into a corpus"):
        build(corpus=".")


def test_ravdess_has_719_utterances_doubled_or_not(corpora):
    Path("twice").mkdir()
    for name in ("a", "b"):
        Path("twice", name).symlink_to(corpora / "ravdess12")
    once, twice = (build(corpus=path).stages.corpus for path in (corpora / "ravdess12", "twice"))
    assert (once.n_utterances, len(once.skipped), len(twice.skipped)) == (719, 1, 721)
    assert once.digest == twice.digest
