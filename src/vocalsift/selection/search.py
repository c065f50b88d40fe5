"""Run any of the searches that maximise J1 by its name."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vocalsift.base.errors import Refusal
from vocalsift.selection.branch_and_bound import branch_and_bound
from vocalsift.selection.exchange import exchange
from vocalsift.selection.genetic import genetic
from vocalsift.selection.limits import search_problem
from vocalsift.selection.scatter import Found, Scatter
from vocalsift.selection.stepwise import backward, forward


def search(scatter: Scatter, m: int, method: str, seed: Any, *, ga: Mapping[str, Any], restarts: int) -> Found:
    """Choose `m` components. `ga` holds the options of `genetic`, and `restarts` is that of `exchange`."""
    if problem := search_problem(method, m, scatter.size):
        raise Refusal(problem)
    rng = np.random.default_rng(seed)
    if method == "ga":
        return genetic(scatter, m, rng, **ga)
    if method == "exchange":
        return exchange(scatter, m, rng, restarts=restarts)
    return {"forward": forward, "backward": backward, "branch-and-bound": branch_and_bound}[method](scatter, m)
