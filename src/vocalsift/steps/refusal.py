"""In place of a product that the corpus cannot support: say why."""

from vocalsift.base.errors import Refusal
from vocalsift.steps.task import Task


def run(task: Task) -> None:
    raise Refusal(task.arguments["message"])
