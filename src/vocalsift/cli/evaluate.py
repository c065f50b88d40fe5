"""`vocalsift evaluate`."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vocalsift.base.errors import Refusal, counted
from vocalsift.base.outputs import claim
from vocalsift.base.parallel import Workers, available_cores
from vocalsift.base.spreadsheets import label_columns
from vocalsift.cli.check import Named
from vocalsift.cli.output import require_suffix, tell
from vocalsift.corpus.checks.checking import check_corpus, describe
from vocalsift.evaluation.predictions import Predictions
from vocalsift.evaluation.saved import score_model
from vocalsift.evaluation.summary import THESE_SPEAKERS, rates
from vocalsift.evaluation.targets import Numbers
from vocalsift.inference.model import Model
from vocalsift.inference.trained import READY_MODELS, load_trained
from vocalsift.pipeline import reading
from vocalsift.report.formats import to_csv, to_plain
from vocalsift.report.table import Table
from vocalsift.report.tables.errors import PROBABILITY_DECIMALS, counts_of, recalls_of
from vocalsift.results.cache import Cache

# Ratings are taken to have another scale than a model if their mean and spread alone keep the CCC under this.
LEAST_ATTAINABLE_CCC = 0.5


class _Correlated(Numbers):
    headline = "pearson"
    metric = Numbers.metrics[headline]
    headline_title = "Pearson's r"


def evaluate(name: str, named: Named, target: str | None, new_speakers: bool, output: Path | None, force: bool) -> None:
    model = Model(load_trained(name))
    settings = named.settings().changed({"target": target or model.description.target})
    try:
        found = reading.listed_in_place(settings)
    except Refusal as refusal:
        if target or model.labels:
            raise
        raise Refusal(f"{refusal}\n{name} predicts a number. --target names the column to compare it with.") from None
    if output:
        require_suffix(output, ".csv")
        outputs = claim(output, map(Path, [name, *found.sources]), force=force, announce=tell)
    workers = Workers(available_cores(), "Evaluating")
    corpus = check_corpus(found, settings.corpus, workers, for_training=False)
    tell(describe(corpus))
    # A ready model was trained on all of its speakers' recordings, so they are identified by those and not by name.
    new_speakers = new_speakers or name in READY_MODELS
    with tempfile.TemporaryDirectory(prefix="vocalsift-") as folder:
        predictions, is_heard, notes = score_model(
            model, corpus, Cache(Path(folder), workers), new_speakers=new_speakers
        )
    print(*notes, *(f"About this model: {caveat.value}" for caveat in model.caveats), "", sep="\n")
    if not model.labels and _on_another_scale(predictions, name in READY_MODELS):
        truth, predicted = predictions.truth, predictions.predicted
        print(
            f"The ratings run from {truth.min():g} to {truth.max():g}, and the predictions from {predicted.min():.2f} "
            f"to {predicted.max():.2f}. The correlation comes first, as it does not depend on the scale. The "
            "concordance (CCC) and the mean absolute error (MAE) count a difference in scale as error."
        )
        predictions = replace(predictions, target=_Correlated(predictions.target.column))
    groups = {"New speakers: ": ~is_heard, "Training speakers: ": is_heard} if is_heard.any() else {"": ~is_heard}
    for heading, mask in groups.items():
        if mask.any():
            print(heading + _score(scored := predictions.where(mask)))
            if model.labels:
                print("", to_plain(_confusions(scored)), sep="\n")
    if output:
        decisions = predictions.table.assign(speaker_heard=is_heard) if is_heard.any() else predictions.table
        procedures = [model.system.adaptation.setting or ""] * len(predictions.rows)
        table = Table("", decisions, decimals=PROBABILITY_DECIMALS, procedures=procedures)
        outputs.write(output, to_csv(table).encode())


def _on_another_scale(predictions: Predictions, is_ready: bool) -> bool:
    """A ready model's scale is its own. Otherwise, ask how high the CCC could be with a perfect correlation."""
    truth, predicted = predictions.truth, predictions.predicted
    spread = truth.var() + predicted.var() + (truth.mean() - predicted.mean()) ** 2
    return is_ready or bool(2 * truth.std() * predicted.std() < LEAST_ATTAINABLE_CCC * spread)


def _score(predictions: Predictions) -> str:
    target, found = predictions.target, rates([predictions], speakers_seen=False)

    def shown(name: str) -> str:
        return f"{found[name]:.{target.decimals - 1}f}"

    name = target.headline
    scope = ", for these speakers only" if found["interval"] == THESE_SPEAKERS else ""
    others = ", ".join(f"{other.replace('_', ' ')} {shown(other)}" for other in target.metrics if other != name)
    interval = f"95% CI {shown(f'{name}_low')} to {shown(f'{name}_high')}{scope}"
    return f"{target.headline_title} {shown(name)} ({interval}) on {counted(int(found['n']), 'utterance')}; {others}."


def _confusions(predictions: Predictions) -> Table:
    """Return the counts, with a row for each true label."""
    labels = predictions.target.names
    frame = pd.DataFrame(
        counts_of(predictions), pd.Index(labels, name="true"), label_columns(labels, ["true", "recall"])
    )
    return Table("", frame.assign(recall=recalls_of(predictions)).dropna().reset_index(), decimals=1)
