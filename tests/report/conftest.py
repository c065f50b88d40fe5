"""Whole reports, each made once."""

import numpy as np
import pytest
import soundfile

from support.reports import HOSTILE, SEGMENTS_FILE, report_in
from support.signals import read_table, table_corpus, write, write_table


@pytest.fixture(scope="session")
def synthetic(tmp_path_factory):
    """Every system and both papers, on SPHERE files."""
    return report_in(tmp_path_factory.mktemp("report"), selection={"m_sweep": [4]})


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """Two speakers, no neutral label, and names that look like markup, formulas, paths and our own columns."""
    table = table_corpus(
        tmp_path_factory.mktemp("corpus") / '{it\'s} "a" #1? 100% 数据',
        ["=1+1", "../x</script><b>"],
        {HOSTILE: "neutral", "n": "angry", "怒り": "lombard"},
        ("mark", "nav", "oh"),
    )
    report = {"systems": ["hmm-ga", "bayes-sffs", "acoustic"], "seeds": 1, "robustness": [], "groups": ["speaker"]}
    return report_in(tmp_path_factory.mktemp("report"), corpus=table, report=report)


@pytest.fixture(scope="session")
def ratings(tmp_path_factory):
    """Segments of one long file, rated by three listeners. The rating of the tenth is far too high."""
    folder, rng = tmp_path_factory.mktemp("report"), np.random.default_rng(0)
    words = table_corpus(tmp_path_factory.mktemp("words"), "abcdef", {"1": "neutral", "4": "angry"})
    rows, signals, start = [], [], 0
    for number, row in enumerate(read_table(words)):
        signals.append(soundfile.read(words.parent / row["file"])[0])
        answers = (9 if number == 9 else int(row["label"])) + rng.normal(0, 0.3, 3).round(2)
        rows.append(
            {"file": SEGMENTS_FILE, "start": start / 16000, "end": (start + len(signals[-1])) / 16000}
            | {"speaker": row["speaker"], "age": 20 + 5 * "abcdef".index(row["speaker"]), "arousal": answers.mean()}
            | dict(zip(["r1", "r2", "r3"], answers, strict=True))
        )
        start += len(signals[-1])
    write(folder / "corpus" / SEGMENTS_FILE, np.concatenate(signals))
    return report_in(
        folder,
        corpus={"path": str(write_table(folder / "corpus/ratings.csv", rows)), "raters": ["r1", "r2", "r3"]},
        target="arousal",
        augment={"copies": 0},
        systems={"ridge": {"features": "voice", "model": "sklearn.linear_model.Ridge", "options": {"alpha": 30}}},
        report={"systems": ["hmm-ga", "ridge", "acoustic"], "seeds": 1, "robustness": [], "groups": ["age"]},
    )
