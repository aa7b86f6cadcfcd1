"""A linear head that prefers what holds across collections and cameras.

It is a ridge regression whose penalty is not only the usual one. Weights also pay for how far they
part collections of one period, and for how far they move when a photograph is retaken.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from dubsar.core.arrays import Floats, Ints
from dubsar.dating.ngrams import indicator

Rounds = Sequence[tuple[Ints, Ints]]
"""For each fold, the rows that train and the rows that are tested."""

_SMALL_UNIT = 10
"""A collection's photographs of a period count as one voice, once there are more than this."""
_LEAST_RIDGE, _RIDGE_ROWS = 0.02, 200
_RETAKE_WEIGHT, _RETAKE_ROWS = 32, 80


@dataclass(frozen=True)
class Head:
    centre: Floats
    weights: Floats

    def scores(self, vectors: Floats) -> Floats:
        return np.asarray((vectors.astype(np.float32) - self.centre) @ self.weights)


class Problem:
    """Rows with a label and a *unit*: one collection's photographs of one period.

    ``shifts`` are changes that another camera made to some of the vectors.
    """

    def __init__(
        self, vectors: Floats, labels: Ints, units: Ints, shifts: Floats | None = None
    ) -> None:
        x = vectors.astype(np.float32)
        self._mean, self._scale = x.mean(axis=0), x.std(axis=0) + 1e-3
        x -= self._mean
        x /= self._scale
        moved = x[:0] if shifts is None else shifts.astype(np.float32) / self._scale
        self._ridge = max(_LEAST_RIDGE, _RIDGE_ROWS / len(x))
        if len(moved):  # a few hundred retakes cannot show every direction that a camera moves
            self._ridge += _RETAKE_WEIGHT * _RETAKE_ROWS * float((moved**2).mean()) / len(moved)
        # Few rows span few dimensions, and solving within those gives the same answer sooner.
        self._basis = None
        if len(x) + len(moved) < 0.7 * x.shape[1]:
            self._basis = linalg.qr(np.vstack([x, moved]).T, mode="economic")[0]
            x, moved = x @ self._basis, moved @ self._basis
        self._x, self._labels, self._classes = x, labels, int(labels.max()) + 1
        self._units = np.unique(units * self._classes + labels, return_inverse=True)[1]
        voices = 1 / (np.bincount(self._units) + _SMALL_UNIT)[self._units]
        # Periods count alike, unless one has hardly any photographs.
        self._weights = (voices / (np.bincount(labels, voices) + 0.1)[labels]).astype(np.float32)
        self._gram = self._gram_of(np.arange(len(x)))
        self._retakes = moved.T @ moved * np.float32(_RETAKE_WEIGHT / max(len(moved), 1))

    def head(self, between: float) -> Head:
        """Fitted to all rows. ``between`` is the added price of parting one period's collections."""
        centre, [weights] = self._solve(np.arange(len(self._x)), [between])
        if self._basis is not None:
            centre, weights = self._basis @ centre, self._basis @ weights
        return Head(self._mean + centre * self._scale, weights / self._scale[:, None])

    def held_out(self, rounds: Rounds, betweens: Sequence[float]) -> list[Floats]:
        """For each price, each tested row's scores from a head that lacked it. Others are 0."""
        scores = [np.zeros((len(self._x), self._classes), np.float32) for _ in betweens]
        for train, test in rounds:
            centre, solutions = self._solve(train, betweens)
            for own, weights in zip(scores, solutions, strict=True):
                own[test] = (self._x[test] - centre) @ weights
        return scores

    def _gram_of(self, rows: Ints) -> Floats:
        weighted = self._x[rows] * np.sqrt(self._weights[rows])[:, None]
        return np.asarray(weighted.T @ weighted)

    def _solve(self, rows: Ints, betweens: Sequence[float]) -> tuple[Floats, list[Floats]]:
        weights = np.zeros_like(self._weights)
        weights[rows] = self._weights[rows]
        total = weights.sum()

        def means(groups: Ints) -> tuple[Floats, Floats]:
            members = indicator(groups, groups.max() + 1).multiply(weights / total).tocsr()
            shares = members.sum(axis=1).astype(np.float32)[:, None]
            return (members @ self._x / np.maximum(shares, 1e-12)).astype(np.float32), shares

        (periods, period_shares), (units, unit_shares) = means(self._labels), means(self._units)
        centre = (periods * period_shares).sum(axis=0)
        unit_labels = np.zeros(len(units), int)
        unit_labels[self._units] = self._labels
        apart = (units - periods[unit_labels]) * np.sqrt(unit_shares)
        spread = self._gram - self._gram_of(np.flatnonzero(weights == 0))
        spread /= total
        spread += self._retakes - np.outer(centre, centre)
        spread.flat[:: len(spread) + 1] += self._ridge
        targets, solutions = ((periods - centre) * period_shares).T, []
        for between in betweens:
            penalised = spread + (apart.T * between) @ apart if between else spread.copy()
            factor = linalg.cho_factor(penalised.T, overwrite_a=True, check_finite=False)
            solutions.append(linalg.cho_solve(factor, targets, check_finite=False))
        return centre, solutions


def informedness(guesses: Ints, labels: Ints, classes: int) -> Floats:
    """For each label, recall less false alarms: 0 by chance, and near 1 if perfect on many rows."""
    given, true = (values[:, None] == np.arange(classes) for values in (guesses, labels))
    false_alarms = (given & ~true).sum(axis=0) / np.maximum((~true).sum(axis=0), 1)
    return np.asarray((given & true).sum(axis=0) / (true.sum(axis=0) + 3) - false_alarms)
