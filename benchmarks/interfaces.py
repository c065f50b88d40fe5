"""Wall times on 2 cores, start-up included, of each command and kind of target."""

from benchmarks import inputs
from benchmarks.timing import command, python, scratch, shown

COLUMNS = ["Work", "One short file", "nemo", "Untuned"]
TARGETS = ["tables/table6.csv", "tables/tableIII.csv", "models/acoustic.npz", "report.html"]
SETS = ["frames", "utterance", "acoustic", "voice"]
MODEL = "2/models/acoustic.npz"
PYTHON = "import sys, vocalsift; vocalsift.{}(sys.argv[1], 'acoustic', protocol='speaker-independent')"


def on_corpus(folder, corpus, audio):
    """Each target starts from an empty folder."""
    times = {"`check`": command(folder, "check", corpus)[0]}
    config = {"corpus": {"path": corpus}, "protocol": "speaker-independent"}
    for number, target in enumerate(TARGETS):
        times[f"`run {target}`"] = command(folder / str(number), "run", "--cores", 2, target, config=config)[0]
    times["`run`, with nothing to do"] = command(folder / "3", "run")[0]
    for function in ("evaluate", "train"):
        times[f"Python's `{function}`, `acoustic`"] = python(folder, "-c", PYTHON.format(function), corpus)[0]
    return times | on_audio(folder, audio)


def on_audio(folder, audio):
    commands = {f"`features --set {name}`": ["features", audio, "--set", name, "-o", "f.parquet"] for name in SETS}
    commands["`predict`"] = ["predict", MODEL, audio]
    commands["`predict --timeline`"] = ["predict", MODEL, audio, "--timeline"]
    return {work: command(folder, *words)[0] for work, words in commands.items()}


def rows():
    with scratch() as folder:
        first = command(folder / "first", "run", "tables/table6.csv", NUMBA_CACHE_DIR=str(folder / "numba"))[0]
        yield [f"The README's first command, with compilation: {shown(first)}", "", "", ""]
        nemo = on_corpus(folder / "n", inputs.CORPORA / "nemo", inputs.CORPORA / "nemo")
        evaluated = command(folder / "n", "evaluate", MODEL, inputs.CORPORA / "ravdess12")[0]
        yield [f"`evaluate` of nemo's model on ravdess12: {shown(evaluated)}", "", "", ""]
        one = on_audio(folder / "n", inputs.recordings("emodb4")[0].path)
        untuned = on_corpus(folder / "u", inputs.untuned(folder / "untuned"), folder / "untuned")
        for work in nemo:
            yield [work, *(shown(times[work]) if work in times else "" for times in (one, nemo, untuned))]
