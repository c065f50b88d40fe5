"""`vocalsift listen`."""

import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vocalsift.audio.pcm import HOW
from vocalsift.base.errors import Refusal
from vocalsift.batch.chosen_models import ChosenModels
from vocalsift.batch.inputs import expand
from vocalsift.cli.output import require_standard_output, tell
from vocalsift.inference.assessment import Assessed
from vocalsift.inference.labeller import Labeller
from vocalsift.inference.stream import Stream

BYTES_AT_ONCE = 1 << 17


def listen(model: str | None, rate: int, assume_speech: bool, reference: Iterable[Path]) -> None:
    if not sys.stdin or sys.stdin.isatty():
        raise Refusal(f"Nothing is piped in. {HOW}")
    require_standard_output()
    chosen = ChosenModels(model, expand(reference), tell)

    def show(phrase: Assessed) -> None:
        record = {"start": phrase.start, "end": phrase.end} | chosen.cells(phrase.assessments)
        print(chosen.json_line(record), end="", flush=True)

    stream = Stream(Labeller(chosen.models, assume_speech), rate, show)
    n_bytes = n_phrases = 0
    with _ending_input_at_ctrl_c():
        while arrived := sys.stdin.buffer.read1(BYTES_AT_ONCE):  # type: ignore[union-attr]
            n_bytes += len(arrived)
            n_phrases += len(stream.feed(arrived))
        n_phrases += len(stream.close())
    if not n_bytes:
        raise Refusal(f"The input is empty. {HOW}")
    if not n_phrases:
        raise Refusal(
            f"No speech was heard in {n_bytes / 2 / rate:.1f} s of input. If somebody spoke, check that the microphone "
            f"is on and that the input's rate is {rate} Hz. {HOW}"
        )


@contextmanager
def _ending_input_at_ctrl_c() -> Iterator[None]:
    """After the first Ctrl-C, the current phrase is still labelled. A second Ctrl-C interrupts at once."""

    def end_input(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())

    usual = signal.signal(signal.SIGINT, end_input)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
