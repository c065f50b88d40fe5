"""Phrases are found where they were put, however loud their neighbours are and however the audio arrives."""

import tracemalloc

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from support import sounds
from support.sentences import HOP, RATE, chords, fluent, room_tone, speech_in
from support.signals import tone, vowel
from vocalsift.features.named import acoustic_features, frame_features, voice_features
from vocalsift.features.sets import Acoustic, Frames, UtteranceStatistics
from vocalsift.results.speech_store import SpeechStore, speech_arrays
from vocalsift.results.store import write_arrays
from vocalsift.settings import Settings
from vocalsift.speech.phrases import Segmenter, find_phrases, segment

VOICING = Settings().voicing
SENTENCES = [0.5 * samples / np.abs(samples).max() for samples in (fluent(take=take) for take in range(4))]
ONE = np.r_[room_tone(0.5), SENTENCES[0], room_tone(0.5, 1)]


def recording(pauses, decibels=(0, 0, 0, 0)):
    """Return sentences that each follow a pause, over faint noise, and the seconds at which each starts and ends."""
    samples, times = np.zeros(0), []
    for pause, level, sentence in zip(pauses, decibels, SENTENCES, strict=False):
        samples = np.r_[samples, np.zeros(round(100 * pause) * HOP), sentence * 10 ** (level / 20)]
        times.append(((len(samples) - len(sentence)) / RATE, len(samples) / RATE))
    samples = np.r_[samples, np.zeros(RATE)]
    return np.float32(samples + room_tone(len(samples) / RATE, level=3e-5)), times


def times_of(phrases):
    return [(phrase.start, phrase.end) for phrase in phrases]


def test_the_speech_is_where_it_was_put():
    speech = speech_in(np.r_[room_tone(0.7), vowel(np.linspace(130, 170, 8000), seconds=0.5), room_tone(1)])
    # A frame is three hops long, so two more touch the vowel before it starts.
    assert (speech.first_frame, len(speech.voicing.power), len(speech.signal)) == (68, 52, 54 * HOP)
    assert (speech.start, speech.end) == pytest.approx((0.69, 1.21))


@settings(max_examples=25)
@given(st.lists(st.floats(0.3, 5), min_size=4, max_size=4), st.permutations([0, -10, -20, -30]))
def test_every_sentence_is_a_phrase_whatever_its_level(pauses, decibels):
    samples, times = recording(pauses, decibels)
    assert_allclose(times_of(speech_in(samples).phrases), times, atol=0.06)
    assert_allclose(times_of(find_phrases(samples, RATE, VOICING)), times, atol=0.06)


@pytest.mark.parametrize("decibels", [(0, -30), (-30, 0), (0, -22, 0), (-30, 0, -30)])
def test_a_quiet_sentence_is_heard_even_without_a_pause_beside_a_shout(decibels):
    samples, times = recording([0.5, 0.05, 0.05], decibels)
    heard = frame_features(samples, RATE).index
    for sentence, (start, end) in zip(SENTENCES, times, strict=False):
        assert np.sum((heard > start) & (heard < end)) > 0.8 * len(frame_features(sentence, RATE))


def test_a_quiet_sentence_is_heard_right_after_a_loud_breath_on_the_microphone():
    breath = room_tone(1.5, level=0.2) * np.hanning(3 * RATE // 2) ** 0.3
    speech = speech_in(np.r_[room_tone(1, level=1e-5), 0.01 * SENTENCES[0], breath, room_tone(1, level=1e-5)])
    assert speech.start == pytest.approx(1, abs=0.05)
    assert speech.voicing.voiced.sum() > 0.8 * speech_in(ONE).voicing.voiced.sum()


def test_a_whispered_sentence_is_heard_beside_a_spoken_one():
    whisper = sounds.whispered(SENTENCES[1], np.random.default_rng(0))
    phrases = speech_in(np.r_[ONE, 0.05 * whisper / np.abs(whisper).max(), room_tone(0.5)]).phrases
    assert phrases[-1].start == pytest.approx(len(ONE) / RATE, abs=0.15)
    assert phrases[-1].seconds == pytest.approx(len(whisper) / RATE, rel=0.15)


@settings(max_examples=10)
@given(st.lists(st.integers(0, 12 * RATE), max_size=40))
def test_phrases_do_not_depend_on_the_blocks_in_which_audio_arrives(cuts):
    samples, _ = recording([3.5, 0.3, 1], (0, -25, -5))
    samples += np.float32(0.03 + tone(50, len(samples) / RATE, amplitude=0.003))
    finder = Segmenter(RATE, VOICING)
    fed = [phrase for block in np.split(samples, sorted(cuts)) for phrase in finder.feed(block)] + finder.close()
    whole = list(find_phrases(samples, RATE, VOICING))
    assert len(whole) == 3
    assert times_of(fed) == times_of(whole)
    for ours, theirs in zip(fed, whole, strict=True):
        assert_array_equal(ours.signal, theirs.signal)
        assert_array_equal(ours.voicing, theirs.voicing)


@pytest.mark.parametrize("noise", [3e-4, 0.02], ids=["quiet", "noisy"])
@pytest.mark.parametrize("spoken", [SENTENCES[0], SENTENCES[0][: 40 * HOP]], ids=["sentence", "word"])
def test_a_phrase_is_given_out_half_a_second_after_its_last_sound(spoken, noise):
    samples = np.r_[np.zeros(RATE), spoken, np.zeros(55 * HOP)]
    assert len(Segmenter(RATE, VOICING).feed(np.float32(samples + room_tone(len(samples) / RATE, 0, noise)))) == 1


@pytest.mark.parametrize("wait", [4, 8.5, 9.8, 19])
def test_a_sentence_after_a_long_wait_in_noise_stays_in_one_piece(wait):
    samples = np.r_[np.zeros(round(wait * RATE)), SENTENCES[0], np.zeros(RATE)]
    samples += room_tone(len(samples) / RATE, level=0.5 * SENTENCES[0].std())
    found = times_of(find_phrases(np.float32(samples), RATE, VOICING))
    assert_allclose(found, [(wait, len(samples) / RATE - 1)], atol=0.2)


def test_speech_without_pauses_is_cut_into_phrases_that_leave_nothing_out():
    samples = np.concatenate(5 * SENTENCES)
    phrases = speech_in(samples).phrases
    assert max(phrase.seconds for phrase in phrases) <= 10.1
    assert sum(phrase.seconds for phrase in phrases) > 0.98 * len(samples) / RATE


def test_a_long_held_vowel_is_kept_whole():
    assert speech_in(np.r_[room_tone(1), np.tile(vowel(130), 25), room_tone(1)]).seconds == pytest.approx(25, abs=0.1)


def test_a_long_recording_needs_little_memory_and_is_stored_to_the_last_bit(tmp_path):
    once, _ = recording([1, 0.4, 2, 0.6])
    samples = np.tile(once, 50)
    Acoustic().extract(speech_in(once))  # compiling takes memory too
    tracemalloc.start()
    turn = segment(samples, RATE, VOICING)
    write_arrays(tmp_path / "shard.arrow", speech_arrays("id", [turn]))
    speech, stored = turn.sounds, SpeechStore([tmp_path / "shard.arrow"], RATE).utterance("id")
    vector = Acoustic().extract(stored)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert most < samples.nbytes / 2
    assert len(stored.spans) == 200
    assert times_of(stored.phrases) == times_of(speech.phrases)
    assert_array_equal(stored.signal[:], speech.signal[:])
    assert_array_equal(stored.voicing, speech.voicing)
    assert np.median(np.abs(vector - Acoustic().extract(speech_in(once)))) < 1e-3


@pytest.mark.parametrize("pause", [0.3, 1, 3])
def test_joined_sentences_have_the_mean_of_their_own_features(pause):
    pieces = [np.r_[room_tone(pause / 2), sentence, room_tone(pause / 2, 1)] for sentence in SENTENCES[:3]]
    singly = [acoustic_features(piece, RATE) for piece in pieces]
    frames = [len(frame_features(piece, RATE)) for piece in pieces]
    assert_allclose(
        acoustic_features(np.concatenate(pieces), RATE), np.average(singly, 0, frames), rtol=0.01, atol=0.01
    )


def test_levelling_gives_each_phrase_the_same_features_at_any_level():
    even, uneven = (speech_in(recording([1, 1], decibels)[0]) for decibels in [(0, 0), (-6, -16)])
    energy = Acoustic.columns.index("shape.energy.mean")
    assert Acoustic().extract(uneven, 0.9)[energy] == pytest.approx(Acoustic().extract(even, 0.9)[energy], abs=0.02)
    whole = uneven.levelled(0.9)
    assert [phrase.peak for phrase in whole.phrases] == pytest.approx([0.9, 0.9 * 10**-0.5], rel=0.01)
    assert whole.voicing.power[10] == pytest.approx(whole.signal[10 * HOP : 13 * HOP].var(), rel=1e-4)


def test_a_raised_voice_turns_nothing_into_pauses():
    even, raised = (voice_features(recording([0.5] * 4, levels)[0], RATE) for levels in [[-25] * 4, [-25, 0, -25, -25]])
    measures = ["pause_share", "speech_rate", "articulation_rate", "voiced_share", "duration"]
    assert_allclose(raised[measures], even[measures], rtol=0.03)


def test_parts_of_speech_keep_their_times():
    samples, times = recording([1, 1, 1])
    speech = speech_in(samples)
    frames = np.round(100 * np.array(times)).astype(int)
    assert times_of(speech.within(speech.frames[::2]).phrases) == times_of(speech.phrases[::2])
    assert speech.within([(frames[0, 1] + 10, frames[1, 0] - 10)]) is None
    window = speech.within([(149, frames[1, 0] + 49)])
    assert_allclose(times_of(window.phrases), [(1.5, times[0][1]), (times[1][0], times[1][0] + 0.5)], atol=0.05)
    assert_array_equal(window.signal, samples[149 * HOP :][: len(window.signal)])


@pytest.mark.parametrize("pause", [np.zeros(RATE), room_tone(1, 2), room_tone(12, 2)], ids=["digital", "room", "long"])
@pytest.mark.parametrize("features", [Frames(), UtteranceStatistics(), Acoustic()], ids=lambda kind: kind.name)
def test_more_pause_round_a_sentence_changes_no_feature(features, pause):
    plain, padded = speech_in(ONE), speech_in(np.r_[pause, ONE, pause])
    assert padded.first_frame == plain.first_frame + len(pause) // HOP
    assert_allclose(features.extract(padded), features.extract(plain), rtol=2e-3, atol=2e-3)


def test_a_margin_keeps_the_pauses_round_the_speech():
    speech = speech_in(ONE, margin=2, pause=2)
    assert_array_equal(speech.signal, np.float32(ONE))
    assert speech.voicing.spoken[0] == speech_in(ONE).first_frame


@pytest.mark.parametrize(
    "stray",
    [tone(90, 0.04, amplitude=1), 1000 * room_tone(0.04), 10 * room_tone(0.4) * np.hanning(6400)],
    ids=["thud", "rustle", "breath"],
)
@pytest.mark.parametrize("place", [0.2, 5])
def test_other_sounds_beside_the_speech_are_left_out(stray, place):
    quiet = 0.1 * np.r_[room_tone(1), ONE, room_tone(4)]
    disturbed = quiet.copy()
    disturbed[round(place * RATE) :][: len(stray)] += stray
    assert_array_equal(speech_in(disturbed).voicing.voiced, speech_in(quiet).voicing.voiced)
    assert speech_in(disturbed).peak == pytest.approx(0.05, rel=0.01)


def test_a_tightly_trimmed_word_is_kept_whole():
    samples = fluent(texts=["zero"])
    (phrase,) = find_phrases(np.float32(samples), RATE, VOICING)
    assert phrase.seconds > len(samples) / RATE - 0.06


def test_a_whisper_is_kept_whole():
    whisper = speech_in(sounds.whispered(ONE, np.random.default_rng(0)))
    assert whisper.seconds == pytest.approx(speech_in(ONE).seconds, rel=0.15)


@pytest.mark.parametrize(
    ("background", "decibels"),
    [(chords, -15), (lambda length: sounds.coloured(np.random.default_rng(0), length, 1), -5)],
)
def test_music_or_noise_round_the_speech_is_left_out(background, decibels):
    clean = np.r_[np.zeros(RATE), SENTENCES[0], np.zeros(RATE)]
    added = background(len(clean))
    speech = speech_in(clean + added / added.std() * SENTENCES[0].std() * 10 ** (decibels / 20))
    assert (speech.start, speech.end) == pytest.approx((1, len(clean) / RATE - 1), abs=0.3)


@pytest.mark.parametrize("samples", [np.zeros(30 * RATE), room_tone(30), tone(50, 30)], ids=["zeros", "noise", "hum"])
def test_a_stream_of_background_has_no_phrases(samples):
    assert not list(find_phrases(np.float32(samples), RATE, VOICING))


def test_cleaning_seldom_changes_the_peak_of_studio_speech(corpora):
    recordings = [soundfile.read(file)[0] for file in sorted(corpora.glob("emodb4/*.wav"))[::3]]
    ratios = np.array([speech_in(samples).peak / np.abs(samples).max() for samples in recordings])
    assert np.mean(np.abs(ratios - 1) < 0.005) > 0.9  # a few have infrasound from the breath


def test_a_neutral_sentence_is_heard_after_a_furious_one(corpora):
    for actor in range(1, 13):
        names = (f"03-01-{emotion}-01-01-{actor:02}.flac" for emotion in ("05-02", "01-01"))
        furious, neutral = (soundfile.read(next(corpora.glob(f"ravdess12/**/{name}")))[0] for name in names)
        heard = frame_features(np.r_[furious, neutral], RATE).index > len(furious) / RATE
        assert heard.sum() == pytest.approx(len(frame_features(neutral, RATE)), rel=0.1)


def test_a_rough_vowel_is_no_bump_beside_the_weak_voice_that_it_runs_into():
    rough = np.random.default_rng(0).normal(0, 0.2, 1000) * np.geomspace(1, 0.3, 1000)
    speech = speech_in(np.pad(np.r_[rough, 0.12 * vowel(110, seconds=0.3)], 4000))
    assert speech.start == pytest.approx(0.25, abs=0.03)
