import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.signals import vowel
from vocalsift import Refusal
from vocalsift.features import encoder
from vocalsift.features.voicing import track_voicing
from vocalsift.settings import Settings


def embedded(samples, model, rate=16000):
    samples = samples.astype(np.float32)
    return encoder.extract(
        samples, rate, track_voicing(samples, rate, **vars(Settings().voicing)), model=model, revision=None
    )


def test_on_thirty_seconds_our_pass_through_whisper_equals_its_own():
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    samples, name = np.tile(vowel(), 30), "openai/whisper-tiny"
    inputs = transformers.AutoFeatureExtractor.from_pretrained(name)(samples, sampling_rate=16000, return_tensors="pt")
    with torch.inference_mode():
        states = (
            transformers.AutoModel.from_pretrained(name)
            .encoder(inputs.input_features, output_hidden_states=True)
            .hidden_states
        )
    assert_allclose(embedded(samples, name)[:768], torch.cat([states[2][0].mean(0), states[3][0].mean(0)]), atol=1e-3)


def test_another_kind_of_encoder_loads_from_a_folder(tmp_path):
    transformers = pytest.importorskip("transformers")
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 16,
        "conv_dim": [8] * 7,
    }
    transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(**sizes)).save_pretrained(tmp_path / "own")
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path / "own")
    for samples in (vowel(rate=8000), vowel(seconds=0.03, rate=8000), np.tile(vowel(rate=8000), 35)):
        assert np.isfinite(embedded(samples, str(tmp_path / "own"), 8000)).sum() == 4 * 16
    with pytest.raises(Refusal, match=r"encoder\.model"):
        embedded(vowel(), str(tmp_path))


def test_nothing_else_imports_torch():
    code = "import sys, vocalsift as v, vocalsift.planning.plan, vocalsift.commands.predict"
    code += "; [getattr(v, n) for n in v.__all__]"
    assert subprocess.run([sys.executable, "-c", f"{code}; sys.exit('torch' in sys.modules)"]).returncode == 0
