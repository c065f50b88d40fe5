"""Each piece of work beside its peer: the same input, after warm-up, on one thread unless stated."""

import csv

import numpy as np
import soundfile

from benchmarks import inputs, peers
from benchmarks.timing import command, scratch, shown, timed
from vocalsift import FloatingSelector, LeftRightHMM, acoustic_features, frame_features, utterance_features
from vocalsift.base.options import GaSettings
from vocalsift.models.scaling import Scaling
from vocalsift.selection.separability.scatter import Scatter, ScatterSums
from vocalsift.selection.separability.search import search
from vocalsift.settings import Settings
from vocalsift.systems.bayes import LOGARITHMIC

COLUMNS = ["Work", "Peer", "Ours", "Peer's", "Ratio"]
DEFAULTS = Settings()


def row(work, peer, ours, theirs):
    ratio = theirs / ours
    return [work, peer, shown(ours), shown(theirs), f"{ratio:,.{int(ratio < 100)}f}×"]


def over(function, signals, rate):
    function(signals[0], rate)
    return timed(lambda: sum(len(function(signal, rate)) for signal in signals))[0]


def features():
    for name, signals, rate in [
        ("emodb4", inputs.signals("emodb4"), 16000),
        ("30 s at 44.1 kHz", inputs.long_wideband(), 44100),
    ]:
        for work, ours, peer in [
            ("462 frame features", frame_features, ("ComParE_2016", "LowLevelDescriptors")),
            ("90 utterance features", utterance_features, ("eGeMAPSv02", "Functionals")),
            ("Acoustic statistics", acoustic_features, ("ComParE_2016", "Functionals")),
        ]:
            title = f"openSMILE {peer[0]} {'descriptors' if 'Low' in peer[1] else 'functionals'}"
            yield row(f"{work}, {name}", title, over(ours, signals, rate), over(peers.smile(*peer), signals, rate))


def baum_welch(count, length, size):
    rng = np.random.default_rng(0)
    path = np.sin(np.linspace(0, 3, length)[:, None] * rng.normal(size=size))
    X, lengths = (path + rng.normal(size=(count, length, size))).reshape(-1, size), [length] * count
    start = LeftRightHMM(max_iter=1).fit(X, lengths)
    theirs = {}
    for name, peer in {"hmmlearn": peers.hmmlearn_rounds, "pomegranate": peers.pomegranate_rounds}.items():
        peer(start, X, lengths, 1)
        theirs[name] = timed(lambda peer=peer: peer(start, X, lengths, 10))[0]
    ours, faster = timed(lambda: LeftRightHMM(max_iter=10, tol=0).fit(X, lengths))[0], min(theirs, key=theirs.get)
    return row(f"10 Baum-Welch rounds, {count}×{length}×{size}", faster, ours, theirs[faster])


def searches():
    frames = [frame_features(signal, 16000).to_numpy() for signal in inputs.signals("emodb4")]
    labels = np.unique([recording.label for recording in inputs.recordings("emodb4")], return_inverse=True)[1]
    whole = Scatter.from_sums(ScatterSums.of(np.vstack(frames), np.repeat(labels, list(map(len, frames))), 4), 1e-6)
    for m, scatter in [(48, whole), (16, whole.restricted(range(154)))]:
        theirs, their_j1 = timed(lambda m=m, scatter=scatter: peers.deap_search(*scatter, m))
        for method in ("ga", "exchange"):

            def ours(m=m, scatter=scatter, method=method):
                return search(scatter, m, method, 0, ga=GaSettings(), restarts=DEFAULTS.selection.restarts)

            j1 = scatter.j1(ours().components)
            yield row(
                f"`{method}`, {m} of {scatter.size}, to J1 {j1:.2f}",
                f"The GA in DEAP, to {their_j1:.2f}",
                timed(ours)[0],
                theirs,
            )


def floating():
    with scratch() as folder, inputs.enlarged(folder / "c", 1160, inputs.FIVE_EMOTIONS).open() as table:
        listed = list(csv.DictReader(table))
        X = np.array([utterance_features(*soundfile.read(folder / "c" / entry["file"])) for entry in listed])
    X[:, LOGARITHMIC] = np.log(X[:, LOGARITHMIC])
    X, y = Scaling.fit(X)(X), np.unique([entry["label"] for entry in listed], return_inverse=True)[1]
    FloatingSelector(2).fit(X, y)
    for size in (20, 8):
        ours = timed(lambda size=size: FloatingSelector(size).fit(X, y))[0]
        theirs = timed(lambda size=size: peers.mlxtend_sffs(X, y, size))[0]
        yield row(f"SFFS to {size} of 90, 1,160 utterances", "mlxtend with QDA", ours, theirs)


def end_to_end():
    config = {"corpus": {"path": inputs.CORPORA / "ravdess12"}, "protocol": "speaker-independent"}
    with scratch() as folder:  # the first run compiles whatever is not compiled yet
        ours = min(
            command(folder / str(n), "run", "--cores", 2, "tables/table6.csv", config=config)[0] for n in range(3)
        )
    theirs = over(peers.smile("ComParE_2016", "Functionals"), inputs.signals("ravdess12"), 16000)
    return row(
        "Audio to Table 6, ravdess12, speaker-independent, 2 cores", "ComParE_2016 extraction alone", ours, theirs
    )


def rows():
    yield from features()
    for shape in [(17, 30, 16), (100, 150, 48), (100, 150, 13), (40, 80, 39)]:
        yield baum_welch(*shape)
    yield from searches()
    yield end_to_end()
    yield from floating()
