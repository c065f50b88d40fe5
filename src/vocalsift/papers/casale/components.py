"""The frame components that were chosen, and the searches that chose them."""

import itertools
from functools import partial

import numpy as np
import pandas as pd

from vocalsift.base.arrays import Arrays
from vocalsift.base.caveats import Caveat
from vocalsift.evaluation.stages import Extracted, Selection
from vocalsift.evaluation.study import Study
from vocalsift.evaluation.summary import Evaluated
from vocalsift.features.frames.components import FAMILIES, NAMES, PARTS
from vocalsift.papers.quoted import CASALE
from vocalsift.report.definitions import Builder, Draft, Searchable, TableDefinition
from vocalsift.report.scope import shows_system
from vocalsift.report.table import Table
from vocalsift.report.wording import search_title
from vocalsift.systems.separability import Separability

SYSTEM = "hmm-ga"
WHOLE_CORPUS = "This selection was made on the whole corpus, as for a stored model, and no score is based on it."
COMPARED_METHODS = ("ga", "forward", "backward", "exchange")
COMPARED_SIZES = (4, 8, 16, 24, 32, 48, 64, 96, 128)
FAMILY_TITLES = {
    "formant": "formants",
    "rceps": "real cepstrum",
    "log_energy": "log energy",
    "f0": "pitch",
    "ac": "autocorrelation",
    "lar": "log area ratios",
    "zcr": "zero crossings",
    "lp_error": "prediction error",
    "teo": "Teager energy",
}
ORDERS = ["static", "delta", "delta2"]
WORDS = {
    "family": {family: FAMILY_TITLES.get(family, family.upper()) for family in FAMILIES},
    "method": {method: search_title(method) for method in COMPARED_METHODS},
}


def _by_family(title: str, frame: pd.DataFrame, note: str, *caveats: Caveat) -> Table:
    """Each cell of `frame` lists the indices of a family's components."""
    frame["count"] = [len(" ".join(cells).split()) for cells in frame[ORDERS].to_numpy()]
    return Table(title, frame, [note], {"words": WORDS}, list(caveats))


def _of_stored_model(build: Builder, study: Study) -> Draft:
    return Draft(build, [Selection(study.final(SYSTEM)), study.settings.selection.method])


def _chosen(folds: list[Arrays], method: str) -> Table:
    parts = [PARTS[component] for component in folds[0]["components"]]

    def indices(family: str, order: int) -> str:
        return " ".join(str(index) for name, index, delta in parts if (name, delta) == (family, order))

    rows = [[family, *(indices(family, order) for order in range(len(ORDERS)))] for family in FAMILIES]
    title = f"The {len(parts)} components chosen by {search_title(method)}"
    return _by_family(title, pd.DataFrame(rows, columns=["family", *ORDERS]), WHOLE_CORPUS)


def _published() -> Table:
    title = "The 48 components of the paper's Table 1"
    return _by_family(title, CASALE.read("components.csv", dtype=str), f"{CASALE.citation}.", Caveat.PUBLISHED)


def _generations(folds: list[Arrays], method: str) -> Table:
    history = folds[0]["history"]
    unit = "generation" if method == "ga" else "step"
    first = 1 if method == "forward" else 0  # the others have a J1 before their first step
    frame = pd.DataFrame({unit: first + np.arange(len(history)), "j1": history})
    return Table(f"J1 by {unit} of {search_title(method)}", frame, [WHOLE_CORPUS], decimals=4)


def searches(study: Study) -> Draft:
    selector, options = Separability(settings=study.settings), study.settings.selection
    sizes = {options.m, *options.m_sweep, *(m for m in COMPARED_SIZES if m <= len(selector.candidates))}
    return Draft(_searches, [Extracted(study.final(SYSTEM)), selector, sorted(sizes)])


def _searches(data: Searchable, selector: Separability, sizes: list[int]) -> Table:
    training, workers = data
    [scatter] = selector.scatters([training], workers)
    trials = list(itertools.product(sizes, COMPARED_METHODS))
    j1 = list(workers.map(lambda trial: scatter.j1(selector.search(scatter, *trial).components), trials, "searches"))
    frame = pd.DataFrame(trials, columns=["m", "method"])[["method", "m"]].assign(j1=j1)
    at_m = frame[frame["m"] == selector.m].set_index("method")["j1"]
    verdict = "beats" if at_m["forward"] > at_m["ga"] + 5e-5 else "does not beat"
    notes = [
        f"At m = {selector.m}, plain forward selection {verdict} the paper's GA: "
        f"J1 is {at_m['forward']:.4f} against {at_m['ga']:.4f}.",
        "A higher J1 need not give a higher UAR.",
    ]
    return Table(
        "The separability J1 that each search reaches", frame, notes, {"m": selector.m, "words": WORDS}, decimals=4
    )


def uar_by_m(study: Study) -> Draft:
    options, protocol = study.settings.selection, study.protocols[0]
    split = study.split(SYSTEM, protocol)
    experiments = {m: study.experiment(SYSTEM, split, f"m{m}", {"selection": {"m": m}}) for m in options.m_sweep}
    experiments[options.m] = study.experiment(SYSTEM, split)
    return Draft(_uar_by_m, [{m: study.scores(experiments[m]) for m in sorted(experiments)}], protocol=protocol)


def _uar_by_m(by_m: dict[int, Evaluated]) -> Table:
    frame = pd.DataFrame([{"m": m, **found.summary_row()} for m, found in by_m.items()])
    note = "Choosing m by this table, and then reporting its UAR, is tuning on the test data."
    columns = ["m", "uar", "uar_low", "uar_high", "accuracy", "n"]
    return Table("UAR of hmm-ga by the number of components", frame[columns], [note])


def stability(study: Study) -> Draft:
    return Draft(_stability, [Selection(study.experiment(SYSTEM, study.split(SYSTEM)))])


def _stability(folds: list[Arrays]) -> Table:
    subsets = [fold["components"] for fold in folds]
    components, counts = np.unique(subsets, return_counts=True)
    frame = pd.DataFrame(
        {"component": np.take(NAMES, components), "folds": counts, "percent": 100 * counts / len(folds)}
    )
    frame = frame.sort_values("folds", ascending=False, kind="stable")
    shares = [100 * np.isin(first, second).mean() for first, second in itertools.combinations(subsets, 2)]
    shared = round(float(np.mean(shares)), 1) if shares else None
    note = "This split has one fold, so there is nothing to compare."
    if shares:
        note = f"On average two folds share {shared}% of their components. Many components are nearly redundant."
    about = {"n_folds": len(subsets), "shared_percent": shared}
    return Table("How often each component was chosen", frame, [note], about)


_SHOWN = partial(shows_system, SYSTEM)
TABLES = {
    "table1": TableDefinition(partial(_of_stored_model, _chosen), _SHOWN),
    "published_components": TableDefinition(lambda study: Draft(_published), _SHOWN),
    "generations": TableDefinition(partial(_of_stored_model, _generations), _SHOWN),
    "searches": TableDefinition(searches, _SHOWN, is_heavy=True),
    "uar_by_m": TableDefinition(uar_by_m, lambda study: _SHOWN(study) and study.settings.selection.m_sweep),
    "stability": TableDefinition(stability, _SHOWN),
}
