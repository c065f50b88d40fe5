"""Wall times on 2 cores, start-up included, of each command and kind of target."""

from benchmarks import inputs
from benchmarks.timing import command, scratch, shown

COLUMNS = ["Work", "One short file", "emodb4", "Untuned"]
TARGETS = ["tables/table6.csv", "tables/tableIII.csv", "models/acoustic.npz", "report.html"]


def on_corpus(folder, corpus, audio):
    """Each target starts from an empty folder."""
    times = {"`check`": command(folder, "check", corpus)[0]}
    config = {"corpus": {"path": corpus}, "protocol": "speaker-independent"}
    for number, target in enumerate(TARGETS):
        times[f"`run {target}`"] = command(folder / str(number), "run", "--cores", 2, target, config=config)[0]
    times["`run`, with nothing to do"] = command(folder / "3", "run")[0]
    return times | on_audio(folder, audio)


def on_audio(folder, audio):
    return {
        "`features --set frames`": command(folder, "features", audio, "--set", "frames", "-o", "f.parquet")[0],
        "`features --set utterance`": command(folder, "features", audio, "--set", "utterance", "-o", "f.csv")[0],
        "`predict`": command(folder, "predict", "2/models/acoustic.npz", audio)[0],
        "`predict --timeline`": command(folder, "predict", "2/models/acoustic.npz", audio, "--timeline")[0],
    }


def rows():
    with scratch() as folder:
        first = command(
            folder / "first", "run", "--cores", 8, "tables/table6.csv", NUMBA_CACHE_DIR=str(folder / "numba")
        )[0]
        yield [f"The README's first command, with compilation: {shown(first)}", "", "", ""]
        config = {"corpus": {"path": inputs.enlarged(folder / "1160", 1160, inputs.FIVE_EMOTIONS)}}
        nested = command(
            folder / "bayes", "run", "--cores", 2, "tables/tableII.csv", "tables/tableIII.csv", config=config
        )[0]
        yield [f"Tables II and III from the audio of 1,160 utterances, 30 splits: {shown(nested)}", "", "", ""]

        emodb = on_corpus(folder / "e", inputs.CORPORA / "emodb4", inputs.CORPORA / "emodb4")
        one = on_audio(folder / "e", inputs.recordings("emodb4")[0].path)
        untuned = on_corpus(folder / "u", inputs.untuned(folder / "untuned"), folder / "untuned")
        for work in emodb:
            yield [work, *(shown(times[work]) if work in times else "" for times in (one, emodb, untuned))]
