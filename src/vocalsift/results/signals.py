"""The signals of a corpus's utterances, read with as little decoding as their files allow."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from vocalsift.audio.signals import Audio, naming
from vocalsift.base.errors import Refusal
from vocalsift.base.files import is_unchanged
from vocalsift.corpus.table import TURNS, Corpus
from vocalsift.corpus.utterances import AudioPart, read_parts
from vocalsift.dsp.framing import Signal


def signal_readers(table: pd.DataFrame, corpus: Corpus) -> Iterator[tuple[Any, Callable[[], list[Signal]]]]:
    """Yield each row, and a function that gives the signal of each of its turns, or of the whole row.

    A whole file is left for a thread to decode. The rows of a long one are decoded here, in one pass.
    """
    by_source = defaultdict(list)
    columns = ["id", "file", "path", "start", "end", "signature", "seconds", "channel", TURNS]
    for utterance in table.filter(columns).itertuples():
        by_source[utterance.path, getattr(utterance, "channel", "")].append(utterance)
    for utterances in by_source.values():
        parts = read_parts(list(map(AudioPart.of, utterances)), corpus.rate, corpus.band)
        if len(utterances) == 1:
            yield utterances[0], partial(_next_signals, utterances[0], parts)
        else:
            yield from ((utterance, _next_signals(utterance, parts).copy) for utterance in utterances)


def _next_signals(utterance: Any, parts: Iterator[list[Audio]]) -> list[Signal]:
    with naming(utterance.file):
        turns = next(parts)
        if not is_unchanged(utterance.path, utterance.signature):
            raise Refusal("it changed during the run. Run the same command again.")
    return [turn.signal for turn in turns]
