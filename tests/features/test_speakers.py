"""Speaker embeddings, speaker changes, and finding the interviewers of a study."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support.running import build
from support.signals import word, write, write_table
from vocalsift.audio.signals import read_audio
from vocalsift.features.speakers import embedding
from vocalsift.features.speakers.changes import PIECE, cut_by_voice, pieces_of
from vocalsift.features.speakers.embedding import DIMENSIONS, RATE, embed
from vocalsift.features.speakers.geometry import PRIOR_WEIGHT, Cloud
from vocalsift.features.speakers.other_voices import find_other_voices
from vocalsift.settings.speech import VoicingSettings
from vocalsift.speech.phrases import find_speech


def speech_of(samples, rate=RATE):
    return find_speech(np.asarray(samples, np.float32), rate, VoicingSettings())


def phrase_of(style, speaker, take=0):
    return speech_of(np.concatenate([word(style, speaker, text, take) for text in ("mark", "nav", "zero")]))


class World:
    """Simulated embeddings: a voice, plus a mood that everybody shares, plus noise that is larger in short phrases."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.voices = self.rng.normal(size=(300, DIMENSIONS))
        self.mood = self.rng.normal(size=DIMENSIONS)

    def said(self, voice, count, agitation=0.0):
        seconds = self.rng.uniform(0.5, 4, count)
        noise = 0.7 * self.rng.normal(size=(count, DIMENSIONS)) * np.sqrt(1 + 1.5 / seconds)[:, None]
        vectors = self.voices[voice] + agitation * self.mood * (np.arange(count) % 2)[:, None] + noise
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32), seconds

    def study(self, participants=8, own=20, other=6, interviewers=1, agitation=0.0):
        """Return the arguments of `find_other_voices`, and the truth. The interviewers are voices −1, −2 and so on."""
        turns = [
            self.said(voice, count, agitation)
            for number in range(participants)
            for voice, count in [(number, own), (-1 - number % interviewers, other)]
        ]
        embeddings, seconds = map(np.concatenate, zip(*turns, strict=True))
        truth = np.tile(np.repeat([False, True], [own, other]), participants)
        return (embeddings, seconds, 7 * np.arange(participants).repeat(own + other)), truth


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"participants": 3},
        {"participants": 12, "interviewers": 3},
        {"own": 40, "other": 2},
        {"own": 8, "other": 12},
        {"agitation": 1.0},
        {"participants": 200, "own": 10, "other": 3, "interviewers": 2},
    ],
    ids=str,
)
def test_the_voices_that_recur_across_participants_are_marked(design):
    study, truth = World(0).study(**design)
    found = find_other_voices(*study)
    assert found.evidence == "clear"
    assert_array_equal(found.is_other, truth)


def test_a_voice_is_found_in_a_large_study_though_each_phrase_tells_little():
    world = World(0)
    world.voices *= 0.5
    study, truth = world.study(own=100, other=20)
    assert np.mean(find_other_voices(*study).is_other == truth) > 0.99


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("agitation", [0, 1, 3])
def test_a_mood_that_all_share_is_no_other_voice_even_if_it_outweighs_the_voices(seed, agitation):
    study, _ = World(seed).study(participants=3 + 3 * seed, other=0, agitation=agitation)
    found = find_other_voices(*study)
    assert not found.is_other.any()
    assert found.evidence == "none"


def test_a_voice_that_only_two_participants_share_is_reported_and_not_removed():
    found = find_other_voices(*World(0).study(participants=2, other=15)[0])
    assert not found.is_other.any()
    assert found.evidence == "weak"


def test_examples_find_interviewers_who_each_see_only_one_participant():
    world = World(0)
    study, truth = world.study(participants=3, interviewers=3)
    examples = np.vstack([world.said(voice, 5)[0] for voice in (-1, -2, -3)])
    assert not find_other_voices(*study).is_other.any()
    assert_array_equal(find_other_voices(*study, examples).is_other, truth)


def test_examples_of_somebody_who_never_speaks_remove_nothing_and_hide_no_other_voice():
    world = World(0)
    examples, _ = world.said(-9, 5, agitation=1)
    assert not find_other_voices(*world.study(other=0, agitation=1)[0], examples).is_other.any()
    study, truth = world.study()
    assert_array_equal(find_other_voices(*study, examples).is_other, truth)


def test_the_evidence_is_weak_if_a_participant_has_only_the_interviewers_voice():
    study, truth = World(0).study()
    kept = truth | (study[2] > 0)
    assert find_other_voices(*(column[kept] for column in study)).evidence == "weak"


@pytest.mark.parametrize("participants", [[], [0], [0, 1], [0, 1, 2], [0, 0, 0], [0, 0, 1, 1, 2, 2]])
@pytest.mark.parametrize("n_examples", [0, 1])
@pytest.mark.parametrize("are_copies", [False, True])
def test_a_study_with_hardly_any_speech_loses_none(participants, n_examples, are_copies):
    world = World(0)
    embeddings, seconds = world.said(0, len(participants))
    if are_copies:
        embeddings[:] = embeddings[:1]
    found = find_other_voices(embeddings, seconds, np.array(participants, int), world.said(-1, n_examples)[0])
    assert_array_equal(found.is_other, np.zeros(len(participants), bool))


def test_the_distance_from_a_participants_mean_leaves_the_phrase_itself_out():
    study, chosen = World(0).study(participants=3)
    cloud, expected = Cloud(*study), []
    for number, point in enumerate(cloud.points):
        others = chosen & (study[2] == study[2][number]) & (np.arange(len(chosen)) != number)
        weight = cloud.weights[others].sum()
        mean = cloud.weights[others] @ cloud.points[others] / (weight + PRIOR_WEIGHT)
        expected.append(np.square(point - mean).sum() - 0.3 * weight / (weight + PRIOR_WEIGHT) ** 2)
    [sums], _ = cloud.fit(chosen)
    assert_allclose(cloud.distances(sums, 0.3, chosen), expected, atol=1e-5)


def test_an_embedding_has_length_one_and_does_not_depend_on_the_level():
    phrase = phrase_of("neutral", "a")
    loud, quiet = embed([phrase.levelled(0.9), phrase.levelled(0.01)])
    assert_allclose(loud, quiet, atol=1e-4)
    assert_allclose(np.linalg.norm(loud), 1, rtol=1e-5)
    assert embed([]).shape == (0, DIMENSIONS)


def test_speech_at_another_rate_is_rejected():
    with pytest.raises(ValueError, match="16000 Hz, not at 8000"):
        embed([speech_of(word("neutral", "a", "mark", rate=8000), 8000)])


def test_the_embedding_is_what_the_network_in_training_computes(monkeypatch):
    torch = pytest.importorskip("torch")
    from speakers.network import Network

    torch.manual_seed(0)
    network = Network()
    network(torch.randn(8, 40, embedding.BANDS) + 1)  # gives the batch normalisation something to fold
    monkeypatch.setattr(embedding, "_weights", network.eval().arrays)
    phrase = phrase_of("neutral", "a")
    frames = np.pad(embedding.log_mel(phrase), ((3, 3), (0, 0)), "edge")
    expected = torch.nn.functional.normalize(network(torch.from_numpy(frames)[None]))
    assert_allclose(embed([phrase]), expected.detach(), atol=1e-4)


def test_a_phrase_is_cut_only_where_the_verdict_changes():
    [phrase] = phrase_of("neutral", "a").phrases
    [(first, last)] = phrase.frames
    pieces = np.zeros(3, PIECE)
    pieces["start"], pieces["end"] = [0, 30, 60], [30, 60, last - first]
    parts = [(part.frames, other) for part, other in cut_by_voice(phrase, pieces, np.array([True, True, False]))]
    assert parts == [([(first, first + 60)], True), ([(first + 60, last)], False)]
    assert [part.frames for part, _ in cut_by_voice(phrase, pieces, np.zeros(3, bool))] == [phrase.frames]


def sentences(corpora, actor, emotions):
    """Return an actor's sentences, without the silence around them."""
    files = sorted(corpora.glob(f"ravdess12/*/03-01-0[{emotions}]-*-{actor:02}.flac"))
    signals = [read_audio(file, RATE).signal[:] for file in files]
    return [x[round(RATE * speech_of(x).start) : round(RATE * speech_of(x).end)] for x in signals]


def test_a_phrase_is_cut_where_another_person_takes_over(corpora):
    question, answer = sentences(corpora, 1, "1")[0], sentences(corpora, 2, "1")[0]
    [phrase] = speech_of(np.r_[question, answer]).phrases
    assert_allclose(phrase.start + pieces_of(phrase)["start"][1:] / 100, [len(question) / RATE], atol=0.3)
    [whole] = speech_of(question).phrases
    assert_allclose(pieces_of(whole)["embedding"], embed([whole]), atol=1e-5)


def test_a_study_loses_its_interviewer_though_the_answers_follow_without_a_pause(corpora, tmp_path):
    questions, rows, seconds = iter(sentences(corpora, 1, "12345")), [], []
    for actor in range(2, 8):
        answers = iter(sentences(corpora, actor, "12"))
        for phase in ("baseline", "task"):
            turns = [(next(questions), next(answers), np.zeros(RATE), next(answers), np.zeros(RATE)) for _ in range(3)]
            samples = np.concatenate([part for turn in turns for part in turn])
            write(tmp_path / f"{actor}-{phase}.wav", samples + np.random.default_rng(0).normal(0, 1e-4, len(samples)))
            rows.append({"file": f"{actor}-{phase}.wav", "speaker": actor, "phase": phase})
            seconds.append(np.sum([[len(turn[0]), len(turn[1]) + len(turn[3])] for turn in turns], axis=0) / RATE)
    build("tables/measures.csv", "tables/course.csv", corpus=write_table(tmp_path / "sheet.csv", rows))
    measures, course = pd.read_csv("tables/measures.csv"), pd.read_csv("tables/course.csv")
    totals = measures[["other_voice_seconds", "speech_seconds"]].sum()
    assert_allclose(totals, np.sum(seconds, axis=0), rtol=0.15)
    assert_allclose(
        (course.end - course.start).groupby(course.voice).sum()[["other", "participant"]], totals, rtol=0.01
    )
