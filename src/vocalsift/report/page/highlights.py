"""What the tables show, picked out for the page."""

from functools import cached_property

import pandas as pd

from vocalsift.evaluation.experiment import Experiment
from vocalsift.evaluation.study import Study
from vocalsift.evaluation.summary import speakers_on_both_sides
from vocalsift.report.table import Table
from vocalsift.report.wording import SIGNIFICANT, ScoreFormat

# The number of voice measures that are listed for each label.
MOST_MEASURES = 3


class Highlights:
    def __init__(self, study: Study, tables: dict[str, Table]) -> None:
        self.study, self.tables, self.metric = study, tables, study.target.headline
        self.has_groups = "groups" in tables and "gaps" in tables
        self.has_speakers_to_compare = "speaker_recall" in tables and len(study.corpus.speakers) > 1

    @cached_property
    def by_protocol(self) -> list[pd.DataFrame]:
        """The summary under each protocol, the headline one first. Each is indexed by system, the best first."""
        return [
            rows.sort_values(self.metric, ascending=False, kind="stable").set_index("system", drop=False)
            for _, rows in self.tables["summary"].frame.groupby("protocol", sort=False)
        ]

    @cached_property
    def best(self) -> pd.Series:
        return self.by_protocol[0].iloc[0]

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Each system's scores under the headline protocol, and then its headline score under the other."""
        first, *others = self.by_protocol
        headline, *further = self.study.target.metrics
        frame = first[["system", headline, f"{headline}_low", f"{headline}_high", "split", *further]].copy()
        for system, row in first[first["seeds"] > 1].iterrows():
            frame.loc[system, "range_of_seeds"] = ScoreFormat(self.study.target).span(row["seed_low"], row["seed_high"])
        for second in others:
            frame["second_split"] = second.apply(self.tested_with, axis=1)
            frame["second"] = second[headline]
        return frame

    @property
    def on_new_speakers(self) -> pd.Series | None:
        """The best system's last row of the summary that has none of its test speakers in training."""
        unseen = [
            row
            for _, row in self.rows_of_best("summary").iterrows()
            if self.experiment(row).split.new_speakers and not self.has_seen_speakers(row)
        ]
        return unseen[-1] if unseen and self.study.corpus.speakers else None

    def experiment(self, row: pd.Series) -> Experiment:
        """Return the experiment that a row of the summary reports."""
        return self.study.entry(row["system"], row["protocol"]).experiment

    def has_seen_speakers(self, row: pd.Series) -> bool:
        return bool(speakers_on_both_sides(self.experiment(row)))

    def tested_with(self, row: pd.Series) -> str:
        return self.experiment(row).split.description

    def rows_of_best(self, name: str) -> pd.DataFrame:
        """Return a table's rows of the best system that it has."""
        frame = self.robustness if name == "robustness" else self.tables[name].frame
        present = frame["system"].tolist()
        ranked = [system for system in self.by_protocol[0].index if system in present] or present
        return frame[frame["system"].isin(ranked[:1])]

    @cached_property
    def leads(self) -> pd.DataFrame:
        """The best system's paired differences from the others, the smallest first."""
        frame = self.tables["differences"].frame
        leads = frame[(frame["protocol"] == self.best["protocol"]) & (frame["system"] == self.best["system"])]
        return leads.rename(columns={"difference": "lead"})[["versus", "lead", "low", "high", "excludes_zero"]]

    @cached_property
    def tested_gaps(self) -> pd.DataFrame:
        """The comparisons between groups that have enough speakers, for the best system."""
        return self.rows_of_best("gaps").dropna(subset="p_adjusted")

    @property
    def gaps(self) -> pd.DataFrame:
        """The significant ones, with the lowest p-value first."""
        return self.tested_gaps[self.tested_gaps["p_adjusted"] < SIGNIFICANT].sort_values("p_adjusted", kind="stable")

    @cached_property
    def significant_effects(self) -> pd.DataFrame:
        """The significant changes in the voice, the largest in standard deviations first."""
        frame = self.tables["effects"].frame
        frame = frame[frame["p_adjusted"] < SIGNIFICANT]
        size = frame["difference"] / frame["sd"] if self.study.target.names else frame["correlation"]
        return frame.loc[size.abs().sort_values(ascending=False, kind="stable").index]

    @property
    def robustness(self) -> pd.DataFrame:
        """A loss is shown without its confidence interval where the condition changed no prediction."""
        frame = self.tables["robustness"].frame.copy()
        is_same = frame["unchanged"] == 100 if "unchanged" in frame else frame["mean_change"] == 0
        frame.loc[is_same, ["cost_low", "cost_high"]] = None
        return frame

    def rises(self, measure: str) -> pd.DataFrame:
        """For each label, in how many speakers the measure rose, and of how many."""
        changes = self.tables["changes"].in_words.dropna(subset=measure)
        return (changes[measure] > 0).groupby(changes.iloc[:, 1], sort=False).agg(n_rising="sum", n="size")

    def main_effects(self, label: str | None = None) -> pd.DataFrame:
        """Return the largest few effects, with only one of any near-duplicates such as f0_mean and f0_median."""
        frame = self.significant_effects
        if label is not None:
            frame = frame[frame["label"] == label]
        return frame[~frame["measure"].str.split("_").str[0].duplicated()].head(MOST_MEASURES)
