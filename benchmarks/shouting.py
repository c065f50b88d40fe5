"""The first paper on shouted speech (SNE-Speech), at 8 kHz and in five folds of speakers.

Shouts are far louder than normal speech, so everything is measured twice: as recorded, and with the level removed
by bringing every file to one peak. VOCALSIFT_SNE_SPEECH names the corpus's folder.
"""

import os
from pathlib import Path

import numpy as np
import soundfile
from sklearn.metrics import roc_auc_score

import vocalsift
from benchmarks.studies import CACHE, with_interval
from vocalsift.evaluation.predictions import decisions
from vocalsift.evaluation.statistics.intervals import paired_difference
from vocalsift.evaluation.statistics.metrics import UAR
from vocalsift.evaluation.study import Study
from vocalsift.evaluation.summary import rates
from vocalsift.results.signals import signal_readers
from vocalsift.settings import Settings

COLUMNS = ["System", "Level kept", "Lead of `hmm-ga`", "Level removed", "Lead of `hmm-ga`"]
SYSTEMS = ["hmm-ga", "hmm-ga-static", "hmm-mfcc", "hmm-teo", "hmm-pitch", "acoustic"]
SETTINGS = Settings().changed({"protocol": "speaker-independent", "folds": {"max_groups": 5, "n_folds": 5}})
RATE = 8000
PEAK = 0.9


def signals(corpus):
    """Return each utterance's samples by its file."""
    return {row.file: read()[0][:] for row, read in signal_readers(corpus.table, corpus)}


def without_level(corpus):
    folder = CACHE.folder / "sne-speech-at-one-peak"
    if not (folder / "corpus.csv").exists():
        for file, samples in signals(corpus).items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(folder / file, PEAK * samples / np.abs(samples).max(), RATE, "FLOAT")
        corpus.table[["file", "label", "speaker", "text"]].to_csv(folder / "corpus.csv", index=False)
    return vocalsift.read_corpus(folder / "corpus.csv", cache=CACHE.folder)


def score_and_lead(study, system):
    runs, papers = (study.entry(name, SETTINGS.protocol).load(CACHE) for name in (system, "hmm-ga"))
    lead = paired_difference(UAR, decisions(papers), decisions(runs))
    shown = "" if system == "hmm-ga" else f"{lead.value:+.1f} ({lead.low:.1f} to {lead.high:.1f})"
    return [with_interval(rates(runs, speakers_seen=False)), shown]


def arousal_of(corpus):
    """How well the ready model, which never heard a shout, sorts shouts above normal speech."""
    model, by_file = vocalsift.Model("arousal"), signals(corpus)
    arousal = np.array([model.predict(by_file[file], RATE).value for file in corpus.table["file"]])
    is_shout = (corpus.table["label"] == "loud").to_numpy()
    means = f"{arousal[~is_shout].mean():+.2f} to {arousal[is_shout].mean():+.2f}"
    return [f"AUC {roc_auc_score(is_shout, arousal):.3f}; mean {means}", ""]


def rows():
    recorded = vocalsift.read_corpus(Path(os.environ["VOCALSIFT_SNE_SPEECH"]), rate=RATE, cache=CACHE.folder)
    corpora = [recorded, without_level(recorded)]
    kept = Study(corpora[0], SETTINGS.changed({"linear": {"keep_level": True}}))
    removed = Study(corpora[1], SETTINGS)
    for system in SYSTEMS:
        yield [f"`{system}`", *score_and_lead(kept, system), *score_and_lead(removed, system)]
    yield ["The ready `arousal`", *(cell for corpus in corpora for cell in arousal_of(corpus))]
