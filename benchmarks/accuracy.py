"""UAR with speakers unseen: our systems, and openSMILE with a linear SVM in the very same folds."""

import csv
from functools import cache
from importlib.util import find_spec

import numpy as np
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks import inputs, peers
from benchmarks.timing import command, scratch
from vocalsift.audio.signals import read_audio
from vocalsift.evaluation.rates import Scores, overall_rates
from vocalsift.systems import SYSTEMS

CORPORA = {
    "emodb4": ("emodb4", None),
    "ravdess12, five emotions": ("ravdess12", inputs.FIVE_EMOTIONS),
    "ravdess12, all eight": ("ravdess12", None),
}
COLUMNS = ["System", *CORPORA]


def read(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def cell(rates):
    return "{:.1f} ({:.0f}–{:.0f})".format(*(float(rates[name]) for name in ("uar", "uar_low", "uar_high")))


@cache
def functionals(feature_set):
    process = peers.smile(feature_set, "Functionals")
    return cache(lambda path: process(read_audio(path).signal, 16000).to_numpy()[0])


def peer(feature_set, corpus, decisions):
    """The SVM is one against the rest, with balanced classes, and C is chosen on the training speakers."""
    X = np.array([functionals(feature_set)(corpus / row["file"]) for row in decisions], dtype=float)
    y, speakers, folds = (
        np.unique([row[name] for row in decisions], return_inverse=True)[1] for name in ("true", "speaker", "fold")
    )
    scores = np.empty((len(y), y.max() + 1))
    for test in (folds == fold for fold in np.unique(folds)):
        scaled = StandardScaler().fit(X[~test]).transform(X)
        kernel = scaled @ scaled[~test].T
        svm = OneVsRestClassifier(SVC(kernel="precomputed", class_weight="balanced"))
        tuned = GridSearchCV(
            svm, {"estimator__C": np.logspace(-5, 0, 6)}, scoring="balanced_accuracy", cv=GroupKFold(5)
        )
        scores[test] = tuned.fit(kernel[~test], y[~test], groups=speakers[~test]).decision_function(kernel[test])
    return cell(overall_rates(Scores(np.arange(len(y)), folds, scores), y, speakers, "speaker-independent"))


def rows():
    systems = [name for name in SYSTEMS if name != "encoder" or find_spec("transformers")]
    variants = {
        "": {"report": {"systems": systems}},
        ", `compression: exponential`": {
            "report": {"systems": ["bayes-sffs"]},
            "bayes": {"compression": "exponential"},
        },
        ", `compression: none`": {"report": {"systems": ["bayes-sffs"]}, "bayes": {"compression": "none"}},
        ", `standardise_speakers`": {"report": {"systems": ["acoustic"]}, "standardise_speakers": True},
    }
    table = {}
    with scratch() as folder:
        for column, (name, labels) in reversed(CORPORA.items()):  # five emotions reuse the features of all eight
            base = {"corpus": {"path": inputs.CORPORA / name, "labels": labels}, "protocol": "speaker-independent"}
            for variant, config in variants.items():
                command(
                    folder / name, "run", "tables/summary.csv", "tables/predictions/acoustic.csv", config=base | config
                )
                for row in read(folder / name / "tables/summary.csv"):
                    table.setdefault(f"`{row['system']}`{variant}", {})[column] = cell(row)
            decisions = read(folder / name / "tables/predictions/acoustic.csv")
            for feature_set in ("eGeMAPSv02", "ComParE_2016"):
                table.setdefault(f"Peer: {feature_set}, linear SVM", {})[column] = peer(
                    feature_set, inputs.CORPORA / name, decisions
                )
    return ([system, *(cells[column] for column in CORPORA)] for system, cells in table.items())
