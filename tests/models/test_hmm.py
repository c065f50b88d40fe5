import itertools
import tempfile
import tracemalloc

import numpy as np
import pytest
import scipy.special
import scipy.stats
from hmmlearn.hmm import GMMHMM
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from vocalsift import LeftRightHMM, Refusal
from vocalsift.models.hmm import left_right as hmm
from vocalsift.models.hmm.native import NativeEngine
from vocalsift.models.hmm.parameters import Statistics, reestimate


def sequences(seed, count=12, size=3):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(8, 60, count)
    return np.vstack([np.sin(np.linspace(0, 3, n)[:, None] * np.arange(1, size + 1)) for n in lengths]) + rng.normal(
        0, 0.3, (lengths.sum(), size)
    ), lengths


def paths_and_densities(model, X):
    """Every legal path with its log-probability, and each Gaussian's weighted log density."""
    n_states = model.n_states
    densities = scipy.stats.norm.logpdf(X[:, None, None], model.means_, np.sqrt(model.variances_)).sum(axis=3) + np.log(
        model.weights_
    )
    emissions = scipy.special.logsumexp(densities, axis=2)
    paths = np.array(
        [
            np.searchsorted(cuts, np.arange(len(X)), "right")
            for cuts in itertools.combinations(range(1, len(X)), n_states - 1)
        ]
    )
    return (
        paths,
        np.log(model.transmat_[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
        + emissions[np.arange(len(X)), paths].sum(axis=1),
        densities,
    )


@settings(max_examples=40)
@given(st.integers(0, 1000), st.integers(1, 5), st.integers(1, 3), st.integers(5, 11), st.sampled_from([1, 300]))
def test_likelihood_and_statistics_equal_the_sums_over_all_paths(seed, n_states, n_mixtures, length, spread):
    model = LeftRightHMM(n_states, n_mixtures, 3).fit(*sequences(seed))
    X = np.random.default_rng(seed).normal(0, spread, (length, 3))  # far outliers would underflow a scaled recursion
    paths, logs, densities = paths_and_densities(model, X)
    assert model.score(X) == pytest.approx(scipy.special.logsumexp(logs), rel=1e-11)
    states = np.einsum("p,pts->ts", scipy.special.softmax(logs), np.eye(n_states)[paths])
    weights = states[..., None] * scipy.special.softmax(densities, axis=2)
    found = NativeEngine(X, np.array([length])).expect(model.parameters_)[1]
    for power, sums in enumerate(found):
        expected = np.einsum("tsm,td->smd", weights, X**power)
        assert_allclose(sums, expected if power else expected[..., 0], rtol=1e-6, atol=1e-7 * np.abs(X).max() ** power)


def test_likelihood_equals_hmmlearn_once_the_last_state_is_forced():
    X, lengths = sequences(0)
    model, peer = LeftRightHMM().fit(X, lengths), GMMHMM(5, 2, covariance_type="diag")
    peer.startprob_, peer.transmat_, peer.weights_ = np.eye(5)[0], model.transmat_, model.weights_
    peer.means_, peer.covars_ = model.means_, model.variances_
    ends = [peer.score_samples(sequence) for sequence in np.split(X, np.cumsum(lengths)[:-1])]
    assert model.score(X, lengths) == pytest.approx(
        sum(score + np.log(states[-1, -1]) for score, states in ends), rel=1e-10
    )


def test_pomegranate_trains_and_scores_as_the_native_engine():
    pytest.importorskip("pomegranate")
    native, other = (LeftRightHMM(engine=engine).fit(*sequences(0)) for engine in ("native", "pomegranate"))
    assert_allclose(other.history_, native.history_, rtol=1e-6)
    assert_allclose(other.means_, native.means_, atol=1e-4)
    assert other.score(*sequences(1)) == pytest.approx(native.score(*sequences(1)), rel=1e-5)


@given(st.integers(0, 1000))
def test_training_likelihood_never_falls(seed):
    data = sequences(seed, count=1 + seed % 9)
    history = LeftRightHMM(tol=0, starved_below=0).fit(*data).history_
    exact = [LeftRightHMM(max_iter=rounds, tol=0, starved_below=0).fit(*data).score(*data) for rounds in range(20)]
    assert np.diff(exact).min() > -1e-6
    assert_allclose(history, exact, atol=1e-5 * len(data[0]))  # training computes densities in float32


def test_training_recovers_a_known_model():
    rng = np.random.default_rng(0)
    durations = rng.geometric([0.1, 0.25, 0.2], (400, 3))
    X = np.concatenate([np.repeat([0.0, 4.0, -3.0], row) for row in durations])[:, None] + rng.normal(
        size=(durations.sum(), 1)
    )
    model = LeftRightHMM(3, 1).fit(X, durations.sum(axis=1))
    assert_allclose(model.means_.ravel(), [0, 4, -3], atol=0.1)
    assert_allclose(model.variances_.ravel(), 1, atol=0.15)
    assert_allclose(np.diag(model.transmat_), [0.9, 0.75, 1], atol=0.03)


@pytest.mark.parametrize("engine", ["native", "pomegranate"])
@pytest.mark.parametrize("fault", ["constant column", "starved state", "three frames"])
def test_degenerate_data_gives_finite_results(engine, fault):
    if engine == "pomegranate":
        pytest.importorskip(engine)
    X, lengths = {
        "constant column": sequences(0),
        "starved state": (sequences(0)[0][:5], [5]),
        "three frames": (sequences(0)[0][:3], [3]),
    }[fault]
    X[:, 0] = 0.1 if fault == "constant column" else X[:, 0]
    model = LeftRightHMM(engine=engine).fit(X, lengths)
    assert np.isfinite([model.score(X, lengths), model.score(X[:3] + 5), model.score(X[:1])]).all()
    assert model.variances_.min() > 0


def test_a_short_sequence_is_stretched_and_variances_keep_their_floor():
    X, lengths = sequences(0)
    model = LeftRightHMM(variance_floor=0.5).fit(X, lengths)
    assert model.score(X[:3]) == model.score(X[[0, 0, 1, 1, 2]])
    assert_allclose(model.variances_.min(axis=(0, 1)), 0.5 * X.var(axis=0), rtol=1e-5)


def one_by_one(X, lengths):
    return iter(np.split(X, np.cumsum(lengths)[:-1]))


@pytest.mark.parametrize("engine", ["native", "pomegranate"])
def test_training_from_a_temporary_file_equals_training_in_memory(engine, monkeypatch):
    if engine == "pomegranate":
        pytest.importorskip(engine)
    X, lengths = sequences(0, count=30)
    whole = LeftRightHMM(max_iter=4, engine=engine).fit(X, lengths)
    monkeypatch.setattr(hmm, "TRAINING_BYTES", 40_000)
    monkeypatch.setattr(hmm, "BATCH_BYTES", 30_000)  # about 300 frames
    [(streamed, history)] = LeftRightHMM(max_iter=4, engine=engine).competing_models([one_by_one(X, lengths)])
    assert_allclose(history, whole.history_, rtol=1e-5)
    for found, expected in zip(streamed, whole.parameters_, strict=True):
        assert_allclose(found, expected, atol=1e-4)


def test_training_holds_a_bounded_number_of_frames(monkeypatch):
    rng = np.random.default_rng(0)
    LeftRightHMM(max_iter=1).fit(*sequences(0))  # loads the kernels
    monkeypatch.setattr(hmm, "TRAINING_BYTES", 1 << 19)
    monkeypatch.setattr(hmm, "BATCH_BYTES", 1 << 17)
    tracemalloc.start()
    groups = [(rng.random((100, 48), np.float32) for _ in range(100)) for _ in range(5)]  # 9.6 MB
    LeftRightHMM(max_iter=2).competing_models(groups)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.7 * (1 << 20)


def test_a_temporary_folder_that_cannot_be_written_is_refused(monkeypatch):
    monkeypatch.setattr(hmm, "TRAINING_BYTES", 10_000)
    monkeypatch.setattr(tempfile, "tempdir", "absent")
    with pytest.raises(Refusal, match="TMPDIR"):
        LeftRightHMM().fit(*sequences(0))


def test_scores_do_not_depend_on_the_batches(monkeypatch):
    X, lengths = sequences(0, count=70)
    model = LeftRightHMM(max_iter=2).fit(X, lengths)
    alone = [model.score(sequence) for sequence in one_by_one(X, lengths)]
    monkeypatch.setattr(hmm, "BATCH_BYTES", 40_000)
    assert model.score_sequences([model.parameters_], one_by_one(X, lengths)).ravel().tolist() == alone


def test_competing_models_take_their_floor_from_all_frames():
    X, lengths = sequences(0)
    far = X[: lengths[0]] + 50
    models = LeftRightHMM(variance_floor=1).competing_models([one_by_one(X + 1e4, lengths), [far + 1e4]])
    for model, _ in models:
        assert_allclose(model.variances.min(axis=(0, 1)), np.vstack([X, far]).var(axis=0), rtol=1e-5)


@pytest.mark.parametrize("given", [[], [np.zeros((6, 2)), np.zeros((6, 3))], [np.zeros((6, 2)), np.zeros((0, 2))]])
def test_no_sequences_and_unlike_sequences_are_refused(given):
    with pytest.raises(Refusal):
        LeftRightHMM().competing_models([given])


def test_a_starved_mixture_takes_half_of_the_heaviest():
    statistics = Statistics(np.array([[10.0, 0]]), np.array([[[30.0], [0]]]), np.array([[[130.0], [0]]]))
    model = reestimate(statistics, 1, np.array([0.01]), 0.5)
    assert_allclose(
        [model.weights[0], model.means[0, :, 0], model.variances[0, :, 0]], [[0.5, 0.5], [2.6, 3.4], [4, 4]]
    )


@pytest.mark.parametrize(
    ("X", "lengths"), [(np.zeros((6, 2)), [2, 3]), (np.full((6, 2), np.nan), [6]), (np.zeros(6), [6])]
)
def test_bad_input_is_refused(X, lengths):
    with pytest.raises(Refusal):
        LeftRightHMM().fit(X, lengths)
