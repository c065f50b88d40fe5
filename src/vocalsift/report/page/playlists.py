"""The lists of utterances that the page can play, with their links and contours."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

import numpy as np
import pandas as pd

from vocalsift.base.arrays import BoolArray, FloatArray
from vocalsift.base.errors import counted
from vocalsift.base.files import digest
from vocalsift.corpus.table import Corpus
from vocalsift.evaluation.predictions import Predictions
from vocalsift.evaluation.study import Entry, Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.features.sets import Voice
from vocalsift.measurement.phrases import speech_at
from vocalsift.measurement.study import OTHER, Phrases
from vocalsift.report.definitions import Draft
from vocalsift.report.tables.corpus import title_of
from vocalsift.report.tables.suspects import ranked
from vocalsift.results.cache import Cache, Result
from vocalsift.results.extraction import FoundSpeech, found_speech
from vocalsift.results.speech_store import SpeechStore
from vocalsift.settings import Settings

if TYPE_CHECKING:
    from vocalsift.speech.voicing import Voicing

MOST_SUSPECTS = 20
MOST_PHRASES = 12  # of each voice with each participant
MOST_ROWS = 60  # of a page without systems
# Each confusion cell lists the largest of these numbers of utterances that keeps the page within `MOST_UTTERANCES`.
CELL_SIZES = (200, 100, 50, 20, 10, 5, 2, 1)
MOST_UTTERANCES = 2000
CONTOUR_POINTS = 48
ENERGY_RANGE_DB = 40
PLAYED_BY_BROWSERS = frozenset({
    ".aac", ".adts", ".bwf", ".flac", ".m4a", ".m4b", ".m4v", ".mka", ".mkv", ".mov", ".mp3", ".mp4", ".mpga", ".oga",
    ".ogg", ".ogv", ".opus", ".wav", ".wave", ".weba", ".webm",
})  # fmt: skip


# It has `rows` of the corpus and `remarks` on each. One that opens in a dialog also has a `heading` and a `note`.
Playlist = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Playlists:
    corpus: Corpus
    confused: list[Entry]  # the systems whose confusions the page shows
    judges: list[Entry]  # the one that ranks the suspects, if any does
    speech: list[FoundSpeech]
    phrases: Phrases | None  # of a lab study
    routes: dict[str, str]  # from where a folder really lies, to the path by which the settings reach it

    @classmethod
    def of(cls, study: Study, drafts: dict[str, Draft]) -> Self:
        confused, judges = (drafts[name].found(Entry) if name in drafts else [] for name in ("confusions", "suspects"))
        speech = [found_speech(shard, Voice(settings=study.settings)) for shard in study.shards]
        [phrases] = drafts["course"].found(Phrases) if "course" in drafts else [None]
        return cls(study.corpus, confused, judges, speech, phrases, _routes(study.settings))

    @property
    def results(self) -> list[Result[Any]]:
        runs = [run for entry in self.confused + self.judges for run in entry.runs]
        return [*runs, *self.speech, *(self.phrases.results if self.phrases else [])]

    @property
    def identity(self) -> str:
        """A digest of the links, which change when the recordings or the working folder move."""
        return digest(str(Path.cwd()), self.corpus.table["path"].tolist(), self.routes)

    def load(self, cache: Cache) -> dict[str, Any]:
        """Return what the page's script is given: the playlists, and a clip for each row that they name."""
        playlists = cell_playlists({entry.system: entry.load(cache)[0] for entry in self.confused})
        if self.judges:
            playlists["suspects"] = _suspects(Evaluated(self.judges[0], cache))
        else:
            labels = self.corpus.table[self.corpus.target].head(MOST_ROWS).map(self.corpus.spellings).tolist()
            playlists["rows"] = {"rows": list(range(len(labels))), "remarks": labels}
        rows = sorted({row for playlist in playlists.values() for row in playlist["rows"]})
        store = SpeechStore(map(cache.load, self.speech), self.corpus.rate)
        utterances = self.corpus.table.iloc[rows].set_axis(rows).to_dict("index")
        clips = {row: self._clip(own, store.utterance(own["id"]).voicing) for row, own in utterances.items()}
        if self.phrases:
            self._add_voices(self.phrases.load(cache), self.phrases.speech(cache), playlists, clips)
        return {"playlists": playlists, "clips": clips}

    def _add_voices(
        self, phrases: pd.DataFrame, store: SpeechStore, playlists: dict[str, Playlist], clips: dict[int, Any]
    ) -> None:
        """List phrases of each participant, and those that were removed. Their clips are numbered after the rows."""
        table = self.corpus.table
        labels, utterances = table[self.corpus.target].map(self.corpus.spellings), table.to_dict("records")
        phrases.index += len(table)
        by_voice = phrases.groupby([table["speaker"].to_numpy()[phrases["row"]], "voice"])
        size = min(MOST_PHRASES, max(MOST_UTTERANCES // (by_voice.ngroups or 1), 1))
        for (speaker, voice), own in by_voice:
            listed = own.iloc[np.unique(np.linspace(0, len(own) - 1, size).round().astype(int))]
            for row, of_row in listed.groupby("row"):
                turns = store[utterances[row]["id"]]
                for number, phrase in of_row.to_dict("index").items():
                    times = {"start": round(phrase["start"], 2), "end": round(phrase["end"], 2)}
                    clips[number] = self._clip(utterances[row] | times, speech_at(turns, phrase).voicing)
            heading = "Removed from the recording" if voice == OTHER else "Kept as the speech"
            playlists[f"{voice} {speaker}"] = {
                "heading": f"{heading} of {speaker}",
                "note": f"{len(listed)} of {counted(len(own), 'phrase')}, evenly spaced.",
                "rows": listed.index.tolist(),
                "remarks": labels.iloc[listed["row"]].tolist(),
            }

    def _clip(self, utterance: Any, voicing: "Voicing") -> dict[str, Any]:
        energy = np.clip(1 + (voicing.decibels - voicing.decibels.max()) / ENERGY_RANGE_DB, 0, 1)
        suffix = Path(utterance["path"]).suffix.lower()
        answers = [utterance[rater] for rater in self.corpus.raters if utterance[rater]]
        if self.corpus.labels:
            answers = [f"{label} ×{n}" if n > 1 else label for label, n in Counter(answers).most_common()]
        facts = [
            answers and f"listeners said {', '.join(answers)}",
            utterance["speaker"] and f"speaker {utterance['speaker']}",
            voicing.voiced.any() and f"median pitch {np.median(voicing.f0[voicing.voiced]):.0f} Hz",
        ]
        return {
            "name": title_of(utterance),
            "facts": list(filter(None, facts)),
            "link": _link_to(utterance["path"], self.routes),
            "start": 0.0 if pd.isna(utterance["start"]) else utterance["start"],
            "end": None if pd.isna(utterance["end"]) else utterance["end"],
            "rare_format": None if suffix in PLAYED_BY_BROWSERS else suffix,
            "energy": _sketch(100 * energy, np.isfinite(energy)),
            "f0": _sketch(voicing.f0, voicing.voiced),
        }


def _sketch(values: FloatArray, is_known: BoolArray) -> list[int | None]:
    """Return the mean of the known frames in each of a few equal parts, or None where it has none."""
    parts = np.arange(len(values)) * min(CONTOUR_POINTS, len(values)) // len(values)
    sums, counts = np.bincount(parts, values * is_known).tolist(), np.bincount(parts, is_known).tolist()
    return [round(total / count) if count else None for total, count in zip(sums, counts, strict=True)]


def _suspects(judge: Evaluated) -> Playlist:
    first = ranked(judge).head(MOST_SUSPECTS)
    if judge.target.names:
        first = first[first["label"] != first["predicted"]]
        remarks = [
            f"labelled {row.label} (probability {_percent(row.probability)}), predicted {row.predicted}"
            for row in first.itertuples()
        ]
    else:
        remarks = [f"given {row.true:.2f}, predicted {row.predicted:.2f}" for row in first.itertuples()]
    return {"rows": first.index.tolist(), "remarks": remarks}


def _percent(probability: Any) -> str:
    if probability < 0.001:
        return "under 0.1%"
    return "over 99.9%" if probability > 0.999 else f"{probability:.1%}"


def cell_playlists(by_system: dict[str, Predictions]) -> dict[str, Playlist]:
    """Return a list for each cell of the confusions that is not empty, under its system and its labels' numbers."""
    cells = {}
    for system, found in by_system.items():
        confidences, names = pd.Series(found.probabilities.max(axis=1), found.rows), found.target.names
        for (true, called), decided in confidences.groupby([found.truth, found.predicted]):
            heading = f"Labelled {names[true]}, and predicted as {names[called]} by {system}"
            by_probability = decided.groupby(level=0).mean().sort_values(ascending=False, kind="stable")
            cells[f"{system} {true} {called}"] = (heading, by_probability, len(decided))
    for size in CELL_SIZES:
        if len({row for _, ranked_rows, _ in cells.values() for row in ranked_rows.index[:size]}) <= MOST_UTTERANCES:
            break
    return {name: _cell_playlist(*cell, size) for name, cell in cells.items()}


def _cell_playlist(heading: str, confidences: pd.Series, n_decisions: int, size: int) -> Playlist:
    listed, n = confidences.head(size), len(confidences)
    count = f"{n_decisions} predictions for {counted(n, 'utterance')}" if n_decisions > n else counted(n, "utterance")
    which = f"of which these are the {size}" if n > size else "beginning with those"
    return {
        "heading": heading,
        "note": f"{count}, {which} that have the highest probability.",
        "rows": listed.index.tolist(),
        "remarks": [f"probability {_percent(own)}" for own in listed],
    }


def _unresolved(path: str | Path) -> Path:
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (resolving would follow symbolic links)


def _routes(settings: Settings) -> dict[str, str]:
    sources = [settings.corpus, *settings.corpora.values()]
    named = [_unresolved(path) for source in sources for path in (source.audio, source.path) if path]
    folders = [path if path.is_dir() else path.parent for path in named]
    return {str(folder.resolve()): str(folder) for folder in folders}


def _link_to(recording: str, routes: dict[str, str]) -> str:
    """Return a link from the working folder: relative, unless the two share nothing but the root.

    It goes through a symbolic link where the settings do, so it shows nothing of where that leads, and moves with it.
    """
    path, folder = _unresolved(recording), Path.cwd()
    for real, route in routes.items():
        if path.is_relative_to(real):
            path = route / path.relative_to(real)
            break
    if os.path.commonpath([path, folder]) == folder.anchor:
        return path.as_uri()
    return quote(os.fsencode(os.path.relpath(path, folder)))
