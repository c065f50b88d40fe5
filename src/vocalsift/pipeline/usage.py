"""What a job used. Snakemake's `benchmark:` watches only a job's command, and would miss a forked job's work."""

import resource
import sys
from pathlib import Path

import yaml


def own_usage() -> str:
    """Return the first line of a job's log, under the names of Snakemake's benchmarks: seconds and megabytes."""
    usage = resource.getrusage(resource.RUSAGE_SELF)
    megabytes = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    return f"{{cpu_time: {usage.ru_utime + usage.ru_stime:.2f}, max_rss: {megabytes:.0f}}}"


def correct_benchmark(benchmark: Path, log: Path) -> None:
    """Put the job's own figures in place of those of the command that waited for it."""
    header, *rows = (line.split("\t") for line in benchmark.read_text().splitlines())
    usage = yaml.safe_load(log.read_text("utf-8").partition("\n")[0])
    of_the_command = {"max_vms", "max_uss", "max_pss", "io_in", "io_out", "mean_load"}
    corrected = [
        [str(usage.get(name, "NA" if name in of_the_command else cell)) for name, cell in zip(header, row, strict=True)]
        for row in rows
    ]
    benchmark.write_text("".join("\t".join(row) + "\n" for row in [header, *corrected]))
