"""Rules `table` and `predictions`: one table, in each of its formats."""

from importlib import import_module
from pathlib import Path

from vocalsift.base.files import write_text
from vocalsift.report.evidence import Evidence
from vocalsift.report.formats import FORMATS
from vocalsift.steps.loading import corpus_summary
from vocalsift.steps.task import Task


def run(task: Task) -> None:
    evidence = Evidence(
        corpus_summary(task), task.manifest, {name: task.load(name) for name in task.inputs}, task.arguments
    )
    module, function = task.arguments["builder"].split(".")
    table = evidence.signed(getattr(import_module(f"vocalsift.report.tables.{module}"), function)(evidence))
    texts = {path: FORMATS[Path(path).suffix](table) for path in task.outputs}
    task.before_publishing()
    for path, text in texts.items():
        write_text(path, text)
