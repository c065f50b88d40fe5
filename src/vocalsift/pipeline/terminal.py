"""What a run says to the person who started it. Snakemake's own account goes to its log."""

import logging
import sys
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from vocalsift.base.caveats import Caveat
from vocalsift.pipeline.folder import REFUSALS
from vocalsift.pipeline.products import Page, Product, TableFiles
from vocalsift.report.formats import to_plain
from vocalsift.report.table import Table

PIPED_STEPS = 4  # where there is no terminal, progress is a line for each quarter
_CHATTER = (
    "Building DAG",
    "Using shell",
    "Provided ",
    "Rules claiming",
    "Conda environments",
    "Singularity",
    "host:",
    "Elapsed time",
)


def say(*lines: str) -> None:
    for line in lines:
        tqdm.write(line, sys.stderr)


class Progress(logging.Filter):
    """Filters Snakemake's terminal: our own jobs become a bar, while a user's rules and all errors show as ever."""

    def __init__(self, own_rules: Iterable[str], when_idle: Callable[[], None]) -> None:
        super().__init__()
        self.own_rules, self.when_idle = set(own_rules), when_idle
        self.is_running = False
        self._bar: tqdm | None = None
        self._doing = ""

    def filter(self, record: logging.LogRecord) -> bool:
        event, message = str(getattr(record, "event", "")), str(record.msg)
        if event == "job_info":
            self._doing = getattr(record, "rule_msg", None) or ""
            self._draw()
            return getattr(record, "rule_name", None) not in self.own_rules
        if event == "progress":
            self._advance(record.done, record.total)  # type: ignore[attr-defined]
        if message.startswith("Nothing to be done"):
            say("Nothing to be done: everything that was asked for is up to date.")
            self.when_idle()
            return False
        if record.levelno >= logging.WARNING:
            # Once a job has refused its input, Snakemake's account of the failed command would only bury the reason.
            return not (self.is_running and REFUSALS.read()) and not message.startswith(
                ("Cannot restore", "Restored previous")
            )
        return not (self.is_running or event or message.startswith(_CHATTER))

    def _draw(self) -> None:
        if sys.stderr.isatty():
            self._bar = self._bar or tqdm(
                bar_format="{n_fmt}/{total_fmt} jobs |{bar:20}| {elapsed} {desc}", leave=False, total=0
            )
            self._bar.set_description_str(self._doing)

    def _advance(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.total = total
            self._bar.update(done - self._bar.n)
        elif total >= 2 * PIPED_STEPS and done * PIPED_STEPS // total > (done - 1) * PIPED_STEPS // total:
            say(f"{done} of {total} jobs done")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def results_of(targets: list[Product]) -> list[str]:
    """Return the lines that say what was found, and where it is."""
    lines, places, caveats = [], [], []
    for product in targets:
        table = product.tables["summary"] if isinstance(product, Page) else product
        place = str(product.paths[0])
        if isinstance(table, TableFiles):
            found = table.read()
            caveats += found.caveats
            if "titles" in found.about:
                lines = _summary(found)
            place += (
                _outcome(found)
                if not isinstance(product, Page)
                else ", with its tables in tables/ and its figures in figures/"
            )
        places.append(place)
    warnings = [caveat.value for caveat in Caveat if caveat in caveats]
    return [*lines, "", f"Results are in {Path.cwd()}:", *(f"  {line}" for line in [*_first(places, 8), *warnings])]


def _first(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[: most - 1], f"and {len(lines) - most + 1} more"]


def _summary(table: Table) -> list[str]:
    """Return a line for each system, with its figure under each protocol."""
    metric, frame = table.about["metric"], table.frame
    decimals = table.decimals - 1
    cells = frame.apply(
        lambda row: "{:.{d}f} ({:.{d}f} to {:.{d}f})".format(
            *row[[metric, f"{metric}_low", f"{metric}_high"]], d=decimals
        ),
        axis=1,
    )
    wide = frame.assign(cell=cells).pivot(index="system", columns="protocol", values="cell")[frame["protocol"].unique()]
    ranked = frame.sort_values(metric, ascending=False, kind="stable")
    order = dict.fromkeys([*ranked["system"][ranked["protocol"] == frame["protocol"][0]], *ranked["system"]])
    plain = to_plain(replace(table, frame=wide.loc[list(order)].reset_index())).splitlines()
    heading = f"{metric.upper()} with its 95% interval; chance is {frame['chance'][0]:.{decimals}f}."
    left_out = [
        textwrap.shorten(note, 240) for note in table.notes if "left out. " in note or "both trained on" in note
    ]
    return ["", heading, *_first(plain, 14), *_first(left_out, 3)]


def _outcome(table: Table) -> str:
    about = table.about
    if "n" not in about or "system" not in about:
        return ""
    score = f"{about['uar']:.1f}% UAR" if "uar" in about else f"a CCC of {about['ccc']:.2f}"
    return " ".join([f": {about['system']} has {score} on {about['n']} utterances ({about['split']}).", *table.notes])
