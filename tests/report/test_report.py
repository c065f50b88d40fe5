import json
import re
import shutil
import xml.etree.ElementTree
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, precision_recall_fscore_support

from support.reports import HOSTILE, methods_in, playable_in, report_in, text_of
from support.running import ROOT, build, study_of
from support.signals import read_table, table_corpus, write_table
from vocalsift import Refusal
from vocalsift.pipeline import catalogue
from vocalsift.pipeline.plan import Plan
from vocalsift.report.definitions import Draft, FigureDefinition, TableDefinition
from vocalsift.report.figures.canvas import new_figure
from vocalsift.report.table import Table

FILE = re.compile(r"\.(csv|png)")
QUICK = {"systems": ["hmm-pitch"]}


def test_the_summary_and_table_6_follow_from_the_prediction_files(synthetic):
    summary = pd.read_csv(synthetic / "tables/summary.csv")
    assert len(summary) == 2 * 8
    for row in summary.itertuples():
        folder = "" if row.protocol == "paper" else "speaker-independent/"
        decisions = pd.read_csv(synthetic / f"tables/predictions/{folder}{row.system}.csv")
        first_seed = 100 * balanced_accuracy_score(decisions.true, decisions.predicted)
        assert min(abs(first_seed - row.seed_low), abs(first_seed - row.seed_high)) < 0.006
        assert row.uar == pytest.approx((row.seed_low + row.seed_high) / 2, abs=0.011)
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
    assert len(figures) == len(list(synthetic.glob("figures/*.png"))) == 21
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
    assert {row["speaker"] for row in read_table(hostile / "tables/predictions/hmm-ga.csv")} == {
        "'=1+1",
        "../x</script><b>",
    }


def test_what_the_corpus_cannot_support_is_left_out_with_the_reason(hostile):
    page, summary = text_of(hostile), read_table(hostile / "tables/summary.csv")
    assert "acoustic needs 4 training utterances of each label, and speaker-independent leaves 3" in page
    assert "corpus.neutral names none" in page
    assert {row["interval"] for row in summary} == {"these speakers only"}
    assert len(summary) == 2 * 3 - 1


def test_as_published_is_labelled_wherever_it_appears(tmp_path):
    plan = build(
        "tables/tableII.csv",
        "tables/table6.csv",
        "figures/fig6.png",
        as_published=True,
        corpus=table_corpus(tmp_path / "c"),
    )
    assert all(
        "as_published" in path.read_text().replace("\\_", "_")
        for path in [*Path("tables").iterdir(), Path("figures/fig6.svg")]
        if path.is_file()
    )
    [scores] = plan.product(Path("tables/tableII.csv")).results
    assert scores.experiment.split.name == "optimised"
    assert scores.selection.experiment.folds[0].train.all()


def test_a_text_with_one_speaker_in_a_label_is_left_out_of_that_pair(tmp_path):
    table = table_corpus(tmp_path / "c")
    write_table(
        table,
        [row for row in read_table(table) if (row["label"], row["text"]) != ("angry", "nav") or row["speaker"] == "a"],
    )
    build("tables/pairwise_text_dependent.csv", corpus=table)
    assert {row["pair"]: row["n"] for row in read_table("tables/pairwise_text_dependent.csv")} == {
        "neutral-angry": "24",
        "neutral-lombard": "32",
    }
    assert re.search(
        "neutral-angry leaves out 5 utterances of 1 text .*nav", Path("tables/pairwise_text_dependent.json").read_text()
    )
    with pytest.raises(Refusal, match=r"corpus\.neutral"):
        build("tables/pairwise_text_dependent.csv", corpus={"path": str(table), "neutral": None})


def test_a_folder_per_label_gets_a_report_without_speakers(tmp_path):
    table = table_corpus(tmp_path / "c", "ab", {"calm": "neutral", "angry": "angry"})
    for row in read_table(table):
        (tmp_path / "sorted" / row["label"]).mkdir(parents=True, exist_ok=True)
        shutil.copy(table.parent / row["file"], tmp_path / "sorted" / row["label"])
    build("report.html", corpus=tmp_path / "sorted", report={"systems": ["hmm-pitch", "bayes-sffs"], "seeds": 1})
    assert "This corpus cannot tell" in text_of(Path())
    assert "effects is left out. Changes in the voice are measured within speakers" in text_of(Path())
    assert "jackknife over utterances" in methods_in(Path())
    assert read_table("tables/optimism.csv")[0]["speaker_independent"] == ""


def test_precision_recall_and_f1_are_those_of_scikit_learn(synthetic):
    decisions = pd.read_csv(synthetic / "tables/predictions/speaker-independent/hmm-mfcc.csv")
    ours = pd.read_csv(synthetic / "tables/by_label.csv").query("system == 'hmm-mfcc'")
    *rates, n = precision_recall_fscore_support(decisions.true, decisions.predicted, labels=ours.label)
    assert_allclose(ours[["precision", "recall", "f1"]].T, 100 * np.array(rates), atol=0.006)
    assert list(ours.n) == list(n)
    assert "Recall (95% CI)F1 (95% CI)" in text_of(synthetic)


def test_the_reliability_bins_add_up_to_the_decisions(synthetic):
    table = pd.read_csv(synthetic / "tables/reliability.csv")
    for system, calibrated_on in {"acoustic": "inner folds", "hmm-ga": "training utterances"}.items():
        decisions = pd.read_csv(synthetic / f"tables/predictions/speaker-independent/{system}.csv")
        bins = table[table.system == system]
        expected = [decisions.filter(like="p_").max(axis=1).mean(), np.mean(decisions.true == decisions.predicted)]
        assert_allclose(np.average(bins[["confidence", "accuracy"]], 0, bins.decisions), 100 * np.array(expected), 1e-3)
        assert set(bins.calibrated_on) == {calibrated_on}
    assert "calibrated only on their own training utterances" in text_of(synthetic)


def test_suspects_are_ranked_by_the_probability_that_acoustic_gives_their_label(synthetic):
    decisions = pd.read_csv(synthetic / "tables/predictions/speaker-independent/acoustic.csv", index_col="file")
    suspects = pd.read_csv(synthetic / "tables/suspects.csv")
    assert suspects.probability.is_monotonic_increasing
    assert sorted(suspects.file) == sorted(decisions.index)
    assert_allclose(suspects.probability, [decisions.loc[row.file, f"p_{row.label}"] for row in suspects.itertuples()])


def test_each_cell_lists_the_utterances_that_it_counts(synthetic):
    playable, labels = playable_in(synthetic), ["neutral", "angry", "loud", "lombard"]
    decisions = pd.read_csv(synthetic / "tables/predictions/speaker-independent/hmm-pitch.csv")
    for (true, predicted), files in decisions.groupby(["true", "predicted"]).file:
        rows = playable["playlists"][f"hmm-pitch {labels.index(true)} {labels.index(predicted)}"]["rows"]
        assert sorted(playable["clips"][str(row)]["name"] for row in rows) == sorted(files)


def test_the_page_answers_first_and_calls_nothing_stressed(synthetic):
    text, summary = text_of(synthetic), pd.read_csv(synthetic / "tables/summary.csv")
    best = summary.loc[summary.query("protocol == 'speaker-independent'").uar.idxmax()]
    assert text.index(f"{best.system}, with {best.uar:.1f}% UAR") < text.index("Casale")
    assert "the test speakers were also in the training data" in text
    assert "stressed" not in text
    assert "More tables and figures" not in text


def test_the_methods_name_what_ran_and_nothing_else(synthetic, ratings):
    papers, own = methods_in(synthetic), methods_in(ratings)
    for phrase in [
        "a synthetic corpus",
        "or 12 for hmm-ga",
        "data augmentation: one copy",
        "2 random seeds (seed = 2007, 2008)",
        "pink noise at an SNR of 10 dB",
    ]:
        assert phrase in papers
        assert phrase not in own
    for phrase in [
        "Ridge(alpha=30)",
        "scikit-learn",
        "CCC",
        "leave-one-speaker-out cross-validation (6 folds)",
        "by age",
        "3 listeners",
    ]:
        assert phrase in own
        assert phrase not in papers
    assert f"numpy {np.__version__}" in own
    assert "Markov" not in own
    for once in ["hidden Markov", "Bayes classifier", "Casale et al.", "Sedaaghi et al.", "462 measures", "(SFFS)"]:
        assert papers.count(once) == 1


def test_no_name_from_the_code_reaches_the_reader(synthetic, ratings):
    for folder in (synthetic, ratings):
        text = re.sub(r"All settings.*?The corpus It holds|The analysis used.*?\. ", "", text_of(folder))
        drawn = [xml.etree.ElementTree.parse(path).getroot().itertext() for path in folder.glob("figures/*.svg")]
        words = [*text.split(), *(word for figure in drawn for line in figure for word in line.split())]
        assert [word for word in words if re.search(r"[a-z0-9]_[a-z]|\ddb", word) and not FILE.search(word)] == []


def test_every_table_of_results_names_its_split_and_none_contradicts_the_summary(synthetic):
    for path in synthetic.glob("tables/*.json"):
        table = json.loads(path.read_text())
        if splits := table["words"]["split"]:
            assert {"split", "protocol"} & set(table["columns"]) or any(
                own in table["title"] for own in splits.values()
            )
    summary = pd.read_csv(synthetic / "tables/summary.csv").set_index(["system", "split"]).uar
    for row in pd.read_csv(synthetic / "tables/beside_published.csv").itertuples():
        assert row.uar == summary[row.system, row.split]
    for row in pd.read_csv(synthetic / "tables/optimism.csv").itertuples():
        assert row.nested == summary[row.system, row.split]
        assert row.speaker_independent == summary[row.system, "speaker-independent"]


def test_the_cost_of_a_telephone_is_written_down_with_its_interval(synthetic):
    table = pd.read_csv(synthetic / "tables/robustness.csv", index_col="condition")
    degraded = table.drop("clean")
    assert_allclose(degraded.cost, table.uar["clean"] - degraded.uar, atol=0.011)
    assert (degraded.cost_low < degraded.cost).all()
    cost, low, high = (f"{value:z.1f}".replace("-", "−") for value in table.filter(like="cost").loc["telephone"])
    assert f"costs {cost} points ({low} to {high})" in text_of(synthetic)
    assert table.unchanged["quieter-10db"] == 100
    assert re.search(r"10 dB quieter[\d.]+ \(.*?\)100\.00\.0 acoustic", text_of(synthetic))  # with no interval


def test_a_row_has_one_score_for_one_split_and_the_methods_say_which_data_was_kept(tmp_path):
    table = table_corpus(tmp_path / "c", "abcde")
    rows = [
        row | {"sex": "FM"[row["speaker"] in "ab"], "site": "xy"[row["speaker"] == "e"]} for row in read_table(table)
    ]
    corpus = {"path": str(write_table(table, rows)), "where": {"site": "x"}, "columns": {"text": None}}
    report_in(Path(), corpus=corpus, report={"systems": ["hmm-ga"]})
    [row] = read_table("tables/optimism.csv")
    assert (row["split"], row["nested"]) == ("speaker-independent", row["speaker_independent"])
    assert "4 speakers (2 female, 2 male)" in methods_in(Path())
    assert "Of 60 recordings, the 48 whose site is x were kept." in methods_in(Path())
    assert re.search(r"UAR is [\d.]+ for \w+ and [\d.]+ for", text_of(Path()))


def test_a_numeric_report_has_the_listeners_the_largest_errors_and_no_papers(ratings):
    rated = pd.read_csv(ratings / "corpus/ratings.csv")
    assert pd.read_csv(ratings / "tables/suspects.csv").start[0] == pytest.approx(rated.start[9], abs=1e-3)
    own, others = rated.r1, (rated.r2 + rated.r3) / 2
    ccc = 2 * own.cov(others, ddof=0) / (own.var(ddof=0) + others.var(ddof=0) + (own.mean() - others.mean()) ** 2)
    agreement = pd.read_csv(ratings / "tables/agreement.csv", index_col=["rater", "against"])
    assert agreement.ccc["r1", "other listeners"] == pytest.approx(ccc, abs=1e-3)
    assert list(pd.read_csv(ratings / "tables/groups.csv").value.unique()) == ["20 to 25", "30 to 35", "40 to 45"]
    assert len(pd.read_csv(ratings / "tables/scatter.csv")) == 2 * len(rated)
    text = text_of(ratings)
    assert re.search(r"with arousal from [\d.]+ to [\d.]+", text)
    systems = pd.read_csv(ratings / "tables/summary.csv").query("protocol == 'speaker-independent'").set_index("system")
    leads = pd.read_csv(ratings / "tables/listener_leads.csv", index_col="system").query("against == 'target'")
    assert_allclose(leads.lead, agreement.ccc["(all)", "target"] - systems.ccc[leads.index], atol=0.002)
    assert_allclose(leads.lead, leads.listener_score - leads.system_score, atol=0.002)
    best = leads.loc[systems.ccc.idxmax()]
    assert f"a single listener scores {best.listener_score:.2f} and this system scores {best.system_score:.2f}" in text
    assert "is a number" in text
    assert "Casale" not in text
    assert "UAR" not in text


def test_several_corpora_get_their_grid_their_costs_and_their_listeners(tmp_path):
    corpora = {}
    for name in ("abc", "def"):
        table = table_corpus(tmp_path / name, name, texts=("mark", "nav"))
        rows = [row | {"r1": row["label"], "r2": "angry"} for row in read_table(table)]
        rows[0]["label"] = "angry"
        corpora[name] = {"path": str(write_table(table, rows)), "raters": ["r1", "r2"]}
    corpus = {"labels": ["neutral", "angry"], "name": "two studios"}
    report_in(Path(), corpus=corpus, corpora=corpora, protocol="corpus-independent", report=QUICK)
    assert (
        "from two studios, labelled neutral (10) or angry (14). We excluded 12 recordings with other labels"
        in methods_in(Path())
    )
    assert "(speaker-independent). That differs from the cross-corpus validation" in text_of(Path())
    playable = playable_in(Path())
    suspects = playable["playlists"]["suspects"]
    by_row = dict(zip(suspects["rows"], suspects["remarks"], strict=True))
    assert all(re.fullmatch(r"labelled \w+ \(probability .*\), predicted \w+", remark) for remark in by_row.values())
    assert playable["clips"]["0"]["facts"][0] == "listeners said neutral, angry"
    grid = pd.read_csv("tables/cross_corpus.csv", index_col=["train", "test"])
    assert grid.cost["others", "abc"] == pytest.approx(grid.uar["abc", "abc"] - grid.uar["others", "abc"], abs=0.011)
    foreign = pd.read_csv("tables/cross_corpus.csv").query("train == 'others'").uar
    assert f"UAR from {foreign.min():.1f} to {foreign.max():.1f}, by corpus" in text_of(Path())
    assert "leave-one-corpus-out cross-validation (2 folds)" in methods_in(Path())
    assert_allclose(pd.read_csv("tables/groups.csv").uar, foreign)
    assert Path("figures/cross_corpus.png").exists()


def test_links_follow_a_corpus_that_has_moved(tmp_path):
    def key(folder):
        return Plan(study_of(tmp_path / folder / "c/corpus.csv", report=QUICK)).product(Path("report.html")).key

    table_corpus(tmp_path / "here/c", "ab", texts=("mark", "nav"))
    before = key("here")
    assert key("here") == before
    (tmp_path / "here").rename(tmp_path / "over there")
    assert key("over there") != before
    report_in(Path(), corpus=tmp_path / "over there/c/corpus.csv", report=QUICK)
    links = [clip["link"] for clip in playable_in(Path())["clips"].values()]
    assert len(links) == 12
    assert all(link.startswith("../over%20there/") and Path(unquote(link)).is_file() for link in links)


def test_links_go_through_a_symbolic_link_as_the_settings_do(tmp_path):
    table_corpus(tmp_path / "private/c", "ab", texts=("mark", "nav"))
    Path("data").symlink_to(tmp_path / "private/c")
    report_in(Path(), corpus="data/corpus.csv", report=QUICK)
    assert {Path(clip["link"]).parent.name for clip in playable_in(Path())["clips"].values()} == {"data"}
    assert "private" not in Path("report.html").read_text()


def test_a_table_and_a_figure_that_are_added_later_appear_by_themselves(tmp_path, monkeypatch):
    def build_it():
        return Table("Something new", pd.DataFrame({"answer": [41.256]}), decimals=3)

    monkeypatch.setitem(catalogue.TABLES, "new", TableDefinition(lambda study: Draft(build_it)))
    monkeypatch.setitem(catalogue.FIGURES, "drawn", FigureDefinition("summary", lambda table: new_figure("")[0]))
    report_in(Path(), corpus=table_corpus(tmp_path / "c", "ab", texts=("mark", "nav")), report=QUICK)
    last_section = text_of(Path()).partition("More tables and figures")[2]
    assert all(part in last_section for part in ["Something new", "41.256", "drawn.png"])


def test_every_table_and_figure_is_in_the_manual():
    manual = (ROOT / "docs/report.md").read_text()
    assert [name for name in catalogue.TABLES if f"`{name}.csv`" not in manual] == []
    assert [name for name in catalogue.FIGURES if not re.search(rf"`{name}(_SYSTEM)?\.png`", manual)] == []
