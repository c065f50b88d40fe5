import json
import re
import shutil
import xml.etree.ElementTree
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import sync_playwright
from sklearn.metrics import balanced_accuracy_score, confusion_matrix

from support.running import arrays, build
from support.signals import read_table, table_corpus, write_table
from vocalsift import Refusal

HOSTILE = "<b>$x_1$&"


def built(factory, make):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := factory.mktemp("report"))
        make()
    return folder


@pytest.fixture(scope="module")
def synthetic(tmp_path_factory):
    return built(tmp_path_factory, lambda: build("report.html", selection={"m_sweep": [4]}))


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """Two speakers, no neutral label, and names that look like markup, formulas, paths and our own columns."""
    table = table_corpus(
        tmp_path_factory.mktemp('{it\'s} "a" 数据'),
        ["=1+1", "../x"],
        {HOSTILE: "neutral", "n": "angry", "怒り": "lombard"},
        ("mark", "nav", "oh"),
    )
    return built(tmp_path_factory, lambda: build("report.html", corpus=table))


def test_the_summary_and_table_6_follow_from_the_prediction_files(synthetic):
    summary = pd.read_csv(synthetic / "tables/summary.csv")
    assert len(summary) == 2 * 8
    for row in summary.itertuples():
        folder = "" if row.protocol == "paper" else "speaker-independent/"
        decisions = pd.read_csv(synthetic / f"tables/predictions/{folder}{row.system}.csv")
        assert row.uar == pytest.approx(100 * balanced_accuracy_score(decisions.true, decisions.predicted), abs=0.006)
        assert row.accuracy == pytest.approx(100 * np.mean(decisions.true == decisions.predicted), abs=0.006)
        assert row.n == decisions.file.nunique()
        assert row.uar_low <= row.uar <= row.uar_high
    table, decisions = (
        pd.read_csv(synthetic / "tables/table6.csv", index_col=0),
        pd.read_csv(synthetic / "tables/predictions/hmm-ga.csv"),
    )
    assert list(table) == ["neutral", "angry", "loud", "lombard", "detected_neutral", "detected_stressed", "n"]
    assert_allclose(
        table.iloc[:, :4],
        100 * confusion_matrix(decisions.true, decisions.predicted, labels=table.index, normalize="true"),
        atol=0.006,
    )
    assert_allclose(table.detected_stressed, table.iloc[:, 1:4].sum(axis=1), atol=0.02)


def test_the_papers_other_tables_have_their_shapes(synthetic):
    assert pd.read_csv(synthetic / "tables/table1.csv")["count"].sum() == 12
    assert np.diag(pd.read_csv(synthetic / "tables/tableI.csv", index_col=0)).mean() == pytest.approx(67.3, abs=0.05)
    for name, n in {"dependent": 3 * 6 * 2, "independent": 3 * 2 * 2}.items():
        pairs = pd.read_csv(synthetic / f"tables/pairwise_text_{name}.csv").groupby("pair", sort=False).n.agg(set)
        assert dict(pairs) == {
            "neutral-angry": {n},
            "neutral-loud": {n},
            "neutral-lombard": {n},
            "neutral-roller": {n * 2 // 3},
        }
    searches = pd.read_csv(synthetic / "tables/searches.csv").pivot(index="m", columns="method", values="j1")
    assert (searches.exchange >= searches.forward).all()
    assert list(pd.read_csv(synthetic / "tables/uar_by_m.csv").m) == [4, 12]
    assert json.loads((synthetic / "tables/uar_by_m.json").read_text())["settings"]["selection"]["m"] == 12
    assert_allclose(pd.read_csv(synthetic / "tables/beside_published.csv").published_uar[-2:], [47.06, 48.91])


def test_every_result_says_that_the_corpus_is_synthetic(synthetic):
    assert all(json.loads(path.read_text())["synthetic"] for path in synthetic.glob("tables/**/*.json"))
    figures = list(synthetic.glob("figures/*.svg"))
    assert len(figures) == len(list(synthetic.glob("figures/*.png"))) == 18
    assert all(
        "Synthetic corpus" in path.read_text()
        for path in [*figures, synthetic / "report.html", synthetic / "tables/table6.tex"]
    )


def test_users_text_stays_text(hostile):
    assert HOSTILE not in (hostile / "report.html").read_text()
    assert r"\textless{}b\textgreater{}\$x\_1\$\&" in (hostile / "tables/table6.tex").read_text()
    assert r"&lt;b&gt;\$x_1\$&amp;" in (hostile / "tables/table6.md").read_text()
    assert HOSTILE in xml.etree.ElementTree.parse(hostile / "figures/confusion_hmm-ga.svg").getroot().itertext()
    assert list(read_table(hostile / "tables/table6.csv")[0]) == ["true", HOSTILE, "n (label)", "怒り", "n"]
    assert {row["speaker"] for row in read_table(hostile / "tables/predictions/hmm-ga.csv")} == {"'=1+1", "../x"}


def test_what_the_corpus_cannot_support_is_left_out_with_the_reason(hostile):
    page, summary = (hostile / "report.html").read_text(), read_table(hostile / "tables/summary.csv")
    assert "acoustic needs 4 training utterances of each label, and speaker-independent leaves 3" in page
    assert "corpus.neutral names none" in page
    assert {row["interval"] for row in summary} == {"these speakers only"}
    assert len(summary) == 2 * 8 - 1


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.parametrize("width", [1400, 360])
def test_the_page_opens_without_errors_requests_or_overflow(synthetic, hostile, width):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for folder in (synthetic, hostile):
            page, events = browser.new_page(viewport={"width": width, "height": 800}), []
            for event in ("console", "pageerror", "request"):
                page.on(event, lambda what, events=events: events.append(getattr(what, "url", str(what))))
            page.goto(address := (folder / "report.html").as_uri())
            assert [event for event in events if not event.startswith("data:")] == [address]
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(
                "document.images.length > 10 && [...document.images].every(image => image.naturalWidth)"
            )
        assert HOSTILE in page.inner_text("header")
        assert page.locator("b").count() == 0


def test_as_published_is_labelled_wherever_it_appears_and_scores_what_sffs_optimised(tmp_path):
    plan = build(
        "tables/tableII.json",
        "tables/table6.json",
        "figures/fig6.svg",
        as_published=True,
        corpus=table_corpus(tmp_path / "c"),
    )
    assert all(
        "as_published" in path.read_text().replace("\\_", "_")
        for path in [*Path("tables").iterdir(), Path("figures/fig6.svg")]
        if path.is_file()
    )
    from vocalsift.steps.loading import dataset
    from vocalsift.steps.task import Task

    from vocalsift.systems.bayes import Trial

    job = plan.job("tables/tableII.json").needs["scores"][0]
    task = Task.from_specification(job.needs["selection"][0].specification(), 1, lambda: None)
    assert (
        Trial(dataset(task), np.arange(48), task.settings).held_out == arrays(job.needs["folds"][0].outputs[0])["test"]
    ).all()


def test_a_text_with_one_speaker_in_a_label_is_left_out_of_that_pair(tmp_path):
    table = table_corpus(tmp_path / "c")
    write_table(
        table,
        [row for row in read_table(table) if (row["label"], row["text"]) != ("angry", "nav") or row["speaker"] == "a"],
    )
    build("tables/pairwise_text_dependent.json", corpus=table)
    assert {row["pair"]: row["n"] for row in read_table("tables/pairwise_text_dependent.csv")} == {
        "neutral-angry": "24",
        "neutral-lombard": "32",
    }
    assert re.search(
        "neutral-angry leaves out 5 utterances of 1 text .*nav", Path("tables/pairwise_text_dependent.json").read_text()
    )
    with pytest.raises(Refusal, match=r"corpus\.neutral"):
        build("tables/pairwise_text_dependent.json", corpus={"path": str(table), "neutral": None})


def test_a_folder_per_label_gets_a_report_without_speakers(tmp_path):
    table = table_corpus(tmp_path / "c", "ab", {"calm": "neutral", "angry": "angry"})
    for row in read_table(table):
        (tmp_path / "sorted" / row["label"]).mkdir(parents=True, exist_ok=True)
        shutil.copy(table.parent / row["file"], tmp_path / "sorted" / row["label"])
    build("report.html", corpus=tmp_path / "sorted", report={"systems": ["acoustic", "hmm-pitch", "bayes-sffs"]})
    assert "This corpus cannot tell" in Path("report.html").read_text()
    assert read_table("tables/optimism.csv")[0]["speaker_independent"] == ""
