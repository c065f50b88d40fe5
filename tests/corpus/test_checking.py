import os
import re
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from pandas.testing import assert_frame_equal
from scipy.signal import fftconvolve

from support.sentences import sentence
from support.signals import table_corpus, word, write
from vocalsift.audio.copies.search import matches
from vocalsift.audio.signals import read_audio
from vocalsift.base.errors import Refusal
from vocalsift.base.parallel import Workers
from vocalsift.corpus.checks import scanning
from vocalsift.corpus.checks.checking import check_corpus, describe
from vocalsift.corpus.listing import BLANK, Listing
from vocalsift.corpus.reading import list_corpora
from vocalsift.corpus.table import Corpus
from vocalsift.settings.corpus import CorpusOptions, Source


@cache
def speech(number):
    """A word with sound up to 8 kHz, which the synthesiser's lack."""
    samples = word("angry", "abc"[number % 3], "mark", number)
    return 0.5 * samples + np.random.default_rng(number).normal(0, 0.002, len(samples))


def stored(name, samples, label, rate=16000, **columns):
    write(name, soxr.resample(samples, 16000, rate) if rate != 16000 else samples, rate)
    return {"file": name, "path": str(Path(name).resolve()), "label": label, "speaker": "", "text": "", **columns}


def changed(row, **columns):
    return row | columns


def takes(count=12):
    """Even numbers are angry and odd ones neutral."""
    return [stored(f"{n:03}.wav", speech(n), ("angry", "neutral")[n % 2], speaker="abc"[n % 3]) for n in range(count)]


def listing_of(recordings, numeric=False):
    rows = pd.DataFrame(recordings, dtype=object).reindex(
        columns=[*{"label": 0, "speaker": 0, "text": 0} | dict.fromkeys(name for row in recordings for name in row)]
    )
    found = Listing.of("table", rows)
    found.add_cells(rows.drop(columns=list(BLANK), errors="ignore"), {})
    if numeric:
        found["arousal"] = found["label"]
        return replace(found, target="arousal", numeric=True)
    return replace(found, labels=sorted(found.present))


def check(recordings, numeric=False, memory=None, for_training=True, actual=None, **options):
    found = replace(listing_of(recordings, numeric), companion=actual and listing_of(actual))
    return check_corpus(found, CorpusOptions(path="mine", **options), Workers(2), memory, for_training=for_training)


def narrowed(number, through=8000, stored_at=8000):
    write(
        f"{number:03}.wav", soxr.resample(soxr.resample(speech(number), 16000, through), through, stored_at), stored_at
    )


def listed(path):
    options = CorpusOptions(path=str(path))
    return check_corpus(list_corpora(options, {}, "label"), options, Workers())


def test_all_broken_files_are_named_at_once_and_one_cause_is_one_line():
    recordings = takes(20)
    Path("000.wav").write_bytes(b"")
    Path("001.wav").write_bytes(Path("001.wav").read_bytes()[:3000])
    for number in range(2, 10):
        Path(f"{number:03}.wav").unlink()
    recordings[10:] = [changed(one, end=9.0) for one in recordings[10:]]
    with pytest.raises(Refusal) as refusal:
        check(recordings)
    _, empty, cut, missing, short = str(refusal.value).splitlines()
    assert "000.wav: it is empty" in empty
    assert "001.wav: it is cut short" in cut
    assert "no such file, 8 times: 002.wav" in missing
    assert "ends before its segment does, 10 times" in short


def test_silent_short_and_repeated_files_are_skipped_and_named():
    recordings = takes()
    write("000.wav", np.zeros(8000))
    write("001.wav", speech(1)[2000:2300])
    write("004.wav", soundfile.read("002.wav")[0], subtype="FLOAT")
    corpus = check(recordings)
    assert len(corpus.table) == 9
    assert [file for file, _ in corpus.skipped] == ["000.wav", "001.wav", "004.wav"]
    assert "(silent): 000.wav" in describe(corpus)


def test_copies_count_once_in_their_best_source():
    copies = [
        stored("0.mp3", speech(0), "angry"),
        stored("0-quiet.wav", speech(0) / 2, "angry"),
        stored("0-trimmed.wav", speech(0)[1200:-1200], "angry"),
        stored("0-narrow.wav", speech(0), "angry", 8000),
        stored("0-upsampled.wav", speech(0), "angry", 44100),
    ]
    corpus = check(copies + takes())
    assert_frame_equal(corpus.table.drop(columns="signature"), check(takes()).table.drop(columns="signature"))
    assert dict(corpus.skipped) == {copy["file"]: "a copy: the same take as 000.wav" for copy in copies}
    assert (corpus.rate, corpus.band) == (16000, None)


@pytest.mark.parametrize("shared", ["room", "chime"])
def test_what_distinct_takes_share_makes_them_no_copies(shared):
    time = np.arange(4800) / 16000
    room = np.random.default_rng(0).normal(size=len(time)) * 10 ** (-3 * time / 0.3) / 40
    chime = 0.4 * np.sin(2 * np.pi * 880 * time) * np.exp(-8 * time)
    heard = [fftconvolve(speech(n), room) if shared == "room" else np.r_[chime, speech(n)] for n in range(24)]
    corpus = check([stored(f"{n}.wav", samples, "ab"[n % 2]) for n, samples in enumerate(heard)])
    assert corpus.table["origin"].nunique() == 24


def test_any_number_of_copies_leaves_one():
    copies = [stored(f"copy{n}.wav", speech(0) * 0.98**n, "angry") for n in range(1, 40)]
    assert len(check(takes(4) + copies).table) == 4


@pytest.mark.parametrize("gain", [1, 0.5])
def test_a_take_with_two_labels_is_skipped_and_refused_if_over_a_hundredth(gain):
    recordings = [*takes(200), stored("twin.wav", gain * speech(0), "neutral")]
    corpus = check(recordings)
    assert (len(corpus.table), sorted(dict(corpus.skipped))) == (199, ["000.wav", "twin.wav"])
    with pytest.raises(Refusal, match=r"000\.wav is angry and twin\.wav is neutral: .* over 1%"):
        check(recordings[:100] + recordings[-1:])


def test_a_take_in_two_corpora_counts_once_and_a_corpus_cannot_vanish():
    first = [changed(one, corpus="a", file=f"a/{one['file']}") for one in takes()[:8]]
    second = [changed(one, corpus="b", file=f"b/{one['file']}") for one in takes()[6:]]
    corpus = check(first + second)
    assert (corpus.name, corpus.table["corpus"].tolist()) == ("a + b", ["a"] * 8 + ["b"] * 4)
    assert corpus.skipped[0] == ("b/006.wav", "a duplicate: the same samples as a/006.wav")
    with pytest.raises(Refusal, match="b: every recording of this corpus is skipped"):
        check(first + second[:2])


def test_overlapping_segments_are_kept_and_share_an_origin():
    long = stored("long.wav", np.concatenate([sentence("angry", "a", take) for take in range(4)]), "")
    spans = [(0, 2), (0.1, 2.1), (2.0, 3), (3, 4), (4, 6), (4.5, 5), (5.5, 6.5)]
    corpus = check([changed(long, start=start, end=end, label="ab"[n % 2]) for n, (start, end) in enumerate(spans)])
    assert corpus.table["origin"].factorize()[0].tolist() == [0, 0, 0, 1, 2, 2, 2]
    assert "6 utterances share audio" in describe(corpus)


def test_files_that_partly_share_audio_are_kept_and_share_an_origin():
    a, b, c, d = (sentence("angry", "a", take) for take in range(4))
    corpus = check([stored("1.wav", np.r_[a, b], "x"), stored("2.wav", np.r_[b, c], "y"), stored("3.wav", d, "x")])
    assert corpus.table["origin"].factorize()[0].tolist() == [0, 0, 1]


def test_segments_have_the_ids_of_the_files_that_they_were_joined_from():
    recordings = takes()
    pieces = [soundfile.read(one["path"], dtype="int16")[0] for one in recordings]
    path = str(write("long.wav", np.concatenate(pieces)))
    ends = np.cumsum([0, *map(len, pieces)]) / 16000
    cut = [changed(one, file="long.wav", path=path, start=ends[n], end=ends[n + 1]) for n, one in enumerate(recordings)]
    assert check(cut).digest == check(recordings).digest


@pytest.mark.parametrize(
    ("through", "stored_at", "rate", "band"),
    [(8000, 8000, 8000, 3600), (16000, 44100, 16000, 7000), (8000, 16000, 8000, 3500), (12000, 16000, 16000, 5300)],
)
def test_one_narrow_file_costs_the_others_nothing_but_many_set_the_rate_and_band(through, stored_at, rate, band):
    recordings = takes()
    narrowed(3, through, stored_at)
    corpus = check(recordings)
    assert (len(corpus.table), corpus.rate, corpus.band) == (12, 16000, None)
    assert "003.wav" in " ".join(corpus.notes)
    for number in (4, 5, 6):
        narrowed(number, through, stored_at)
    corpus = check(recordings)
    assert (corpus.rate, corpus.band) == (rate, pytest.approx(band, abs=100))
    original = read_audio(write("original.wav", speech(3)), corpus.rate, band=corpus.band).signal[400:4000]
    held = read_audio("003.wav", corpus.rate, band=corpus.band).signal[400:4000]
    assert np.std(held - original) < 1e-4


@pytest.mark.parametrize(("narrow", "rate"), [((0, 1, 2, 3, 4), 16000), ((0, 2, 4, 6, 8), 8000)])
def test_a_few_narrow_files_cost_the_others_their_band_only_if_they_go_with_the_label(narrow, rate):
    recordings = takes(60)
    for number in narrow:
        narrowed(number)
    assert check(recordings).rate == rate


def test_no_test_file_changes_what_is_fitted():
    def fitted(corpus):
        training = corpus.table[corpus.table["split"] == "train"]
        return corpus.rate, corpus.band, corpus.peaks, training[["id", "origin", "label"]].to_numpy().tolist()

    level = [0.8 * speech(n) / abs(speech(n)).max() for n in range(20, 36)]
    rows = [stored(f"{n:03}.wav", level[n], "ab"[n % 2], split="train" if n > 7 else "test") for n in range(16)]
    a, b, c = (sentence("angry", "a", take) for take in range(50, 53))
    rows.append(stored("long.wav", 0.8 * np.r_[a, b] / abs(np.r_[a, b]).max(), "a", split="train"))
    before = fitted(check(rows))
    assert before[2] == {"": pytest.approx(0.8, abs=1e-3)}
    for number in range(4):
        narrowed(number)
    write("004.wav", 1.2 * level[8])  # a better copy of a training file
    write("005.wav", level[10])  # one with another label
    write("006.wav", np.r_[b, c])
    corpus = check(rows)
    assert fitted(corpus) == before
    assert sorted(dict(corpus.skipped)) == ["004.wav", "005.wav", "006.wav"]


def test_the_search_for_copies_can_be_turned_off():
    copies = [stored("quiet.wav", speech(0) / 2, "angry"), stored("same.wav", speech(0), "angry")]
    assert list(dict(check(takes() + copies, find_copies=False).skipped)) == ["same.wav"]


def test_files_that_are_all_narrow_alike_are_left_as_they_are():
    narrow = [soxr.resample(soxr.resample(speech(n), 16000, 12000), 12000, 16000) for n in range(12)]
    assert check([stored(f"{n}.wav", samples, "ab"[n % 2]) for n, samples in enumerate(narrow)]).band is None


def test_a_column_of_channels_that_mono_files_lack_is_refused_with_the_way_out():
    with pytest.raises(Refusal, match=r"no channel 2, only 1 channel, 6 times.*`columns: \{channel: null\}`"):
        check([changed(row, channel="12"[number % 2]) for number, row in enumerate(takes())])


def test_a_file_below_the_configured_rate_is_refused():
    with pytest.raises(Refusal, match=r"low\.wav \(8000 Hz\): its rate is below corpus\.rate"):
        check([*takes(), stored("low.wav", speech(20), "angry", 8000)], rate=16000)


OTHERWISE = {
    "codec": lambda n, label: stored(f"{n}.mp3", speech(n), label),
    "rate": lambda n, label: stored(f"{n}.wav", speech(n), label, 44100),
    "number of channels": lambda n, label: stored(f"{n}.wav", np.c_[speech(n), speech(n) / 2], label),
    "bandwidth": lambda n, label: stored(
        f"{n}.wav", soxr.resample(soxr.resample(speech(n), 16000, 12000), 12000, 16000), label
    ),
}


def mixed(noun, is_otherwise, label):
    return [
        OTHERWISE[noun](n, label(n)) if is_otherwise(n) else stored(f"{n}.wav", speech(n), label(n)) for n in range(24)
    ]


@pytest.mark.parametrize("noun", OTHERWISE)
def test_an_encoding_that_gives_the_label_away_runs_only_when_allowed(noun):
    recordings = mixed(noun, lambda n: n % 4 == 0, lambda n: "abcd"[n % 4])
    with pytest.raises(Refusal, match=f"the {noun} gives the label away.* 100% of the utterances labelled a .*allow_"):
        check(recordings)
    for corpus in (check(recordings, allow_confounds=True), check(recordings, for_training=False)):
        assert f"the {noun} gives the label away" in corpus.warnings[0]


def test_one_narrower_file_does_not_hide_a_bandwidth_that_gives_the_label_away():
    recordings = mixed("bandwidth", lambda n: n % 2 == 0, lambda n: "ab"[n % 2])
    odd = stored("odd.wav", soxr.resample(soxr.resample(speech(30), 16000, 8000), 8000, 16000), "b")
    with pytest.raises(Refusal, match="the bandwidth gives the label away"):
        check([*recordings, odd])


@pytest.mark.parametrize(("others", "ceiling"), [(0.4, 1), (0.95, 1), (0.2, 0.5)])
def test_clipping_is_named_with_its_rows_and_not_taken_for_another_codec(others, ceiling):
    def take(n):
        narrow = soxr.resample(soxr.resample(speech(n), 16000, 12000), 12000, 16000)
        return np.clip(narrow / abs(narrow).max() * (others if n % 3 else 2), -ceiling, ceiling)

    (warning,) = check([stored(f"{n}.wav", take(n), "abc"[n % 3]) for n in range(24)]).warnings
    assert sorted(map(int, re.findall(r"(\d+)\.wav", warning))) == list(range(0, 24, 3))
    assert "100% of the utterances labelled a are clipped, against 0% of the others" in warning


def test_a_refusal_shows_the_warnings_too():
    def take(n):
        return speech(n) if n % 2 else soxr.resample(soxr.resample(speech(n), 16000, 8000), 8000, 16000)

    with pytest.raises(Refusal, match=r"(?s)the bandwidth gives.*Warning: The speaker nearly determines the label"):
        check([stored(f"{n}.wav", take(n), "ab"[n % 2], speaker="wxyz"[n % 4]) for n in range(24)])


def test_loud_takes_on_the_slope_of_one_resampler_are_no_confound(corpora):
    options = CorpusOptions(path=str(corpora / "banglaser"), where={"speaker": list("1234567")})
    warnings = check_corpus(list_corpora(options, {}, "label"), options, Workers(1)).warnings
    assert [warning for warning in warnings if not warning.startswith("Clipping")] == []


def test_a_few_narrow_and_some_clipped_takes_cost_a_real_corpus_no_band(corpora):
    options = CorpusOptions(path=str(corpora / "banglaser"), find_copies=False)
    corpus = check_corpus(list_corpora(options, {}, "label"), options, Workers(1))
    assert (corpus.rate, corpus.band) == (16000, None)


@pytest.mark.parametrize("noun", OTHERWISE)
def test_an_encoding_that_is_spread_over_the_labels_is_no_confound(noun):
    assert not check(mixed(noun, lambda n: n < 11, lambda n: "ab"[n % 2])).warnings


def test_an_encoding_can_give_a_number_away():
    with pytest.raises(Refusal, match="the codec gives the arousal away"):
        check(mixed("codec", lambda n: n >= 12, str), numeric=True)
    corpus = check(mixed("codec", lambda n: n % 2, str), numeric=True)
    assert (corpus.labels, sorted(corpus.table["arousal"])) == ([], list(map(float, range(24))))
    assert "arousal, a number from 0 to 23" in describe(corpus)


def test_corpora_may_differ_in_encoding_and_labels():
    recordings = mixed("codec", lambda n: n >= 12, lambda n: "abcd"[n // 6])
    assert not check([changed(one, corpus=one["file"][-3:]) for one in recordings]).warnings


@pytest.mark.parametrize("noun", ["speaker", "text"])
def test_a_speaker_or_text_that_determines_the_label_is_a_warning(noun):
    assert not check(takes()).warnings
    corpus = check([changed(one, **{noun: one["label"]}) for one in takes()])
    assert f"{noun} nearly determines the label" in corpus.warnings[0]


def test_one_label_can_be_scored_but_not_learnt():
    angry = takes()[::2]
    assert check(angry, for_training=False).labels == ["angry"]
    with pytest.raises(Refusal, match="only angry"):
        check(angry)
    with pytest.raises(Refusal, match="neutral: no usable recording is left"):
        check([*angry, stored("mute.wav", np.zeros(8000), "neutral")])
    with pytest.raises(Refusal, match="no usable recording"):
        check([], for_training=False)


def test_each_corpus_has_its_own_peak():
    level = [stored(f"p{n}.wav", 0.8 * speech(n) / abs(speech(n)).max(), "angry", corpus="level") for n in (20, 21)]
    free = [changed(one, corpus="free") for one in takes()]
    assert check(level + free).peaks == {"free": None, "level": pytest.approx(0.8, abs=1e-3)}


def test_a_corpus_keeps_its_columns_its_odd_names_and_its_actual_domain_when_saved():
    recordings = [changed(one, id="007", age="") for one in takes()]
    odd = os.fsdecode(b"\xe4rger.wav")
    shutil.move("000.wav", odd)
    recordings[0] = changed(recordings[0], file="?rger.wav", path=odd)
    actual = [stored(f"{n}.wav", speech(n), label, id="1", age="") for n, label in [(20, "neutral"), (21, "roller")]]
    corpus = check(recordings, actual=actual)
    corpus.save(Path("corpus.parquet"))
    assert list(Path().glob("*.parquet")) == [Path("corpus.parquet")]  # so pruning cannot take half of it
    loaded = Corpus.load(Path("corpus.parquet"))
    assert_frame_equal(loaded.table, corpus.table)
    assert loaded.provenance() == corpus.provenance()
    assert loaded.own_columns == ["own_id", "age"]
    assert all(Path(path).exists() for path in loaded.table["path"])
    assert (len(loaded.table), loaded.companion.table["label"].tolist()) == (12, ["neutral", "roller"])


def test_only_changed_files_are_opened_again_even_after_a_refusal(monkeypatch):
    recordings, memory = takes(), Path("memory.json")
    Path("005.wav").write_bytes(b"")
    with pytest.raises(Refusal):
        check(recordings, memory=memory)
    write("005.wav", speech(5))
    expected = check(recordings)
    paths, opened = [], scanning.opened
    monkeypatch.setattr(scanning, "opened", lambda path: paths.append(path) or opened(path))
    assert_frame_equal(check(recordings, memory=memory).table, expected.table)
    assert paths == [recordings[5]["path"]]


@pytest.mark.parametrize("peak", [None, 0.9])
def test_the_corpus_of_the_other_tests_loses_nothing(tmp_path, peak):
    corpus = listed(table_corpus(tmp_path / "corpus", peak=peak))
    assert (corpus.table["origin"].nunique(), corpus.rate, corpus.band, corpus.synthetic) == (48, 16000, None, False)


def test_real_second_takes_are_kept_and_real_copies_found(corpora):
    ravdess = listed(corpora / "ravdess12")
    assert (ravdess.table["origin"].nunique(), len(ravdess.skipped), ravdess.band) == (719, 1, None)
    four, seven = listed(corpora / "emodb4").table, listed(corpora / "emodb7").table
    assert seven["origin"].nunique() == 535
    rows = {samples: row for row, samples in enumerate(four["id"])}
    assert matches(list(four["fingerprint"]), list(seven["fingerprint"])) == [rows.get(one) for one in seven["id"]]


def test_speakers_are_given_by_format_as_their_corpus_spells_them():
    for number, name in enumerate(["e/03a01Wa", "e/08a01Ta", "f/angry/1", "f/sad/2"]):
        write(f"{name}.wav", speech(number))
    sources = {"berlin": Source(path="e"), "mine": Source(path="f")}
    corpus = check_corpus(list_corpora(CorpusOptions(), sources, "label"), CorpusOptions(), Workers())
    assert corpus.speakers_by_format(np.array([True, False, True, True])) == {"emodb": ["03"], "folders": []}
