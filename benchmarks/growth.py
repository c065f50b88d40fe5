"""Time and peak memory on 4 hours and on 40, from audio."""

import shutil

from benchmarks import inputs
from benchmarks.timing import command, scratch, shown

COLUMNS = ["Target", "4,000 utterances", "40,000 utterances", "Growth", "Largest process"]
PROTOCOLS = {"tables/table6.csv": "speaker-independent", "tables/predictions/acoustic.csv": "paper"}


def rows():
    with scratch() as folder:
        tables = [inputs.enlarged(folder / f"corpus{size}", size) for size in (4_000, 40_000)]
        for target, protocol in PROTOCOLS.items():
            measured = []
            for table in tables:
                config = {"corpus": {"path": table}, "protocol": protocol}
                measured.append(command(folder / "work", "run", target, config=config))
                shutil.rmtree(folder / "work")
            (small, low), (large, high) = measured
            yield [
                f"`{target}`",
                shown(small),
                shown(large),
                f"{large / small:.1f}×",
                f"{low:,.0f} MB, then {high:,.0f} MB",
            ]
