"""UAR with speakers unseen: our systems, and openSMILE with a linear SVM in the very same folds."""

import numpy as np
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks import peers
from benchmarks.studies import CACHE, OURS, THREE, study, with_interval
from vocalsift.audio.signals import read_audio
from vocalsift.evaluation.splits import SpeakerIndependent, numbered
from vocalsift.evaluation.statistics.intervals import Decisions, estimate
from vocalsift.evaluation.statistics.metrics import UAR
from vocalsift.evaluation.summary import rates
from vocalsift.papers.quoted import SYSTEM_OF_TABLE

CORPORA = [*THREE, "banglaser", "emodb7"]
COLUMNS = ["System", *CORPORA]


def ours(name, system):
    runs = study(name).entry(system, SpeakerIndependent.name).load(CACHE)
    found = rates(runs, speakers_seen=False)
    return with_interval(found) + (f", seeds {found['seed_low']:.1f}–{found['seed_high']:.1f}" if len(runs) > 1 else "")


def peer(name):
    """The SVM is one against the rest, with balanced classes, and C is chosen on the training speakers."""
    own = study(name)
    table, process = own.corpus.table, peers.smile("ComParE_2016", "Functionals")
    X = np.array([process(read_audio(path).signal, 16000).to_numpy()[0] for path in table["path"]], dtype=float)
    y, speakers = own.target.values(table), numbered(own.corpus, "speaker")
    predicted = np.empty_like(y)
    for train, test, *_ in own.folds(SpeakerIndependent()):
        scaled = StandardScaler().fit(X[train]).transform(X)
        kernel = scaled @ scaled[train].T
        svm = OneVsRestClassifier(SVC(kernel="precomputed", class_weight="balanced"))
        tuned = GridSearchCV(
            svm, {"estimator__C": np.logspace(-5, 0, 6)}, scoring="balanced_accuracy", cv=GroupKFold(5)
        )
        predicted[test] = tuned.fit(kernel[train], y[train], groups=speakers[train]).predict(kernel[test])
    found = estimate(UAR, Decisions(np.arange(len(y)), speakers, y, predicted))
    return with_interval({"uar": found.value, "uar_low": found.low, "uar_high": found.high})


def rows():
    for system in [*OURS, *SYSTEM_OF_TABLE.values()]:
        yield [f"`{system}`", *(ours(name, system) for name in CORPORA)]
    yield ["openSMILE ComParE_2016, linear SVM", *map(peer, CORPORA)]
