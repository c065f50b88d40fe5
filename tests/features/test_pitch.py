import numpy as np
import parselmouth
import pytest
import soundfile
from numpy.testing import assert_allclose

from support.signals import tone, vowel
from vocalsift import frame_features


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("f0", [62, 100, 177, 310, 450, 590])
def test_f0_of_vowels_and_tones(f0, rate):
    for samples in (vowel(f0, rate=rate), tone(f0, rate=rate)):
        assert_allclose(frame_features(samples, rate)["f0"].iloc[3:-3], f0, rtol=0.015)


def test_f0_follows_a_glide_and_survives_a_missing_fundamental():
    glide = frame_features(vowel(np.linspace(100, 300, 16000)), 16000)["f0"].iloc[2:-2]
    assert_allclose(glide, 100 + 200 * glide.index, rtol=0.02)
    assert_allclose(frame_features(tone(450) + tone(600) + tone(750), 16000)["f0"].iloc[2:-2], 150, rtol=0.01)


def test_only_loud_periodic_stretches_are_kept():
    noise = np.random.default_rng(0).normal(0, 0.1, 4800)
    times = frame_features(np.r_[noise, vowel(seconds=0.3), 0.005 * vowel(seconds=0.3)], 16000).index
    assert_allclose([times.min(), times.max()], [0.3, 0.6], atol=0.02)


@pytest.mark.parametrize("files", ["emodb4/*.wav", "ravdess12/*/*.flac"])
def test_f0_of_real_speech_agrees_with_praat(corpora, files):
    errors, praat_frames = [], 0
    for file in sorted(corpora.glob(files))[::7]:
        samples = soundfile.read(file, always_2d=True)[0].mean(axis=1)
        praat = parselmouth.Sound(samples, 16000).to_pitch_ac(0.01, 60, pitch_ceiling=600)
        ours = frame_features(samples, 16000)["f0"]
        theirs = np.array([praat.get_value_at_time(time) for time in ours.index])
        errors += list(np.abs(ours / theirs - 1).dropna())
        praat_frames += praat.count_voiced_frames()
    assert np.mean(np.array(errors) < 0.2) >= 0.95
    assert len(errors) > 0.85 * praat_frames
