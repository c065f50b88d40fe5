from itertools import product

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from support.encoding import encode
from support.sentences import sentence
from support.signals import tone, vowel, word
from vocalsift.audio.conditions import noises, transmission
from vocalsift.audio.conditions.condition import TEST_CONDITIONS, TrainingCopy
from vocalsift.audio.copies.agreement import agreement
from vocalsift.audio.copies.fingerprints import Fingerprinter, unpack
from vocalsift.audio.copies.search import linked, matches, overlaps
from vocalsift.audio.signals import read_audio

RATE = 16000


@pytest.fixture(scope="module")
def takes():
    """Takes of one sentence by one speaker."""
    return [sentence("neutral", "a", take) for take in range(16)]


@pytest.fixture(scope="module")
def words():
    return [word("neutral", "a", "mark", take) for take in range(16, 40)]


def fingerprint(samples, rate):
    fingerprinter = Fingerprinter(rate)
    fingerprinter.add(samples)
    return fingerprinter.fingerprint


def fingerprints(signals):
    return [fingerprint(signal, RATE) for signal in signals]


def kinds(*signals):
    found = overlaps(fingerprints(signals), lambda position: soxr.resample(np.float32(signals[position]), RATE, 8000))
    return [(pair.first, pair.second, pair.is_copy) for pair in found]


def planted(signal, rng):
    """The same take, a little trimmed, at another level and in 16 bits."""
    return np.round(signal[rng.integers(200) :] * rng.uniform(0.3, 1) * 32768) / 32768


CONDITIONS = [*TEST_CONDITIONS, TrainingCopy(0)]


def recorded_with_copies(takes, words, condition, is_shared, seed):
    """Return distinct recordings, the positions of three of them, and a copy of each of those."""
    rng = np.random.default_rng(seed)

    def place():
        room = transmission.synthetic_room(RATE, rng.uniform(0.2, 0.8), rng.uniform(-8, 8), rng)
        return room, noises.pink(4 * RATE, RATE, rng), rng.uniform(5, 30)

    shared = place()
    signals = []
    for take in (*takes, *words):
        room, noise, snr = shared if is_shared else place()
        recorded = noises.mixed(transmission.through(take, RATE, room), RATE, noise[: len(take)], snr)
        signals.append(condition.apply(recorded, RATE))
    sources = sorted(rng.choice(len(takes), 3, replace=False).tolist())
    return signals, sources, [planted(signals[source], rng) for source in sources]


@pytest.mark.parametrize("is_shared", [False, True], ids=["own place", "one room and noise"])
@pytest.mark.parametrize("condition", CONDITIONS, ids=lambda condition: condition.name)
@pytest.mark.parametrize("seed", [0, 319])
def test_distinct_takes_stay_distinct_and_planted_copies_are_found(takes, words, condition, is_shared, seed):
    signals, sources, copies = recorded_with_copies(takes, words, condition, is_shared, seed)
    assert kinds(*signals, *copies) == [(source, len(signals) + n, True) for n, source in enumerate(sources)]


def test_fingerprints_alone_find_nearly_all_copies_and_match_nearly_nothing_else(takes, words):
    """Without samples to confirm a match there are errors, about one copy in 300 in the hardest conditions.

    A condition's noise is seeded by the samples, whose last bits differ between processors. So this bounds the rates
    and does not ask for the same outcome of every trial.
    """
    found, wrongly_matched = [], []
    for seed, (condition, is_shared) in enumerate(product(CONDITIONS * 2, [False, True])):
        signals, sources, copies = recorded_with_copies(takes, words, condition, is_shared, seed)
        matched = matches(fingerprints(signals[::2]), fingerprints([*signals[1::2], *copies]))
        expected = [None] * (len(signals) // 2) + [None if source % 2 else source // 2 for source in sources]
        found += [match == source for match, source in zip(matched, expected, strict=True) if source is not None]
        wrongly_matched += [
            match is not None for match, source in zip(matched, expected, strict=True) if source is None
        ]
    assert len(found) > 40
    assert np.mean(found) >= 0.95
    assert np.mean(wrongly_matched) <= 0.005


@pytest.mark.parametrize("count", [2, 24])
@pytest.mark.parametrize("shared", ["chime", "question"])
def test_a_sound_before_and_after_every_take_ties_nothing_and_hides_no_copy(takes, words, shared, count):
    notes = [tone(hz, 0.2) * np.exp(-np.arange(3200) / 1000) + tone(2.7 * hz, 0.2) / 9 for hz in (523, 659, 784)]
    before, after = (np.concatenate(notes),) * 2 if shared == "chime" else (np.concatenate(takes[:2]), [])
    signals = [np.r_[before, answer, after] for answer in words[:count]]
    copy = planted(signals[1], np.random.default_rng(0))
    assert kinds(*signals, copy) == [(1, count, True)]
    if count > 2:  # of two alone, the fingerprints cannot tell that the sound is common
        assert matches(fingerprints(signals[:12]), fingerprints([*signals[12:], copy])) == [None] * 12 + [1]


def test_only_proposed_pairs_are_read_and_their_samples_decide(takes):
    same = fingerprints([takes[0], takes[1], takes[0]])
    samples = [soxr.resample(np.float32(take), RATE, 8000) for take in takes]
    assert [pair[:2] for pair in overlaps(same, {0: samples[0], 2: -samples[0]}.get)] == [(0, 2)]
    assert overlaps(same, {0: samples[0], 2: samples[2]}.get) == []


def test_many_copies_of_one_take_are_all_linked(takes):
    rng = np.random.default_rng(0)
    found = kinds(*takes[:3], *(takes[2] + rng.normal(0, 1e-4, len(takes[2])) for _ in range(20)))
    assert all(is_copy for *_, is_copy in found)
    assert linked(23, [pair[:2] for pair in found]) == [0, 1, *[2] * 21]


def test_windows_that_slide_along_one_recording_are_all_linked(takes):
    long = np.concatenate(takes[:5])
    found = kinds(*(long[start : start + 3 * RATE] for start in range(0, 5 * RATE, RATE // 2)))
    assert linked(10, [pair[:2] for pair in found]) == [0] * 10


@pytest.mark.parametrize(
    ("rate", "format", "codec"), [(44100, "mp3", "libmp3lame"), (16000, "mp4", "aac"), (48000, "webm", "libopus")]
)
def test_a_take_is_found_in_another_codec(takes, rate, format, codec):
    copies = [read_audio(encode("copy", take, rate, format, codec, bit_rate=32000)).signal for take in takes[:3]]
    assert kinds(*takes[:6], *copies) == [(0, 6, True), (1, 7, True), (2, 8, True)]
    assert matches(fingerprints(takes[:6]), fingerprints(copies)) == [0, 1, 2]


@settings(max_examples=25)
@given(
    take=st.integers(0, 5),
    gain=st.sampled_from([-1, 0.05, 0.5, 4]),
    rate=st.sampled_from([8000, 11025, 16000, 24414, 44100]),
    trimmed=st.tuples(st.integers(0, 5000), st.integers(1, 5000)),
    pause=st.integers(0, 16000),
)
def test_a_take_is_found_scaled_resampled_trimmed_and_delayed(takes, take, gain, rate, trimmed, pause):
    copy = np.r_[np.zeros(pause), gain * takes[take][trimmed[0] : -trimmed[1]]]
    stored = fingerprint(soxr.resample(copy, RATE, rate), rate)
    signals = [*takes[:6], copy]
    (pair,) = overlaps([*fingerprints(takes[:6]), stored], lambda at: soxr.resample(signals[at], RATE, 8000))
    assert (pair.first, pair.is_copy) == (take, True)


def test_a_speaker_who_repeats_one_short_word_makes_no_copy():
    assert not kinds(*(word("neutral", "a", "oh", take) for take in range(300)))


def test_staggered_stretches_and_excerpts_overlap_but_are_no_copies(takes):
    long = np.concatenate(takes[:3])
    third = len(long) // 3
    assert kinds(long[: 2 * third], long[third // 2 : 5 * third // 2]) == [(0, 1, False)]
    assert kinds(long, takes[1]) == [(0, 1, False)]


def test_a_shared_click_or_beep_ties_nothing():
    marks = np.r_[np.zeros(4000), 0.9, np.zeros(6000), tone(1000, seconds=0.1) * np.hanning(1600), np.zeros(6000)]
    assert not kinds(*(np.r_[marks, word("angry", "a", text)] for text in ("mark", "nav", "zero")))


def test_matches_names_the_known_take_of_a_copy_or_an_excerpt(takes):
    known = fingerprints(takes[:4])
    new = [*fingerprints([takes[5], takes[0][:12000]]), b"", *[known[2]] * 20]
    assert matches(known, new) == [None, 0, None, *[2] * 20]
    assert matches([], new[:2]) == [None, None]
    assert matches([b""], [b"", bytes(4)]) == [None, None]


def test_blocks_give_the_times_of_the_whole(takes):
    long = np.concatenate(takes)
    in_blocks = Fingerprinter(16000)
    for block in np.array_split(long, 2):
        in_blocks.add(block)
    assert matches([fingerprint(long, 16000)], [in_blocks.fingerprint]) == [0]
    assert unpack(in_blocks.fingerprint).length_ms == len(long) // 16


def test_a_fingerprint_is_the_formula_that_stored_models_hold():
    samples = vowel(np.linspace(100, 200, 16000)) * np.exp(-(((np.arange(16000) - 8040) / 400) ** 2))
    samples += np.random.default_rng(0).normal(0, 1e-3, 16000)
    stored = fingerprint(samples, 16000)
    ms = int.from_bytes(stored[4:8], "little")
    assert (len(stored), int.from_bytes(stored[:4], "little")) == (40, 1000)
    assert ms == pytest.approx(502, abs=10)
    centre = 16 * ms + 8
    spectrum = np.abs(np.fft.rfft(samples[centre - 2560 : centre + 2560] * np.hanning(5120)))[64:578:2]
    assert stored[8:] == np.packbits(np.diff(spectrum) > 0).tobytes()


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=10))
def test_linked_items_lead_to_the_first_of_their_component(pairs):
    reach = np.eye(8)
    for one, other in pairs:
        reach[one, other] = reach[other, one] = 1
    assert linked(8, pairs) == (np.linalg.matrix_power(reach, 8) > 0).argmax(axis=1).tolist()


def test_long_recordings_agree_by_the_share_of_power_that_they_have_in_common():
    one, other = np.random.default_rng(0).normal(0, 0.1, (2, 40 * 8000)).astype(np.float32)
    assert agreement(one, one + other / 2, 0).correlation == pytest.approx(1 / np.hypot(1, 0.5), abs=0.01)
    assert agreement(one, other, 0).correlation == 0
