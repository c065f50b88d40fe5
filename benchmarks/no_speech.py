"""How much of what is not speech gets a label, and how much speech gets none, from a model of emodb4."""

from benchmarks import inputs
from benchmarks.studies import CACHE, THREE, study
from vocalsift import Refusal
from vocalsift.corpus.recordings import audio_files
from vocalsift.evaluation.final import FinalModel

COLUMNS = ["Recordings", "Files", "Labelled", "Percent"]


def rows():
    model = FinalModel.of(study("emodb4"), "acoustic").fit(CACHE)

    def is_labelled(path):
        try:
            return bool(model.predict(path))
        except Refusal:
            return False

    for name in ["noise", *THREE]:
        files = [inputs.CORPORA / name / file for file in audio_files(inputs.CORPORA / name)]
        labelled = sum(CACHE.workers.map(is_labelled, files, "files"))
        yield [name, str(len(files)), str(labelled), f"{100 * labelled / len(files):.1f}"]
