"""Time and peak memory at 1 and 10 times ravdess12, from audio, with five folds of speakers on 2 cores."""

import shutil

from benchmarks import inputs
from benchmarks.timing import command, scratch, shown

COLUMNS = ["Target", "44 minutes", "7.4 hours", "Growth", "Largest process"]


def rows():
    with scratch() as folder:
        tables = [inputs.enlarged(folder / f"corpus{times}", 720 * times) for times in (1, 10)]
        for target in ["tables/table6.csv", "report.html"]:
            measured = []
            for table in tables:
                config = {"corpus": {"path": table}, "protocol": "speaker-independent", "folds": {"max_groups": 5}}
                measured.append(command(folder / "work", "run", "--cores", 2, target, config=config))
                shutil.rmtree(folder / "work")
            (small, low), (large, high) = measured
            yield [
                f"`{target}`",
                shown(small),
                shown(large),
                f"{large / small:.1f}×",
                f"{low:,.0f} MB, then {high:,.0f} MB",
            ]
