import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from vocalsift import Model
from vocalsift.base.arrays import nest, unnest
from vocalsift.inference.migration import FORMER_LEARNERS, MIGRATIONS, N_ACOUSTIC
from vocalsift.inference.model_file import FORMAT_VERSION, model_bytes, read_model
from vocalsift.systems.catalogue import LEARNERS
from vocalsift.systems.dataset import Dataset

STORED = Path(__file__).parent / "stored"
MAKE = runpy.run_path(str(STORED / "make.py"))
EVERY_MODEL = pytest.mark.parametrize(
    ("version", "system"), [(version, system) for version in range(1, FORMAT_VERSION + 1) for system in MAKE["SYSTEMS"]]
)


@EVERY_MODEL
def test_stored_models_of_every_format_still_give_their_probabilities(version, system):
    """They were trained on synthetic speech. A change of features that fails this needs a new format."""
    expected = json.loads((STORED / f"{version}.json").read_text())[system]
    model = Model(STORED / f"{version}-{system}.npz")
    found = [model.predict(samples, 16000, assume_speech=True).probabilities for samples in MAKE["probes"]()]
    assert [list(own) for own in found] == [list(own) for own in expected]
    assert_allclose(
        np.log([list(own.values()) for own in found]),
        np.log([list(own.values()) for own in expected]),
        rtol=0.02,
        atol=0.02,
    )


@EVERY_MODEL
def test_a_migrated_model_is_saved_in_todays_format_and_opens_unchanged(version, system):
    stored = read_model(STORED / f"{version}-{system}.npz")
    Path("again.npz").write_bytes(model_bytes(stored))
    again = read_model("again.npz")
    assert again.description == stored.description
    np.testing.assert_equal(again.arrays, stored.arrays)
    assert again.description.speakers == ({"table": list("abcd")} if version >= 3 else None)


@pytest.mark.parametrize("equal_lengths", [False, True])
def test_an_encoder_model_of_format_2_keeps_its_formula(equal_lengths):
    rng = np.random.default_rng(0)
    inputs = {"layers": np.array([2, 4]), "mean": rng.normal(size=(2, 5)), "scale": rng.random((2, 5))}
    acoustic = {"mean": rng.normal(size=N_ACOUSTIC), "scale": rng.random(N_ACOUSTIC)}
    acoustic |= {"weights": rng.normal(size=(N_ACOUSTIC, 3)) / 60, "bias": rng.normal(size=3)}
    old = {"weights": rng.normal(size=(3, 2, 5)), "bias": rng.normal(size=3)} | nest("acoustic", acoustic)
    old |= nest("inputs", inputs | {"equal_lengths": np.array(equal_lengths)})
    described = json.loads(str(np.load(STORED / "2-encoder.npz")["description"]))
    arrays = MIGRATIONS[3](described, MIGRATIONS[2](described, nest("model", old)))

    layers, statistics = 5 * rng.normal(size=(7, 2, 5)), 5 * rng.normal(size=(7, N_ACOUSTIC))
    standard = np.clip((layers - inputs["mean"]) * inputs["scale"], -3, 3)
    if equal_lengths:
        standard /= np.sqrt(np.mean(standard**2, axis=2, keepdims=True))
    expected = np.einsum("rlw,klw->rk", standard, old["weights"]) + old["bias"] + acoustic["bias"]
    expected += np.clip((statistics - acoustic["mean"]) * acoustic["scale"], -3, 3) @ acoustic["weights"]
    readers = {"embedding": layers.reshape(7, -1).__getitem__, "acoustic": statistics.__getitem__}
    learner = (LEARNERS | FORMER_LEARNERS)[described["learner"]]()
    found = learner.scores(unnest("model", arrays), Dataset(readers, np.arange(7), np.zeros(7, int)))
    assert_allclose(found, expected, atol=1e-4)
    assert described["settings"]["encoder"]["layers"] == [2, 4]


def test_a_model_of_format_3_that_named_no_layers_keeps_the_means_of_all_of_them():
    described = json.loads(str(np.load(STORED / "3-encoder.npz")["description"]))
    described["settings"]["encoder"]["layers"] = None
    MIGRATIONS[3](described, {})
    encoder = described["settings"]["encoder"]
    assert (encoder["model"], encoder["layers"], encoder["deviations"]) == ("openai/whisper-tiny", [1, 2, 3, 4], False)
