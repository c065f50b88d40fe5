"""Usage: PYTHONPATH=tools:tests python -m is_speech CORPORA SOUND_FONT

CORPORA holds emodb7, banglaser, crema-d, speechocean762 and sounds. SOUND_FONT is FluidR3_GM.sf2. It needs
pyfluidsynth from PyPI, and on Debian the packages libfluidsynth3 and fluid-soundfont-gm.

Run this whenever the `acoustic` statistics or the phrases change; it takes about seven minutes. It prints the errors
of a cross-validation that leaves out one corpus of speech, and a quarter of the other sounds, at a time.
"""

import sys
import warnings
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import soxr
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from is_speech.examples import KINDS, RATE, SPEECH_KINDS, Clip, Sources
from vocalsift.base.arrays import BoolArray, FloatArray
from vocalsift.dsp.standardising import standardised
from vocalsift.features.is_speech import RATES, WEIGHTS_FILE, Context, SpeechDetector
from vocalsift.features.sets import Acoustic
from vocalsift.settings import Settings
from vocalsift.speech.phrases import find_speech

ROUNDS = 600
# The mean of several small networks depends less on chance than one does, and is itself one network.
NETWORKS = 4
HIDDEN_UNITS = 8
EPOCHS = 15
# The threshold refuses this share of the words of a corpus that was left out. Most of them are noisy or in a room.
REFUSED_WORDS = 0.03
FOLDS = {"emodb7": 0, "speechocean762": 1, "banglaser": 2, "crema-d": 3}
# Real sounds are harder to tell from speech than the synthetic ones, which outnumber them.
KIND_WEIGHTS = {"sound": 2.5, "excerpt of a sound": 2.0, "chair": 0.6}
SETTINGS = Settings()
# Stored models of formats 1 and 2 track pitch like this, so a share of the clips do too.
EARLIER_SETTINGS = SETTINGS.changed({"voicing": {"f0_max": 600.0, "persistence": 0.0}})
EARLIER_SHARE = 0.15
ACOUSTIC = Acoustic()


class Example(NamedTuple):
    """`vectors` has a row for each phrase of a clip."""

    kind: str
    source: str
    is_clean: bool
    rate: int
    vectors: FloatArray
    seconds: list[float]


def measured(clip: Clip, rng: np.random.Generator) -> Example:
    rate = int(rng.choice(RATES))
    settings = EARLIER_SETTINGS if rng.random() < EARLIER_SHARE else SETTINGS
    samples = soxr.resample(clip.samples / (2 * np.abs(clip.samples).max() + 1e-12), RATE, rate)
    phrases = find_speech(samples, rate, settings.voicing).phrases
    if clip.kind in SPEECH_KINDS:  # the others may be its background
        phrases = [max(phrases, key=lambda phrase: phrase.voicing.power.sum())]
    vectors, seconds = np.array([*map(ACOUSTIC.extract, phrases)]), [phrase.seconds for phrase in phrases]
    return Example(clip.kind, clip.source, clip.is_clean, rate, vectors, seconds)


def examples_of(kind: str, sources: Sources) -> list[Example]:
    rng = np.random.default_rng(zlib.crc32(kind.encode()))
    return [measured(clip, rng) for clip in sources.clips(kind, ROUNDS * KINDS[kind])]


def level_free_columns(clip: Clip) -> BoolArray:
    speech = find_speech(clip.samples, RATE, SETTINGS.voicing)
    return np.isclose(ACOUSTIC.extract(speech, peak=0.8), ACOUSTIC.extract(speech, peak=0.1), rtol=0, atol=1e-3)


def fitted(examples: list[Example], columns: BoolArray) -> SpeechDetector:
    counts = np.array([len(example.vectors) for example in examples])
    truth = np.repeat([example.kind in SPEECH_KINDS for example in examples], counts)
    rows = np.repeat([RATES.index(example.rate) for example in examples], counts)
    vectors = np.vstack([example.vectors for example in examples])
    mean = np.array([vectors[rows == row].mean(axis=0) for row in range(len(RATES))])
    deviation = np.array([vectors[rows == row].std(axis=0) + 1e-4 for row in range(len(RATES))])
    for row in range(len(RATES)):
        vectors[rows == row] = standardised(vectors[rows == row], mean[row], 1 / deviation[row])

    # The phrases of one clip are much alike, so together they weigh less than their number.
    shares = np.repeat(counts**-0.5 * [KIND_WEIGHTS.get(example.kind, 1) for example in examples], counts)
    inputs = vectors.compress(columns, axis=1)
    networks = [_network(inputs, truth, shares, seed) for seed in range(NETWORKS)]
    hidden_weights = np.zeros((len(columns), NETWORKS * HIDDEN_UNITS), np.float16)  # half the file's size
    hidden_weights[columns] = np.hstack([network.coefs_[0] for network in networks])
    hidden_bias = np.hstack([network.intercepts_[0] for network in networks])
    weights = np.hstack([network.coefs_[1][:, 0] for network in networks]) / NETWORKS
    bias = np.mean([network.intercepts_[1] for network in networks])
    return SpeechDetector(mean, deviation, hidden_weights, hidden_bias, weights, bias)


def _network(inputs: FloatArray, truth: BoolArray, shares: FloatArray, seed: int) -> MLPClassifier:
    network = MLPClassifier((HIDDEN_UNITS,), alpha=1.0, learning_rate_init=3e-4, max_iter=EPOCHS, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return network.fit(inputs, truth, sample_weight=shares)


def fold_of(example: Example) -> int:
    """A corpus of speech is left out whole, as its other speakers would flatter the model. The rest is dealt out."""
    return FOLDS.get(example.source, zlib.crc32(example.source.encode()) % len(FOLDS))


def held_out_log_odds(examples: list[Example], columns: BoolArray) -> list[FloatArray]:
    training_sets = ([example for example in examples if fold_of(example) != fold] for fold in range(len(FOLDS)))
    without = [fitted(training_set, columns) for training_set in training_sets]
    return [without[fold_of(example)].log_odds(example.vectors, example.rate) for example in examples]


def main(corpora: Path, sound_font: Path) -> None:
    sources = Sources(corpora, sound_font)
    examples = [example for kind in KINDS for example in examples_of(kind, sources)]
    write_model(examples, np.all([level_free_columns(clip) for clip in sources.clips("sentence", 4)], axis=0))


def write_model(examples: list[Example], columns: BoolArray) -> None:
    held_out = list(zip(examples, held_out_log_odds(examples, columns), strict=True))
    threshold = np.quantile([odds[0] for example, odds in held_out if example.kind == "word"], REFUSED_WORDS)
    detector = fitted(examples, columns)
    np.savez_compressed(WEIGHTS_FILE, **detector._replace(bias=detector.bias - threshold)._asdict())

    table = pd.DataFrame(examples)
    passes = [any(map(Context().is_speech, odds - threshold, example.seconds)) for example, odds in held_out]
    table["percent wrong"] = 100 * (table["kind"].isin(SPEECH_KINDS) != passes)
    print(table.pivot_table("percent wrong", "kind", ["is_clean", "rate"]).round(1))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
