"""Rule `figure`: one table, drawn."""

from importlib import import_module
from pathlib import Path

from vocalsift.base.files import read_json, write_bytes
from vocalsift.report.figures.canvas import rendered
from vocalsift.report.table import Table
from vocalsift.steps.task import Task


def run(task: Task) -> None:
    arguments = dict(task.arguments)
    module, function = arguments.pop("drawer").split(".")
    draw = getattr(import_module(f"vocalsift.report.figures.{module}"), function)
    table = Table.from_json(read_json(task.inputs["table"][0]))
    images = rendered(lambda: draw(table, **arguments), table, [Path(path).suffix[1:] for path in task.outputs])
    task.before_publishing()
    for path, image in zip(task.outputs, images, strict=True):
        write_bytes(path, image)
