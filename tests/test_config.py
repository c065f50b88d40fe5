import inspect
from pathlib import Path

import pytest
import yaml

import vocalsift
from support.running import ROOT
from vocalsift.config import dotted_keys, load_settings, render
from vocalsift.settings import Settings


def loaded(text, **overrides):
    Path("config.yaml").write_bytes(text.encode())
    return load_settings([Path("config.yaml")], overrides)


def test_the_shipped_config_holds_every_setting_and_is_valid():
    shipped = yaml.safe_load((ROOT / "config.yaml").read_text())
    keys = [
        f"{key}.{name}" if name else key
        for key, value in shipped.items()
        for name in (value if isinstance(value, dict) else [""])
    ]
    assert keys == dotted_keys()
    assert load_settings([ROOT / "config.yaml"]).model_fields_set == set(shipped)
    assert loaded(render(Settings())) == Settings()


def test_the_estimators_defaults_are_the_settings():
    defaults = Settings()
    sections = {
        "LeftRightHMM": ["hmm"],
        "SeparabilitySelector": ["selection", "ga"],
        "FloatingSelector": ["bayes"],
        "GaussianBayes": ["bayes"],
    }
    for name, own in sections.items():
        values = {key: value for section in own for key, value in vars(getattr(defaults, section)).items()} | {
            "random_state": 0
        }
        assert all(
            parameter.default == values[key]
            for key, parameter in inspect.signature(getattr(vocalsift, name)).parameters.items()
        )


def test_layers_merge_and_values_stay_as_typed():
    text = "\ufeffselection:\r\n  m: 7\r\n  candidates: [teo]\r\nhmm:\r\ncorpus:\r\n  labels: [No, 007, NA]\r\n"
    settings = loaded(text, selection={"method": "forward", "candidates": "null"})
    assert (settings.selection.m, settings.selection.method, settings.selection.candidates) == (7, "forward", None)
    assert settings.corpus.labels == ["no", "007", "na"]


@pytest.mark.parametrize("path", ["a: b #c", "null", "{x}\\'\"", "数据/ü", "1e3"])
def test_any_path_survives_being_written(path):
    settings = Settings(corpus={"path": path})
    assert loaded(render(settings)) == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("protocl: paper", "protocl is not a setting. Did you mean protocol?"),
        ("m: 4", "Did you mean selection.m?"),
        ("selection: {m: 0}", "selection.m is '0'.*from 1 to 462"),
        ("selection: {m: 500}", "selection.m is '500'.*from 1 to 462"),
        ("selection: {m: many}", "selection.m is 'many'.*integer"),
        ("selection: {m: [4, 8]}", "m_sweep"),
        ("selection: 3", "selection is '3'"),
        ("selection: {method: sideways}", "selection.method.*forward"),
        ("selection: {candidates: [mfc]}", "Did you mean mfcc"),
        ("selection: {candidates: [f0]}", "m=48.*candidates, 3"),
        ("selection: {method: branch-and-bound}", "at most 64 candidates"),
        ("protocol: loso", "speaker-independent"),
        ("corpus: {pattern: '(x'}", "corpus.pattern is not a regular expression"),
        ("corpus: {format: ravdes}", "Did you mean ravdess"),
        ("hmm: {tol: nan}", "hmm.tol"),
        ("seed: 1\nseed: 2", "line 2.*seed is given twice"),
        ("seed: 1\n\tprotocol: paper", "line 2 is not valid YAML"),
        ("- a", "must hold lines"),
        ("seed: !!python/object/apply:os.system [echo]", "not valid YAML"),
        ("seed: -1\nhmm: {n_states: 0}", "(?s)seed.*hmm.n_states"),
    ],
)
def test_a_bad_setting_is_refused_by_name(text, message):
    with pytest.raises(vocalsift.Refusal, match=message):
        loaded(text)
