from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from vocalsift.models.calibration import probabilities
from vocalsift.models.examples import Examples
from vocalsift.models.familiarity import fit_familiarity

WIDTH = 200
EMOTIONS = np.random.default_rng(0).normal(size=(6, WIDTH)) / 2


def corpus(speakers, takes, seed, microphone=0.0, emotion=1.0):
    rng = np.random.default_rng(seed)
    members = np.repeat(np.arange(speakers), takes)
    voices = 0.4 * rng.normal(size=(speakers, WIDTH))
    features = emotion * rng.normal(size=(len(members), 6)) @ EMOTIONS + rng.normal(size=(len(members), WIDTH))
    features += voices[members] + microphone * rng.normal(size=WIDTH)
    return features, Examples(0 * members, 2, members < 0, members, 0 * members, members % 5)


FITTED = fit_familiarity(*corpus(12, 30, 1))


@pytest.mark.parametrize(("speakers", "takes"), [(10, 30), (1000, 3)])
def test_new_speakers_are_familiar_and_another_microphone_is_not(speakers, takes):
    fitted = fit_familiarity(*corpus(speakers, takes, 1))
    distances = fitted.distances(corpus(50, 4, 2)[0])
    assert np.median(distances) == pytest.approx(0, abs=0.6)
    assert distances.std() == pytest.approx(1, abs=0.3)
    assert sum(fitted.is_unlike(fitted.distances(corpus(1, 20, seed)[0])) for seed in range(2, 22)) <= 2
    assert all(fitted.is_unlike(fitted.distances(corpus(1, 20, seed, microphone=0.7)[0])) for seed in range(2, 22))


def test_stronger_emotions_are_not_foreign():
    assert not FITTED.is_unlike(FITTED.distances(corpus(5, 20, 2, emotion=1.3)[0]))


def test_one_recording_must_lie_farther_out_than_many():
    assert FITTED.is_unlike(np.full(100, 1.8))
    assert not FITTED.is_unlike(np.full(1, 1.8))


@given(st.lists(st.integers(-50, 50), min_size=2, max_size=8, unique=True), st.floats(-5, 30), st.floats(0, 10))
def test_flattening_keeps_the_order_and_grows_with_distance(logits, distance, more):
    scores = np.array([logits, logits], float)
    nearer, farther = FITTED.flattened(scores, np.array([distance, distance + more]))
    assert_array_equal(farther.argsort(), scores[0].argsort())
    assert probabilities(farther).max() <= probabilities(nearer).max() <= probabilities(scores).max()


def test_only_unfamiliar_speech_is_flattened_whatever_the_scores_unit():
    scores, distances = np.array([[20.0, 0, 0]] * 2), np.array([0, 4])
    usual, foreign = probabilities(FITTED.flattened(scores, distances))
    assert usual[0] > 0.999
    assert foreign[0] < 0.65
    assert probabilities(FITTED.flattened(9 * scores, distances, 9), 9)[1] == pytest.approx(foreign)


def test_a_model_calibrated_on_corpora_left_out_is_not_flattened_again_for_a_like_one():
    parts = [corpus(5, 20, seed, microphone=0.7) for seed in range(3)]
    corpora = np.repeat(np.arange(3), 100)
    examples = replace(corpus(15, 20, 0)[1], corpora=corpora, inner_fold=corpora)
    fitted = fit_familiarity(np.vstack([features for features, _ in parts]), examples)
    distances = fitted.distances(corpus(5, 20, 9, microphone=0.7)[0])
    scores = np.tile([2.0, 0.0], (100, 1))
    assert fitted.is_unlike(distances)
    assert_array_equal(np.median(fitted.flattened(scores, distances), axis=0), [2, 0])


@pytest.mark.parametrize("width", [1, 7, WIDTH])
def test_a_tiny_table_of_one_speaker_with_gaps_gives_finite_distances(width):
    features, examples = corpus(1, 8, 0)
    features = features[:, :width]
    features[::3, 0] = np.nan
    fitted = fit_familiarity(features, replace(examples, inner_fold=np.arange(8) % 2))
    assert np.isfinite(fitted.distances(features)).all()


def test_a_distance_does_not_depend_on_its_batch():
    features, _ = corpus(2, 20, 5)
    assert_array_equal(FITTED.distances(features), np.concatenate([FITTED.distances(row[None]) for row in features]))
