"""Nothing that is fitted ever sees test data."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_equal

from support.running import arrays, build, run_job
from support.signals import read_table, table_corpus, word, write, write_table
from vocalsift.corpus.manifest import read_manifest
from vocalsift.systems import SYSTEMS


def first_fold(plan, system, split, **options):
    """Return all that the first fold selected and fitted."""
    job = run_job(plan.stages.scores(system, split, **options))
    stored = arrays(job.outputs[1]) | (arrays(job.needs["selection"][0].outputs[0]) if "selection" in job.needs else {})
    return {name: array for name, array in stored.items() if name.startswith(("0/", "0.0/"))}


@pytest.mark.parametrize("split", ["speaker-independent", "text-independent", "holdout"])
def test_replacing_a_folds_test_data_changes_nothing_that_it_fitted(tmp_path, split):
    table, systems = table_corpus(tmp_path / "corpus"), [name for name in SYSTEMS if name != "encoder"]
    plan = build(corpus=table)
    before = {system: first_fold(plan, system, split) for system in systems}
    leaky = first_fold(plan, "hmm-ga", split, as_published=True)
    tested = arrays(plan.stages.folds(split).outputs[0])["test"][0]
    files = {u.file for u, is_tested in zip(read_manifest(plan.manifest.outputs[0]), tested, strict=True) if is_tested}
    for number, file in enumerate(sorted(files)):
        write(table.parent / file, 0.2 * word("scream", "stranger", "south", number))
    if split != "holdout":  # whose stratified splits follow the labels
        turn = {"neutral": "angry", "angry": "lombard", "lombard": "angry"}
        write_table(
            table, [row | {"label": turn[row["label"]]} if row["file"] in files else row for row in read_table(table)]
        )

    plan = build(corpus=table)
    for system in systems:
        assert before[system]
        assert_equal(first_fold(plan, system, split), before[system], system)
    with pytest.raises(AssertionError):  # the same comparison does catch the procedure that leaks
        assert_equal(first_fold(plan, "hmm-ga", split, as_published=True), leaky)


def test_shuffled_labels_score_chance_unless_selection_sees_the_test_data(tmp_path):
    table = table_corpus(tmp_path / "corpus", "abcdefghij", texts=("mark", "nav", "zero", "gain", "oh"))
    rows = read_table(table)
    labels = np.random.default_rng(0).permutation([row["label"] for row in rows])
    write_table(table, [row | {"label": label} for row, label in zip(rows, labels, strict=True)])
    systems = ["bayes-sffs", "bayes-ga-sffs"]
    build(
        "tables/optimism.json",
        "tables/tableIII.json",
        corpus=table,
        report={"systems": systems},
        bayes={"max_features": 12},
        folds={"n_repeats": 10},
    )
    for row in read_table("tables/optimism.csv"):
        assert float(row["nested"]) == pytest.approx(33.3, abs=8)
        assert float(row["speaker_independent"]) == pytest.approx(33.3, abs=10)
        assert float(row["as_published"]) > 45


def test_every_test_utterance_is_scored_even_if_another_fold_trims_it(tmp_path):
    table = table_corpus(tmp_path / "corpus")
    build("tables/predictions/bayes-ga-sffs.json", "tables/trimmed.json", corpus=table, protocol="speaker-independent")
    assert sum(int(row["trimmed"]) for row in read_table("tables/trimmed.csv")) == 4 * 3
    assert sorted(row["file"] for row in read_table("tables/predictions/bayes-ga-sffs.csv")) == [
        row["file"] for row in read_table(table)
    ]


@pytest.mark.parametrize(
    ("corpus", "system", "least"),
    [
        ("emodb4", "hmm-ga", 73),
        ("emodb4", "bayes-sffs", 72),
        ("emodb4", "bayes-ga-sffs", 72),
        ("emodb4", "acoustic", 85),
        ("ravdess12", "acoustic", 58),
    ],
)
def test_accuracy_on_real_speech_with_speakers_unseen(corpora, corpus, system, least):
    build(f"tables/predictions/{system}.json", corpus=corpora / corpus, protocol="speaker-independent", small=False)
    assert json.loads(Path(f"tables/predictions/{system}.json").read_text())["uar"] >= least
