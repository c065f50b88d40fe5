"""Rule `synthesise`: the built-in corpus."""

import uuid
from pathlib import Path

from vocalsift.base.files import PARTIAL
from vocalsift.corpus.synthetic import write_corpus
from vocalsift.steps.task import Task


def run(task: Task) -> None:
    folder = Path(task.outputs[0])
    temporary = folder.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    write_corpus(temporary, task.settings.synthetic, task.workers)
    task.before_publishing()
    temporary.rename(folder)
