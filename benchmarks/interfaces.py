"""Wall times of each command and Python call, start-up included, on inputs that nothing was tuned to for speed.

The hour is made of distant meetings, as stereo at 44.1 kHz. The files are sentences of ravdess12 at wandering speeds.
"""

import csv
from itertools import pairwise

import numpy as np
import pandas as pd
import soundfile
import soxr

from benchmarks.inputs import CORPORA, enlarged
from benchmarks.timing import command, python, scratch, shown

COLUMNS = ["Work", "One word", "An hour", "5,000 files"]
SETS = ["frames", "acoustic", "voice"]
LONG_SECONDS, LONG_RATE, TURN_SECONDS = 3600, 44100, 4
N_FILES = 5000
# In this order and in one folder, so that each finds what the earlier ones made.
TARGETS = [
    "tables/table6.csv",
    "tables/predictions/acoustic.csv",
    "models/acoustic.npz",
    "tables/learning_curve.csv",
    "tables/families.csv",
]

# Each is given the path of its input as `path`.
CALLS = {
    "`Model.predict`, on bytes": "vocalsift.Model('arousal').predict(open(path, 'rb').read(), assume_speech=True)",
    "`timeline`": "list(vocalsift.timeline('arousal', path))",
    "`voice_features`": "vocalsift.voice_features(path)",
    "`frame_features`": "vocalsift.frame_features(path)",
}
LISTEN = "sys.stdin = open(path); from vocalsift.cli.main import main; main(['listen', 'arousal', '--rate', '{}'])"
EVALUATE = """
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
means = FunctionTransformer(lambda sequences: [frames.mean(axis=0) for frames in sequences])
own = vocalsift.System("frames", make_pipeline(means, GaussianNB()))
vocalsift.evaluate(path, ["acoustic", own], cache="results")
"""


def called(folder, code, path):
    return python(folder, "-c", f"import sys, vocalsift; path = sys.argv[1]\n{code}", path)[0]


def long_recording(path):
    meetings = np.concatenate([soundfile.read(file)[0] for file in sorted((CORPORA / "meetings").glob("*.flac"))])
    samples = np.resize(soxr.resample(meetings.astype(np.float32), 16000, LONG_RATE), LONG_SECONDS * LONG_RATE)
    soundfile.write(path, np.c_[samples, 0.8 * samples], LONG_RATE)
    return path


def on_audio(folder, audio):
    commands = {"`predict`, with all the ready models": ["predict", audio]}
    for options in ([], ["--phrases"]):
        commands[f"`{' '.join(['predict arousal', *options])}`"] = ["predict", "arousal", audio, *options]
    commands |= {f"`features --set {name}`": ["features", audio, "--set", name, "-o", "f.parquet"] for name in SETS}
    times = {work: command(folder, *words)[0] for work, words in commands.items()}
    return times | {"Python's `predict`, arousal": called(folder, "vocalsift.predict(path, 'arousal')", audio)}


def lab_study(folder, sheet):
    """Time a study in which each person's rows belong to two phases in turn."""
    folder.mkdir()
    phases = np.array(["baseline", "task"])[sheet.groupby("speaker").cumcount() % 2]
    sheet.assign(phase=phases).to_csv(folder / "sheet.csv", index=False)
    return {"`run`, a lab study": command(folder, "run", config={"corpus": {"path": "sheet.csv"}})[0]}


def on_recording(folder, path):
    times = on_audio(folder, path)
    samples, rate = soundfile.read(path, dtype="int16", always_2d=True)
    edges = [*np.arange(0, len(samples) / rate, TURN_SECONDS), len(samples) / rate]
    with (folder / "turns.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["start", "end"], *pairwise(edges)])
    turns = ["--segments", "turns.csv"]
    times["`predict arousal --segments`"] = command(folder, "predict", "arousal", path, *turns)[0]
    times["`predict arousal --timeline`"] = command(folder, "predict", "arousal", path, "--timeline")[0]
    samples[:, 0].tofile(folder / "samples.raw")
    times["`listen arousal`"] = called(folder, LISTEN.format(rate), "samples.raw")
    return times | {f"Python's {work}": called(folder, code, path) for work, code in CALLS.items()}


def on_hour(folder, path):
    starts = np.arange(0, LONG_SECONDS, LONG_SECONDS // 12)
    sheet = pd.DataFrame({"file": path, "speaker": np.arange(12) // 2, "start": starts, "end": starts + starts[1]})
    return on_recording(folder, path) | lab_study(folder / "lab", sheet)


def on_corpus(folder, table):
    times = on_audio(folder, table.parent) | {"`check`": command(folder, "check", table)[0]}
    files = pd.read_csv(table)
    times |= lab_study(
        folder / "lab", pd.DataFrame({"file": table.parent / files["file"], "speaker": files["speaker"]})
    )
    config, work = {"corpus": {"path": table}, "protocol": "speaker-independent"}, folder / "work"
    for number, target in enumerate(TARGETS):
        times[f"{'Then ' * bool(number)}`run {target}`"] = command(work, "run", target, config=config)[0]
    times["Then `run`, with nothing to do"] = command(work, "run", TARGETS[1])[0]
    times["Then Python's `evaluate`, `acoustic` and a sequence model"] = called(work, EVALUATE, table)
    return times


def rows():
    word = sorted((CORPORA / "digits").rglob("7*"))[0]
    with scratch() as folder:
        cold = command(folder, "predict", "arousal", word, NUMBA_CACHE_DIR=str(folder / "numba"))[0]
        yield ["The first `predict arousal`, with compilation", shown(cold), "", ""]
        on_audio(folder, word)  # so that no later time includes compilation, or the encoder's download
        columns = [
            on_recording(folder / "word", word),
            on_hour(folder / "long", long_recording(folder / "long.wav")),
            on_corpus(folder / "many", enlarged(folder / "corpus", N_FILES)),
        ]
    for work in dict.fromkeys(work for times in columns for work in times):
        yield [work, *(shown(times[work]) if work in times else "" for times in columns)]
