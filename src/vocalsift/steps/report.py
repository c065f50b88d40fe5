"""Rule `report`: the page."""

from pathlib import Path

from vocalsift.base.files import read_json, write_text
from vocalsift.report.page import render_page
from vocalsift.report.table import Table
from vocalsift.steps.loading import corpus_summary
from vocalsift.steps.task import Task


def run(task: Task) -> None:
    tables = {Path(path).stem: Table.from_json(read_json(path)) for path in task.inputs["tables"]}
    figures = {Path(path).stem: Path(path).read_bytes() for path in task.inputs["figures"]}
    page = render_page(corpus_summary(task), tables, figures, task.arguments["provenance"], task.arguments["left_out"])
    task.before_publishing()
    write_text(task.outputs[0], page)
