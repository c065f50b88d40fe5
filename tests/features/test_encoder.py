import json
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("torch")
pytest.importorskip("transformers")

import torch
import transformers
from safetensors.torch import load_file, save_file

from support.signals import vowel, word
from vocalsift.base.errors import Refusal
from vocalsift.features.encoder import embedding, source
from vocalsift.features.encoder.embedding import embed, load_networks
from vocalsift.features.encoder.graph import Graph, GraphNetwork, onnxruntime
from vocalsift.features.encoder.whisper import mel_filters
from vocalsift.settings import Settings
from vocalsift.settings.linear import W2V_BERT, EncoderSettings
from vocalsift.speech.phrases import find_speech

TINY = "openai/whisper-tiny"


def speech_in(samples, rate=16000):
    return find_speech(samples.astype(np.float32), rate, Settings().voicing)


def embedded(samples, model, rate=16000, **options):
    speech = speech_in(samples, rate)
    return embed(speech.signal, rate, speech.voicing, EncoderSettings(model=str(Path(model).resolve()), **options))


def network_of(model, **options):
    return load_networks(EncoderSettings(model=str(model), **options))[0]


@pytest.fixture(scope="module")
def words():
    return [word(style, "a", text).astype(np.float32) for style in ("neutral", "angry") for text in ("mark", "zero")]


def small_whisper(width):
    torch.manual_seed(0)
    sizes = {"d_model": width, "encoder_ffn_dim": 2 * width, "encoder_layers": 3, "encoder_attention_heads": 2}
    decoder = {"decoder_layers": 1, "decoder_attention_heads": 2, "decoder_ffn_dim": 8, "vocab_size": 4}
    tokens = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"], 0)
    return transformers.WhisperModel(transformers.WhisperConfig(**sizes, **decoder, **tokens))


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    small_whisper(128).save_pretrained(folder)
    return folder


def small_w2v_bert(folder, kind=transformers.Wav2Vec2BertModel, **changes):
    """Every weight is random, so that no bias of 0 or gain of 1 can hide a mistake."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 8, "num_attention_heads": 4, "intermediate_size": 48}
    network = kind(transformers.Wav2Vec2BertConfig(**sizes, **changes)).eval()
    for weight in network.parameters():
        weight.data += 0.2 * torch.randn_like(weight)
    network.save_pretrained(folder)
    transformers.SeamlessM4TFeatureExtractor().save_pretrained(folder)
    return network.base_model


@pytest.fixture(scope="module")
def w2v_bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("w2v-bert")
    small_w2v_bert(folder)
    return folder


def states_by_transformers(network, samples):
    inputs = transformers.SeamlessM4TFeatureExtractor()(
        samples, sampling_rate=16000, padding=False, return_tensors="pt"
    )
    with torch.inference_mode():
        return torch.cat(network(**inputs, output_hidden_states=True).hidden_states[1:]).numpy()


@pytest.mark.parametrize("n_samples", [1600, 1760, 50_000], ids=["8 frames", "9 frames", "beyond the longest distance"])
@pytest.mark.parametrize("kind", [transformers.Wav2Vec2BertModel, transformers.Wav2Vec2BertForSequenceClassification])
def test_our_w2v_bert_equals_that_of_transformers(kind, n_samples, words, tmp_path):
    network, samples = small_w2v_bert(tmp_path, kind), np.resize(np.concatenate(words)[2000:], n_samples)
    ours = network_of(tmp_path, layers=[1, 2, 5], low_precision=False)
    assert isinstance(ours, GraphNetwork)
    assert_allclose(ours.states(samples), states_by_transformers(network, samples)[[0, 1, 4]], atol=2e-3)


def test_another_form_of_w2v_bert_is_left_to_transformers(tmp_path, words):
    network = small_w2v_bert(tmp_path, position_embeddings_type="rotary")
    assert_allclose(network_of(tmp_path).states(words[0]), states_by_transformers(network, words[0]), atol=1e-4)


def test_the_default_encoder_equals_that_of_transformers_and_8_bits_move_it_little(words):
    encoder = source.pinned(EncoderSettings()).each[0]
    config = transformers.Wav2Vec2BertConfig(**source.architecture(encoder).config | {"num_hidden_layers": 6})
    with torch.device("meta"):
        network = transformers.Wav2Vec2BertModel(config).eval()
    weights = {name: torch.from_numpy(tensor.read()) for name, tensor in source.fetched_tensors(encoder).items()}
    assert network.load_state_dict(weights, strict=False, assign=True).missing_keys == ["masked_spec_embed"]
    expected = np.array([states_by_transformers(network, samples).mean(axis=1) for samples in words])
    exact, quantised = (
        np.array([network_of(W2V_BERT, low_precision=low).states(samples).mean(axis=1) for samples in words])
        for low in (False, True)
    )
    assert_allclose(exact, expected, atol=1e-3)
    assert 0 < np.linalg.norm(quantised - exact) < 0.3 * np.linalg.norm(exact - exact.mean(axis=0))


def test_an_embedding_holds_each_layers_means_and_deviations_under_their_names(w2v_bert, whisper):
    samples = vowel(seconds=0.5).astype(np.float32)
    speech, settings = speech_in(samples), EncoderSettings(model=[str(w2v_bert), str(whisper)], layers=[None, [3]])
    found = dict(zip(source.column_names(settings), embed(speech.signal, 16000, speech.voicing, settings), strict=True))
    assert len(found) == 2 * (2 * 32 + 128)
    for name, states in {
        "encoder1_layer2": network_of(w2v_bert).states(speech.signal)[1],
        "encoder2_layer3": network_of(whisper).states(speech.signal)[2],
    }.items():
        assert found[f"{name}_7"] == pytest.approx(statistics.fmean(states[:, 7].tolist()), abs=1e-5)
        assert found[f"{name}_sd_7"] == pytest.approx(statistics.pstdev(states[:, 7].tolist()), abs=1e-5)
    means = [value for name, value in found.items() if name.startswith("encoder1") and "sd" not in name]
    assert_array_equal(embedded(samples, w2v_bert, deviations=False), means)


def test_on_thirty_seconds_our_whisper_equals_that_of_transformers(words):
    samples = np.resize(np.concatenate(words), 30 * 16000)
    inputs = transformers.AutoFeatureExtractor.from_pretrained(TINY)(samples, sampling_rate=16000, return_tensors="pt")
    network = transformers.AutoModel.from_pretrained(TINY).encoder
    network.layer_norm = torch.nn.Identity()  # ours is the top layer's own output
    with torch.inference_mode():
        states = network(inputs.input_features, output_hidden_states=True).hidden_states
    assert_allclose(
        network_of(TINY, low_precision=False).states(samples).mean(1), torch.cat(states[1:]).mean(1), atol=1e-3
    )


@pytest.mark.parametrize("n_bands", [80, 128])
def test_the_mel_filters_are_those_of_transformers(n_bands):
    assert_allclose(mel_filters(n_bands).T, transformers.WhisperFeatureExtractor(n_bands).mel_filters, atol=1e-7)


def test_low_precision_moves_an_embedding_far_less_than_the_speech_does(words):
    networks = (network_of(TINY, layers=[1, 2], low_precision=low) for low in (False, True))
    exact, quantised = (np.array([network.states(samples).mean(1) for samples in words]) for network in networks)
    assert 0 < np.linalg.norm(quantised - exact) < 0.3 * np.linalg.norm(exact - exact.mean(axis=0))


@pytest.mark.parametrize("floor", [None, -1.0])
def test_the_largest_8_bit_products_do_not_saturate_and_an_empty_row_gives_the_bias(floor):
    rows = np.float32([[1] * 256, [-1] * 256, [0] * 256, [1000] * 256])
    weights, bias = np.float32([[3] * 256, [-3] * 256, [0] * 256]), np.float32([1, 2, 3])
    graph = Graph(None, {}, low_precision=True)
    session = graph.session(graph.input("rows").product(weights, bias, floor), "cpu")
    assert_allclose(session.run(None, {"rows": rows})[0], rows @ weights.T + bias, rtol=1e-5, atol=1e-3)


@pytest.mark.parametrize("low_precision", [False, True])
@pytest.mark.parametrize(("family", "size"), [("whisper", 3 * 2 * 128), ("w2v_bert", 2 * 2 * 32)])
def test_neither_order_nor_threads_change_a_bit_at_any_length(low_precision, family, size, words, request):
    folder = request.getfixturevalue(family)

    def vector(samples):
        return embedded(samples, folder, low_precision=low_precision)

    signals = [*words, np.tile(words[1], 70), vowel(seconds=0.03)]
    alone = [vector(samples) for samples in signals]
    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(list(pool.map(vector, signals[::-1]))[::-1], alone)
    assert {(vector.shape, vector.dtype) for vector in alone} == {((size,), np.dtype(np.float32))}
    assert np.isfinite(alone).all()


def test_some_layers_are_those_among_all_of_them(whisper, words):
    assert_array_equal(embedded(words[0], whisper, layers=[2]), embedded(words[0], whisper)[256:512])
    with pytest.raises(Refusal, match=r"layer 4, and .* has 3"):
        embedded(words[0], whisper, layers=[4])


def test_whisper_is_the_same_however_its_weights_are_stored(words):
    network = small_whisper(48).bfloat16().float()
    network.save_pretrained("single")
    network.save_pretrained("shards", max_shard_size="100KB")
    network.config.save_pretrained("pickled")
    torch.save(network.state_dict(), "pickled/pytorch_model.bin")
    network.bfloat16().save_pretrained("bfloat16")
    assert not Path("shards/model.safetensors").exists()
    for folder in ("shards", "pickled", "bfloat16"):
        assert_array_equal(embedded(words[0], folder), embedded(words[0], "single"))


def small_relative(family, folder):
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}
    config = getattr(transformers, f"{family}Config")(**sizes, conv_dim=[8] * 7, do_stable_layer_norm=True)
    network = transformers.AutoModel.from_config(config).eval()
    network.save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return network


@pytest.mark.parametrize("family", ["Wav2Vec2", "Hubert", "WavLM"])
def test_wav2vec2_and_its_relatives_give_their_own_hidden_states(family, tmp_path):
    network = small_relative(family, tmp_path)
    inputs = transformers.Wav2Vec2FeatureExtractor()(
        speech_in(vowel()).signal, sampling_rate=16000, return_tensors="pt"
    )
    with torch.inference_mode():
        expected = torch.cat(network(**inputs, output_hidden_states=True).hidden_states[1:]).mean(1)
    assert_allclose(embedded(vowel(), tmp_path, deviations=False), expected.ravel(), atol=1e-5)
    assert_array_equal(embedded(vowel(), tmp_path, layers=[1]), embedded(vowel(), tmp_path)[:32])
    assert np.isfinite(embedded(vowel(seconds=0.03, rate=8000), tmp_path, 8000)).all()


@pytest.mark.parametrize("fault", ["prefixed", "missing", "misshapen"])
def test_a_checkpoint_that_does_not_fill_the_network_is_refused(fault, tmp_path):
    small_relative("Wav2Vec2", tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    one = "encoder.layers.0.attention.q_proj.weight"
    changed = {
        "prefixed": {f"module.backbone.{name}": array for name, array in weights.items()},
        "missing": {name: array for name, array in weights.items() if name != one},
        "misshapen": weights | {one: torch.zeros(3, 3)},
    }
    save_file(changed[fault], tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(Refusal, match=r"checkpoint lacks \d+ of the network's weights"):
        embedded(vowel(), tmp_path)


def test_code_in_a_model_folder_is_never_run(tmp_path):
    classes = dict.fromkeys(("AutoConfig", "AutoModel", "AutoFeatureExtractor"), "custom.Custom")
    sizes = {"num_hidden_layers": 2, "hidden_size": 8, "num_attention_heads": 1}
    for name in ("config.json", "preprocessor_config.json"):
        (tmp_path / name).write_text(json.dumps({"model_type": "custom", "auto_map": classes, **sizes}))
    (tmp_path / "model.safetensors").touch()
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(Refusal, match="custom code"):
        embedded(vowel(), tmp_path)
    assert not (tmp_path / "ran").exists()


def test_weights_that_are_cut_short_are_refused(whisper, tmp_path):
    weights = shutil.copytree(whisper, tmp_path / "cut") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(Refusal, match="damaged"):
        embedded(vowel(), weights.parent)


def test_our_graphs_need_neither_torch_nor_transformers_and_report_to_nobody(whisper, w2v_bert):
    code = f"""
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
sys.modules["torch"] = sys.modules["transformers"] = None
from vocalsift.features.encoder.embedding import EncoderSettings, load_networks, np
networks = load_networks(EncoderSettings(model=[{str(whisper)!r}, {str(w2v_bert)!r}]))
assert [network.states(np.ones(1600, "f4")).shape for network in networks] == [(3, 5, 128), (2, 4, 32)]
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_settings_that_go_into_keys_name_the_arithmetic_that_is_used(whisper, tmp_path):
    small_relative("Wav2Vec2", tmp_path)
    assert source.pinned(EncoderSettings(model=str(whisper))).low_precision
    assert not source.pinned(EncoderSettings(model=str(whisper), device="cuda")).low_precision
    assert not source.pinned(EncoderSettings(model=str(tmp_path))).low_precision


@pytest.mark.skipif("CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="it may have a GPU")
def test_a_gpu_that_is_not_there_is_refused(whisper):
    with pytest.raises(Refusal, match="onnxruntime-gpu"):
        embedded(vowel(), whisper, device="cuda")


def test_a_gpu_is_called_from_one_thread_at_a_time(monkeypatch):
    class Device:
        rate = 16000
        busy = most_busy = 0

        def states(self, samples):
            self.busy += 1
            time.sleep(0.01)
            self.most_busy = max(self.most_busy, self.busy)
            self.busy -= 1
            return np.zeros((1, 1, 1))

    device, speech = Device(), speech_in(vowel())
    monkeypatch.setattr(embedding, "load_networks", lambda settings: [device])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: embed(speech.signal, 16000, speech.voicing, EncoderSettings(device="cuda")), range(8)))
    assert device.most_busy == 1
