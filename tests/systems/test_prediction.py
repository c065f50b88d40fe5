import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from numpy.testing import assert_allclose

from support.running import ROOT, arrays, build, run_job
from support.signals import read_table, table_corpus, tone, vowel, word, write, write_table
from vocalsift import Model, Refusal, timeline
from vocalsift.systems import SYSTEMS
from vocalsift.systems.model_file import FORMAT_VERSION

STORED = ROOT / "tests" / "systems" / "stored"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return table_corpus(tmp_path_factory.mktemp("corpus"), "abcde", peak=0.9)


@pytest.fixture(scope="module")
def model_file(table, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("model"))
        build("models/acoustic.npz", corpus=table)
        return Path("models/acoustic.npz").resolve()


@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_model_trained_without_a_speaker_labels_them_as_evaluation_did(table, system, standardise):
    if system == "encoder":
        pytest.importorskip("transformers")
    options = {
        "protocol": "speaker-independent",
        "standardise_speakers": standardise,
        "encoder": {"model": "openai/whisper-tiny"},
    }
    plan = build(f"tables/predictions/{system}.json", corpus=table, **options)
    evaluated = [row for row in read_table(f"tables/predictions/{system}.csv") if row["speaker"] == "c"]
    scores = arrays(run_job(plan.stages.scores(system, "speaker-independent")).outputs[0])
    without = write_table(table.with_name("without.csv"), [row for row in read_table(table) if row["speaker"] != "c"])
    build(f"models/{system}.npz", corpus=without, **options)

    files = [table.parent / row["file"] for row in evaluated]
    model = Model(f"models/{system}.npz", files if standardise else ())
    predictions = [model.predict(file) for file in files]
    assert [prediction.label for prediction in predictions] == [row["predicted"] for row in evaluated]
    odds = np.exp(
        (own := scores["scores"][scores["folds"] == 2] / model.description.temperature) - own.max(axis=1, keepdims=True)
    )
    assert_allclose(
        [list(p.probabilities.values()) for p in predictions], odds / odds.sum(axis=1, keepdims=True), atol=1e-6
    )
    assert model.score["protocol"] == "speaker-independent"
    assert all(("standardise_speakers" in row.get("procedure", "")) == standardise for row in evaluated)
    with pytest.raises(Refusal, match="reference"):
        Model(f"models/{system}.npz", () if standardise else files)


@pytest.mark.parametrize("style", ["neutral", "angry", "lombard"])
def test_another_rate_channel_count_or_level_gives_the_same_label(model_file, style):
    model, samples = Model(model_file), word(style, "stranger", "mark")
    samples *= 0.9 / np.abs(samples).max()
    stereo = write("stereo.wav", np.tile(soxr.resample(samples, 16000, 48000)[:, None], 2), 48000)
    assert model.predict(samples, 16000).label == model.predict(stereo).label == style
    assert model.predict(samples / 10, 16000).probabilities == pytest.approx(
        model.predict(samples, 16000).probabilities, abs=1e-3
    )


@pytest.mark.parametrize(
    "samples",
    [
        tone(300),
        np.clip(9 * vowel(), -1, 1),
        vowel() + 0.4,
        np.r_[vowel(), np.zeros(8000), vowel()],
        np.random.default_rng(0).normal(0, 0.1, 9000),
    ],
)
@pytest.mark.parametrize("system", ["acoustic", "hmm-ga", "bayes-ga-sffs"])
def test_odd_signals_and_whispers_get_probabilities(system, samples):
    assert sum(Model(STORED / f"1-{system}.npz").predict(samples, 16000).probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [(np.zeros(9000), 16000, "silent"), (tone(200, 0.02), 16000, "shorter"), (tone(200), 8000, "corpus.rate: 8000")],
)
def test_what_cannot_be_labelled_gets_the_reason(model_file, samples, rate, cause):
    with pytest.raises(Refusal, match=rf"new\.wav.*{cause}"):
        Model(model_file).predict(write("new.wav", samples, rate))


def test_a_timeline_changes_near_the_join_and_marks_silence(model_file):
    texts = ["mark", "nav", "zero", "gain"] * 3
    neutral, angry = (
        np.concatenate([word(style, "stranger", text, n) for n, text in enumerate(texts)])
        for style in ("neutral", "angry")
    )
    hiss = np.random.default_rng(0).normal(0, 3e-4, 48000)
    segments = list(timeline(Model(model_file), np.r_[neutral, angry, hiss], 16000, length=0.8, hop=0.4))
    join, end = len(neutral) / 16000, (len(neutral) + len(angry)) / 16000
    assert np.mean([segment.label == "neutral" for segment in segments if segment.end < join]) > 0.8
    assert (
        np.mean([segment.label == "angry" for segment in segments if segment.start > join and segment.end < end]) > 0.8
    )
    assert {(segment.label, len(segment.probabilities)) for segment in segments if segment.start > end} == {
        ("silence", 0)
    }
    assert segments[-1].end == pytest.approx(end + 3)


class Hostile:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize("fault", ["cut", "flipped", "edited", "foreign", "text", "pickle", "newer", "huge", "absent"])
def test_a_bad_model_file_is_refused_and_runs_no_code(model_file, fault):
    data, stored = model_file.read_bytes(), arrays(model_file)
    changes = {
        "edited": {"fitted/acoustic/bias": np.zeros(9)},
        "newer": {"format_version": FORMAT_VERSION + 1},
        "pickle": {"description": np.array(Hostile())},
    }
    contents = {"cut": data[:-2000], "flipped": data[:5000] + bytes(8) + data[5008:], "text": b"hello"}
    if fault in contents:
        Path("m.npz").write_bytes(contents[fault])
    elif fault == "huge":
        with zipfile.ZipFile("m.npz", "w") as archive, archive.open("format_version.npy", "w") as member:
            np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (10**15,)})
    elif fault != "absent":
        np.savez("m.npz", **(stored | changes[fault] if fault in changes else {"x": 1}))
    with pytest.raises(Refusal, match=r"m\.npz.*" + {"newer": "newer", "absent": "no such"}.get(fault, "damaged")):
        Model("m.npz")
    assert not Path("ran").exists()


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("system", ["acoustic", "hmm-ga", "bayes-ga-sffs"])
def test_stored_models_of_every_format_version_still_give_their_probabilities(version, system):
    """They were trained on synthetic speech. A change of features that fails this needs a new format version."""
    expected = json.loads((STORED / f"{version}.json").read_text())[system]
    model = Model(STORED / f"{version}-{system}.npz")
    found = [
        model.predict(0.2 * vowel(np.linspace(f0, 0.8 * f0, 6400), seconds=0.4), 16000).probabilities
        for f0 in (110, 150, 210)
    ]
    assert [list(own) for own in found] == [list(own) for own in expected]
    assert_allclose(
        np.log([list(own.values()) for own in found]),
        np.log([list(own.values()) for own in expected]),
        rtol=0.02,
        atol=0.02,
    )


def test_real_speech_at_48_khz_and_joined(corpora):
    files = sorted((corpora / "emodb4").glob("*.wav"))
    rows = [{"file": file, "label": file.name[5], "speaker": file.name[:2]} for file in files if file.name[:2] != "13"]
    build("models/acoustic.npz", corpus=write_table("train.csv", rows))
    model, unseen = (
        Model("models/acoustic.npz"),
        {file.name: soundfile.read(file)[0] for file in files if file.name[:2] == "13"},
    )
    wide = [
        model.predict(np.tile(soxr.resample(samples, 16000, 48000)[:, None], 2), 48000).label
        for samples in unseen.values()
    ]
    assert wide == [model.predict(samples, 16000).label for samples in unseen.values()]
    neutral, angry = (
        np.concatenate([samples for name, samples in unseen.items() if name[5] == label]) for label in "NW"
    )
    changes = [segment.end for segment in timeline(model, np.r_[neutral, angry], 16000) if segment.label == "w"]
    assert changes[0] == pytest.approx(len(neutral) / 16000 + 1.5, abs=2)
