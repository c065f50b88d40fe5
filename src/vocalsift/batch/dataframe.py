"""`vocalsift.predict`."""

import warnings
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from vocalsift.audio.signals import name_of, naming
from vocalsift.audio.sources import is_file_content, on_disk
from vocalsift.base.errors import Refusal
from vocalsift.base.threads import one_blas_thread
from vocalsift.batch.chosen_models import ChosenModels
from vocalsift.batch.inputs import gather
from vocalsift.batch.predictions import PredictionTable
from vocalsift.inference.model import ModelOrName


def predict(
    inputs: Any,
    model: ModelOrName | None = None,
    *,
    segments: str | PathLike[str] | None = None,
    phrases: bool = False,
    tier: str | None = None,
    channel: int | None = None,
    assume_speech: bool = False,
    cores: int | None = None,
) -> pd.DataFrame:
    """Return the table that the command `vocalsift predict` prints, with its numbers unrounded.

    `inputs` is a path, a folder, a table of files, the bytes of a file, an open file, or a list of those. A file that
    cannot be labelled is left out with a warning. If none can be labelled, `Refusal` is raised.
    """
    sources = _as_list(inputs)
    messages: list[str] = []
    with ExitStack() as stack, one_blas_thread():
        paths, names = [], {}
        for number, source in enumerate(sources, 1):
            with naming(source):
                paths.append(stack.enter_context(on_disk(source)))
            if is_file_content(source):
                names[paths[-1]] = name_of(source) or f"input {number}"
        batch = gather(paths, messages.append, Path(segments) if segments else None, tier, channel, cores, names=names)
        chosen = ChosenModels(model, (), batch.tell)
        columns, records = PredictionTable(chosen, batch, phrases, assume_speech).records()
        frame = pd.DataFrame(list(records), columns=columns)
    if batch.all_failed:
        raise Refusal("\n".join(map(str, batch.failures)))
    for message in messages:
        warnings.warn(message, stacklevel=2)
    types = dict.fromkeys(chosen.formats, "float64") | {"channel": "Int64"}
    return frame.astype({column: kind for column, kind in types.items() if column in frame})


def _as_list(inputs: Any) -> list[Any]:
    def is_source(value: Any) -> bool:
        return isinstance(value, str | PathLike) or is_file_content(value)

    sources = list(inputs) if isinstance(inputs, Iterable) and not is_source(inputs) else [inputs]
    if not sources or not all(map(is_source, sources)) or isinstance(inputs, pd.DataFrame | Mapping):
        raise Refusal(
            "predict takes a path, the bytes of a file, an open file, or a list of those. "
            "For samples, use Model(name).predict(samples, rate)."
        )
    return sources
