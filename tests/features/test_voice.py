import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from support.benchmarks import load
from support.signals import tone, vowel
from support.voices import cycles, measured, speech_in
from vocalsift.features.voice import measures as voice
from vocalsift.features.voice.names import NAMES

at_both_rates = pytest.mark.parametrize("rate", [8000, 16000])


def noise(n, level=1.0):
    return np.random.default_rng(0).normal(0, level, n)


def some(measures, *names):
    return [measures[name] for name in names]


def five_point(values):
    means = np.lib.stride_tricks.sliding_window_view(values, 5).mean(axis=1)
    return 100 * np.abs(values[2:-2] - means).mean() / values.mean()


@at_both_rates
def test_a_glide_over_an_octave_has_its_percentiles(rate):
    found = measured(vowel(110 * 2 ** np.linspace(0, 1, 2 * rate), seconds=2, rate=rate), rate)
    expected = [110 / np.log(2), 110 * 2**0.5, 110 * 2**0.2, 110 * 2**0.8]
    assert_allclose(some(found, "f0_mean", "f0_median", "f0_low", "f0_high"), expected, rtol=0.02)
    assert found["f0_range"] == pytest.approx(0.6 * 12, abs=0.25)


@at_both_rates
def test_levels_are_relative_to_full_scale_and_ignore_silence(rate):
    amplitudes = 0.5 * 10 ** (-np.abs(np.linspace(-0.6, 0.6, 2 * rate)))  # up by 12 dB and down again
    found = measured(np.pad(amplitudes * tone(200, 2, rate, amplitude=1), rate) + noise(4 * rate, 1e-4), rate)
    expected = [10 * np.log10(np.mean(amplitudes**2) / 2), 10 * np.log10(0.5**2 / 2), 12 / np.sqrt(12)]
    assert_allclose(some(found, "intensity_mean", "intensity_max", "intensity_sd"), expected, atol=0.3)


@at_both_rates
@pytest.mark.parametrize("f0", [95, 210])
@pytest.mark.parametrize("spread", [0.004, 0.015])
def test_planted_jitter_is_recovered(rate, f0, spread):
    periods = (1 + noise(300, spread)) / f0
    found = measured(cycles(periods, rate=rate), rate)
    expected = [100 * np.abs(np.diff(periods)).mean() / periods.mean(), five_point(periods)]
    assert_allclose(some(found, "jitter", "jitter_ppq5"), expected, rtol=0.08)
    assert found["shimmer"] < 1


@at_both_rates
@pytest.mark.parametrize("spread", [0.02, 0.08])
def test_planted_shimmer_is_recovered(rate, spread):
    amplitudes = 1 + noise(300, spread)
    found = measured(cycles(np.full(300, 1 / 137), amplitudes, rate), rate)
    expected = [100 * np.abs(np.diff(amplitudes)).mean() / amplitudes.mean(), five_point(amplitudes)]
    assert_allclose(some(found, "shimmer", "shimmer_apq5"), expected, rtol=0.05)
    assert found["jitter"] < 0.1


@at_both_rates
def test_planted_noise_gives_its_hnr_and_lowers_the_cepstral_peak(rate):
    clean = vowel(151, rate=rate)
    ratios = [5, 15, 30]
    found = [measured(clean + noise(rate, clean.std() * 10 ** (-ratio / 20)), rate) for ratio in ratios]
    assert_allclose([one["hnr"] for one in found], ratios, atol=1)
    assert (np.diff([one["cpps"] for one in found]) > 1).all()


@at_both_rates
def test_harmonics_of_known_size_give_the_spectral_balance(rate):
    frequencies, amplitudes = np.array([170, 340, 1360, 2720]), np.array([0.4, 0.2, 0.1, 0.04])
    found = measured(sum(tone(f, rate=rate, amplitude=a) for f, a in zip(frequencies, amplitudes, strict=True)), rate)
    power = amplitudes**2
    expected = 10 * np.log10([power[0] / power[1], power[2:].sum() / power[:2].sum(), power[0] / power[3]])
    assert_allclose(some(found, "h1_h2", "alpha_ratio", "hammarberg"), expected, atol=0.4)
    assert found["spectral_centroid"] == pytest.approx(np.average(frequencies, weights=power), rel=0.01)


@at_both_rates
@pytest.mark.parametrize("formants", [(700, 1200, 2600, 3500), (330, 2200, 2900, 3600), (450, 800, 2500, 3400)])
def test_planted_formants_are_recovered(rate, formants):
    found = measured(vowel(110, formants, rate=rate), rate)
    assert_allclose(some(found, "f1", "f2", "f3"), formants[:3], rtol=0.05)


@at_both_rates
@pytest.mark.parametrize("background", [1e-5, 0.015])
def test_planted_syllables_and_pauses_are_timed_in_quiet_and_in_noise(rate, background):
    syllable = vowel(seconds=0.25, rate=rate) * (0.4 + 0.6 * np.hanning(rate // 4))
    phrase, closure, pause = np.tile(syllable, 4), np.zeros(rate * 6 // 100), np.zeros(rate * 94 // 100)
    signal = np.concatenate([pause, phrase, closure, phrase, pause, phrase, pause])
    found = measured(signal + noise(len(signal), background), rate)
    timing = some(found, "duration", "voiced_share", "pause_share", "speech_rate", "articulation_rate")
    assert_allclose(timing, [4, 75, 23.5, 12 / 4, 12 / 3.06], rtol=0.04)


def syllables(count, gain=1.0):
    return gain * np.tile(vowel(133, seconds=0.25) * (0.4 + 0.6 * np.hanning(4000)), count)


def test_a_raised_voice_changes_neither_pauses_nor_tempo():
    def timing(middle_gain):
        phrases = [np.pad(syllables(6, gain), 8000) for gain in (0.03, 0.03, middle_gain, 0.03, 0.03)]
        return some(measured(np.concatenate(phrases)), "pause_share", "voiced_share", "speech_rate")

    expected = [100 * 4 / 11.5, 100 * 7.5 / 11.5, 30 / 11.5]
    assert_allclose([timing(0.03), timing(1.0)], [expected, expected], rtol=0.04)


def test_a_long_wait_counts_as_a_pause_of_three_seconds():
    found = measured(np.concatenate([syllables(12), np.zeros(20 * 16000), syllables(12)]))
    timing = some(found, "duration", "pause_share", "speech_rate", "articulation_rate")
    assert_allclose(timing, [26, 100 * 3 / 9, 24 / 9, 4], rtol=0.04)


def test_a_whisper_has_a_level_and_a_length_but_no_pitch():
    found = measured(np.concatenate([np.zeros(4000), noise(16000, 0.1), np.zeros(4000)]))
    defined = {name for name, value in found.items() if not np.isnan(value)}
    assert defined == {"intensity_mean", "intensity_max", "intensity_sd", "duration", "voiced_share", "pause_share"}
    assert_allclose(some(found, "intensity_mean", "duration", "voiced_share"), [-20, 1, 0], atol=0.15)


def test_gain_changes_only_the_levels():
    signal = vowel(np.linspace(100, 180, 16000)) + noise(16000, 0.005)
    loud, quiet = measured(signal), measured(signal / 128)
    for name in ("intensity_mean", "intensity_max"):
        quiet[name] += 20 * np.log10(128)
    assert_allclose(list(quiet.values()), list(loud.values()), rtol=1e-3)


@settings(max_examples=60)
@given(
    st.sampled_from([8000, 16000]),
    st.floats(0.03, 0.4),
    st.floats(30, 3000),
    st.sampled_from([0, 1e-3, 0.3]),
    st.booleans(),
)
@pytest.mark.filterwarnings("error")
def test_any_signal_gives_numbers_or_nan(rate, seconds, frequency, level, clipped):
    signal = tone(frequency, seconds, rate)
    signal = (np.sign(signal) if clipped else signal) + noise(len(signal), level)
    assert not np.isinf(list(measured(signal, rate).values())).any()


def test_a_long_signal_gives_the_same_measures_in_little_memory():
    piece = np.concatenate([cycles((1 + noise(100, 0.01)) / 137, rate=8000), np.zeros(1600)]).astype(np.float32)
    short = measured(piece, 8000)
    part = speech_in(np.tile(piece, 300), 8000)
    tracemalloc.start()
    long = dict(zip(NAMES, voice.extract(part), strict=True))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 16e6  # its spectra alone would take 50 MB
    names = ["f0_median", "jitter", "intensity_mean", "spectral_centroid"]
    assert_allclose(some(long, *names), some(short, *names), rtol=0.03)


def test_the_names_load_nothing_slow():
    program = "import sys, vocalsift.features.voice.names; print({'scipy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_real_recordings_rank_as_in_praat(corpora):
    praat = load("praat")
    signals = [soundfile.read(path)[0] for path in sorted((corpora / "emodb4").glob("*a*.wav"))[::10]]
    ours = pd.DataFrame([measured(signal) for signal in signals])
    theirs = pd.DataFrame([praat.measures(signal, 16000) for signal in signals])
    ranks = ours.corrwith(theirs, method="spearman")
    assert ranks.median() > 0.9
    assert (ranks > 0.6).all()  # a looser bound than the benchmark's, for so few recordings
