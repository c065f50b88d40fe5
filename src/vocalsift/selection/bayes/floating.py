"""Sequential floating forward selection (Pudil, Novovičová and Kittler 1994)."""

from collections.abc import Callable, Sequence

import numpy as np

from vocalsift.base.arrays import FloatArray

Toggled = Callable[[Sequence[int], Sequence[int]], FloatArray]


def floating_search(toggled: Toggled, n_features: int, max_features: int) -> tuple[list[int], float]:
    """Return the best subset seen, ascending, and its criterion.

    `toggled(subset, candidates)` gives the criterion with each candidate added or dropped. Ties go to
    the lower index and to the smaller subset. A drop must beat the best subset known at the smaller
    size, so the search ends even on identical columns.
    """
    subset: list[int] = []
    best: dict[int, tuple[list[int], float]] = {}

    def best_change(candidates: list[int]) -> tuple[list[int], float]:
        values = toggled(subset, candidates)
        return sorted({*subset} ^ {candidates[np.argmax(values)]}), float(values.max())

    while len(subset) < min(max_features, n_features):
        subset, value = best_change([feature for feature in range(n_features) if feature not in subset])
        if len(subset) not in best or value > best[len(subset)][1]:
            best[len(subset)] = (subset, value)
        while len(subset) > 2:
            smaller, value = best_change(subset)
            if value <= best[len(smaller)][1]:
                break
            subset = smaller
            best[len(subset)] = (subset, value)
    return max((best[size] for size in sorted(best)), key=lambda found: found[1])
