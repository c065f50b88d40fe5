"""What each change puts out of date. A job is run again exactly when its key changes."""

import os
import shutil
from pathlib import Path

import pytest

from support.running import FIXTURE, build, run_job
from support.signals import read_table, table_corpus, word, write, write_table
from vocalsift import Refusal
from vocalsift.config import dotted_keys, load_settings
from vocalsift.planning import sources
from vocalsift.settings import Settings

# Short names for some products, and for the stages that they rest on.
PRODUCTS = {
    "mfcc": "tables/table2.json",
    "static": "tables/table5.json",
    "ga": "tables/table6.json",
    "sffs": "tables/tableII.json",
    "trim": "tables/tableIII.json",
    "acoustic": "tables/predictions/acoustic.json",
    "encoder": "tables/predictions/encoder.json",
}
SCORES = set(PRODUCTS)
HMMS, SEARCHED, BAYES, LINEAR = {"mfcc", "static", "ga"}, {"static", "ga"}, {"sffs", "trim"}, {"acoustic", "encoder"}
FEATURES = {"voiced", "frames", "utterance", "statistics", "embedding"}

# For each setting: another value, and the features and scores that it must change. No others may.
EFFECTS = {
    "seed": (1, SCORES - {"mfcc"}),
    "corpus.path": ("other/corpus.csv", SCORES),
    "corpus.format": ("table", set()),
    "corpus.pattern": (r"(?P<label>[0-3])(?P<text>\d)\.", SCORES),
    "corpus.rename": ({"lombard": "angry"}, SCORES),
    "corpus.labels": (["angry", "neutral"], SCORES),
    "corpus.neutral": ("angry", set()),
    "corpus.rate": (8000, FEATURES | SCORES),
    "protocol": ("speaker-independent", SCORES),
    "as_published": (True, SEARCHED | BAYES),
    "standardise_speakers": (True, SCORES),
    "selection.method": ("forward", SEARCHED),
    "selection.m": (7, {"ga"}),
    "selection.m_static": (3, {"static"}),
    "selection.candidates": (["mfcc"], SEARCHED),
    "selection.m_sweep": ([3], set()),
    "hmm.engine": ("pomegranate", HMMS),
    "bayes.compression": ("none", BAYES),
    "encoder.model": ("openai/whisper-tiny", {"embedding", "encoder"}),
    "encoder.revision": ("abc", {"embedding", "encoder"}),
    "report.systems": (["acoustic"], set()),
    "folds.max_groups": (2, HMMS),
    "folds.n_folds": (2, HMMS),
    "emphasis": (0.9, FEATURES - {"voiced", "embedding"} | SCORES),
    "shard_minutes": (0.1, set()),
    # The numbers of these sections are changed a little.
    "selection": (None, SEARCHED),
    "ga": (None, SEARCHED),
    "hmm": (None, HMMS),
    "bayes": (None, BAYES),
    "adaptive_ga": (None, {"trim"}),
    "linear": (None, LINEAR),
    "folds": (None, BAYES | LINEAR),
    "voicing": (None, FEATURES | SCORES),
    "contours": (None, {"utterance"} | BAYES),
    "synthetic": (None, SCORES),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    table_corpus(folder / "corpus")
    table_corpus(folder / "other", "xyz")
    return folder


@pytest.fixture(autouse=True)
def every_extra_is_installed(monkeypatch):
    for module in ("config", "planning.stages"):
        monkeypatch.setattr(f"vocalsift.{module}.find_spec", lambda name: True)


def keys(plan):
    found = {name: plan.job(path).needs["scores"][0].key for name, path in PRODUCTS.items()}
    found |= {name: plan.stages.shards(name.replace("statistics", "acoustic"))[0].key for name in FEATURES}
    return found | {"report": plan.job("report.html").key}


def changed(before, after):
    return {name for name in before if before[name] != after[name]}


@pytest.mark.parametrize("key", dotted_keys())
def test_each_setting_puts_out_of_date_what_it_affects_and_no_more(folder, monkeypatch, key):
    monkeypatch.chdir(folder)
    section, _, name = key.partition(".")
    value, expected = EFFECTS.get(key) or EFFECTS[section]
    if value is None:
        old = load_settings([FIXTURE]).only([key])[section][name]
        value = (not old) if isinstance(old, bool) else old + 2 if isinstance(old, int) else old * 0.9
    base = {"corpus": {} if section == "synthetic" else {"path": "corpus"}}
    overrides = base | {section: base.get(section, {}) | {name: value} if name else value}
    assert changed(keys(build(**base)), keys(build(**overrides))) == expected | {"report"}


def test_a_job_cannot_read_a_setting_that_it_is_not_keyed_by():
    settings = Settings.exactly(Settings().only(["selection.m", "hmm"]))
    assert (settings.selection.m, settings.hmm.n_states) == (48, 5)
    for read in (lambda: settings.seed, lambda: settings.selection.method):
        with pytest.raises(AttributeError):
            read()


def test_replaced_audio_and_edited_labels_change_scores_and_touching_does_not(folder):
    table = Path(shutil.copytree(folder / "corpus", "corpus"), "corpus.csv")
    before = keys(build(corpus=table))
    os.utime("corpus/000.wav", (1, 1))
    assert changed(before, keys(build(corpus=table))) == set()
    write("corpus/000.wav", word("neutral", "a", "oh"))
    os.utime("corpus/000.wav", (1, 1))
    assert changed(before, replaced := keys(build(corpus=table))) == SCORES | {"report"}
    write_table(table, [row | {"label": "angry"} if row["file"] == "001.wav" else row for row in read_table(table)])
    assert changed(replaced, keys(build(corpus=table))) == SCORES | {"report"}


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("features/pitch.py", FEATURES | SCORES),
        ("features/teager.py", {"frames", "statistics"} | HMMS | LINEAR),
        ("features/contours.py", {"utterance"} | BAYES),
        ("selection/genetic.py", HMMS),
        ("models/hmm_native.py", HMMS),
        ("selection/removal.py", BAYES),
        ("report/page.css", set()),
        ("report/figures/heat_maps.py", set()),
    ],
)
def test_changed_code_puts_its_stages_out_of_date(folder, monkeypatch, tmp_path, file, expected):
    def forget():
        for function in (sources._source, sources._imports, sources.reachable, sources._digests, sources.code_digest):
            function.cache_clear()

    plan = build(corpus=folder / "corpus")
    before = keys(plan)
    copy = shutil.copytree(sources.PACKAGE, tmp_path / "vocalsift", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / file).write_text((copy / file).read_text() + "\n")
    with monkeypatch.context() as patch:
        patch.setattr(sources, "PACKAGE", copy)
        forget()
        after = keys(build(corpus=folder / "corpus"))
    forget()
    assert changed(before, after) == expected | {"report"}


def test_a_new_speaker_or_file_is_all_that_is_extracted(folder, monkeypatch):
    from vocalsift.steps import extraction

    table = Path(shutil.copytree(folder / "corpus", "corpus"), "corpus.csv")
    rows, opened, read = read_table(table), [], extraction.read_utterance
    monkeypatch.setattr(extraction, "read_utterance", lambda u, rate: opened.append(u.file) or read(u, rate))
    build("tables/table2.json", corpus=write_table(table, [row for row in rows if row["speaker"] != "b"]))
    opened.clear()
    write("corpus/000.wav", word("neutral", "a", "oh"))
    plan = build("tables/table2.json", corpus=write_table(table, rows))
    assert set(opened) == {"000.wav", *(row["file"] for row in rows if row["speaker"] == "b")}
    assert len(plan.outdated_features()) == 2  # the first run's voiced segments and frames

    grown = Path("tables/table2.csv").read_bytes()
    shutil.rmtree("results")
    assert len(build("tables/table2.json", corpus=table, shard_minutes=0.05).stages.corpus.shards) > 5
    assert Path("tables/table2.csv").read_bytes() == grown


def test_a_file_that_changes_after_the_check_is_refused(folder):
    table = Path(shutil.copytree(folder / "corpus", "corpus"), "corpus.csv")
    job = build(corpus=table).stages.shards("voiced")[0]
    write("corpus/000.wav", word("neutral", "a", "oh"))
    with pytest.raises(Refusal, match="changed during the run"):
        run_job(job)
