"""How batches are drawn. It is the same for every objective, so that they can be compared."""

import numpy as np

from dubsar.core.arrays import Floats, Ints

_PER_GROUP = 8  # as in the paper's batches of two collections


class Sampler:
    """``random`` draws any examples, and ``groups`` about eight from each of a few groups. Under
    both, all examples are equally likely. ``even-groups`` makes all groups equally likely instead.
    With ``upsample``, an example's chance is also divided by the size of its period.
    """

    def __init__(self, labels: Ints, groups: Ints, sampling: str, upsample: bool) -> None:
        weights: Floats = 1 / np.bincount(labels)[labels] if upsample else np.ones(len(labels))
        groups = np.unique(groups, return_inverse=True)[1] * (sampling != "random")
        totals = np.bincount(groups, weights)
        self._rows = np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1])
        self._within = [weights[rows].cumsum() for rows in self._rows]
        self._between = np.cumsum(np.ones(len(totals)) if sampling == "even-groups" else totals)

    def draw(self, size: int, random: np.random.Generator) -> Ints:
        parts = np.array_split(np.arange(size), max(2, size // _PER_GROUP))
        groups = _spread(self._between, len(parts), random)
        return np.concatenate(
            [
                self._rows[group][_spread(self._within[group], len(part), random)]
                for group, part in zip(groups, parts, strict=True)
            ]
        )


def _spread(cumulative: Floats, count: int, random: np.random.Generator) -> Ints:
    """One draw from each equal slice of the total weight, which repeats little."""
    points = (np.arange(count) + random.random(count)) / count * cumulative[-1]
    chosen: Ints = np.searchsorted(cumulative[:-1], points, side="right")
    return chosen
