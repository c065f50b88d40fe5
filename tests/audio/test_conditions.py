import subprocess
import sys

import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from support.signals import tone, vowel, write
from vocalsift.audio.conditions import noises, transmission
from vocalsift.audio.conditions.condition import TEST_CONDITIONS, TrainingCopy
from vocalsift.base.errors import Refusal

RATE = 16000
CONDITIONS = {condition.name: condition for condition in TEST_CONDITIONS}
VOWEL = vowel().astype(np.float32)


def decibels(ratio):
    return 10 * np.log10(ratio)


def band_power(samples, low, high):
    hz, density = scipy.signal.welch(samples, RATE, nperseg=1024)
    return density[(hz >= low) & (hz < high)].sum()


def test_importing_the_conditions_loads_nothing_heavy():
    code = "import sys, vocalsift.audio.conditions.condition\n"
    code += "print({'scipy', 'numba', 'soxr', 'soundfile'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@settings(max_examples=40)
@given(st.sampled_from([8000, 16000]), st.integers(480, 9000), st.sampled_from([0, 1e-4, 1, 1e4]), st.integers(0, 99))
def test_any_signal_gives_the_same_finite_frame_or_more_every_time(rate, length, gain, number):
    samples = VOWEL[:length] * np.float32(gain)
    samples.flags.writeable = False
    for condition in (TrainingCopy(number), *TEST_CONDITIONS):
        degraded = condition.apply(samples, rate)
        assert degraded.dtype == np.float32
        assert len(degraded) >= 480
        assert np.isfinite(degraded).all()
        assert_array_equal(degraded, condition.apply(samples.copy(), rate))


def test_copies_differ_by_number_and_by_recording():
    assert len({len(TrainingCopy(number).apply(VOWEL, RATE)) for number in range(5)}) == 5
    assert len({len(TrainingCopy(0).apply(VOWEL * gain, RATE)) for gain in (0.5, 0.7, 1)}) == 3


@pytest.mark.parametrize("snr", [0, 20])
def test_noise_is_pink_and_refers_to_the_speech_without_its_pauses_or_a_click(snr):
    samples = np.pad(tone(250), 2 * RATE).astype(np.float32)
    samples[100] = 1
    added = CONDITIONS[f"noise-{snr}db"].apply(samples, RATE) - samples
    assert decibels(0.3**2 / 2 / added.var()) == pytest.approx(snr, abs=0.2)
    assert decibels(band_power(added, 250, 500) / band_power(added, 2000, 4000)) == pytest.approx(0, abs=0.7)


def test_a_synthetic_room_has_its_reverberation_time_and_direct_share():
    response = transmission.synthetic_room(RATE, 0.6, 3, np.random.default_rng(0))
    remaining = decibels(np.cumsum(response[::-1] ** 2)[::-1])
    slope = np.polyfit(np.arange(1600, 6400) / RATE, remaining[1600:6400], 1)[0]
    assert -60 / slope == pytest.approx(0.6, rel=0.05)
    assert decibels(response[0] ** 2 / np.sum(response[1:] ** 2)) == pytest.approx(3)


def test_the_room_rings_into_the_pause():
    heard = CONDITIONS["room"].apply(np.pad(VOWEL, (0, RATE)), RATE)
    assert -25 < decibels(heard[RATE + 800 : RATE + 1600].var() / VOWEL.var()) < -3


@pytest.mark.parametrize(("hz", "passes"), [(100, False), (500, True), (3000, True), (5000, False)])
def test_the_telephone_passes_its_band(hz, passes):
    gain = decibels(CONDITIONS["telephone"].apply(tone(hz), RATE)[500:-500].var() / tone(hz).var())
    assert abs(gain) < 0.3 if passes else gain < -30


def test_an_inner_pause_is_a_second_of_background_between_two_words():
    words = np.concatenate([np.zeros(RATE), VOWEL[:8000], np.zeros(640), VOWEL[:8000]])
    samples = np.float32(words + np.random.default_rng(0).normal(0, 1e-3, len(words)))
    paused = CONDITIONS["pause"].apply(samples, RATE)
    cut = np.flatnonzero(paused[: len(samples)] != samples)[0]
    assert 24000 < cut < 24640
    assert_array_equal(paused[cut + RATE :], samples[cut:])
    assert paused[cut : cut + RATE].std() == pytest.approx(1e-3, rel=0.25)


def test_gain_clipping_and_speed():
    assert_allclose(CONDITIONS["quieter-10db"].apply(VOWEL, RATE), VOWEL / np.sqrt(10), rtol=1e-6)
    assert_allclose(
        CONDITIONS["clipped"].apply(tone(100, amplitude=0.8), RATE), np.clip(tone(100, amplitude=0.8), -0.2, 0.2)
    )
    assert_allclose(transmission.at_speed(tone(200), RATE, 1.25)[500:-500], tone(250, 0.8)[500:-500], atol=1e-3)


@given(st.integers(1, 5000), st.integers(1, 900))
def test_convolution_is_numpys(first, second):
    a, b = np.split(np.random.default_rng(0).normal(size=first + second), [first])
    assert_allclose(transmission.convolved(a, b), np.convolve(a, b), atol=1e-4)


def test_copies_take_the_users_noise(tmp_path):
    whistle = str(write(tmp_path / "whistle.wav", tone(2500, 0.4, 44100), 44100))
    copies = [TrainingCopy(number, noise=(whistle,)).apply(tone(500), RATE) for number in range(20)]
    assert sum(band_power(copy, 2450, 2550) > 30 * band_power(copy, 1800, 1900) + 1e-8 for copy in copies) >= 10


def test_copies_take_the_users_rooms_without_their_delay(tmp_path):
    response = np.zeros(RATE)
    response[[4000, 12000]] = 0.9, 0.6
    room = str(write(tmp_path / "echo.wav", response))
    whistle = str(write(tmp_path / "whistle.wav", tone(3000)))
    burst = np.pad(tone(500, 0.1), (0, RATE)).astype(np.float32)
    copies = [TrainingCopy(number, (whistle,), (room,)).apply(burst, RATE) for number in range(20)]
    echoes = [band_power(copy[8000:9600], 400, 600) / band_power(copy[:1600], 400, 600) for copy in copies]
    heard = [echo for echo in echoes if echo > 0.01]
    assert 5 <= len(heard) <= 15
    assert_allclose(heard, (0.6 / 0.9) ** 2, rtol=0.1)


def test_silent_or_broken_sounds_are_refused_by_name(tmp_path):
    silent = str(write(tmp_path / "silent.wav", np.zeros(RATE)))
    (tmp_path / "text.wav").write_text("no audio")
    with pytest.raises(Refusal, match=r"silent\.wav.*augment\.noise"):
        noises.recorded(silent, 100, RATE, np.random.default_rng(0))
    with pytest.raises(Refusal, match=r"silent\.wav.*augment\.rooms"):
        transmission.recorded_room(silent, RATE)
    with pytest.raises(Refusal, match=r"text\.wav"):
        transmission.recorded_room(str(tmp_path / "text.wav"), RATE)
