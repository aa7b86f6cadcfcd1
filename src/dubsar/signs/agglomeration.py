"""Average linkage, with evidence from context, in memory linear in the number of images.

The mean similarity between two clusters is the dot product of their mean vectors, so only the
means are kept. Each round merges all the pairs that are each other's best match.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from dubsar.core.arrays import Floats, Ints
from dubsar.signs.neighbours import membership, nearest

# Given each leaf's cluster and pairs of clusters, what to add to each pair's similarity.
Evidence = Callable[[Ints, Ints, Ints], Floats]

# Given the clusters' means and sizes, the best match of some of them, and how good it is.
Match = Callable[[Floats, Floats, Ints], tuple[Ints, Floats]]

_CANDIDATES = 16
# Evidence grows as clusters do, so a weak pair waits for the stronger ones to go first.
_PATIENCE = 0.1


@dataclass(frozen=True)
class Tree:
    """Merges from the most similar to the least. Each names one leaf from either side."""

    leaves: int
    pairs: Ints
    similarity: Floats

    def count_at(self, threshold: float) -> int:
        return self.leaves - int(np.count_nonzero(self.similarity >= threshold))

    def threshold_for(self, count: int) -> float:
        """A threshold that leaves about ``count`` clusters."""
        bounds = np.r_[2, self.similarity, -2][self.leaves - count :]
        return float(bounds[0] + bounds[1]) / 2

    def cut(self, count: int) -> Ints:
        """The cluster of each leaf when ``count`` clusters remain."""
        left, right = self.pairs[: self.leaves - count].T
        links = sparse.coo_array((np.ones(len(left)), (left, right)), (self.leaves, self.leaves))
        return np.asarray(connected_components(links, directed=False)[1], np.intp)

    def cut_at(self, threshold: float) -> Ints:
        return self.cut(self.count_at(threshold))


def _most_similar(means: Floats, sizes: Floats, rows: Ints) -> tuple[Ints, Floats]:
    found, products = nearest(means[rows], means, 1, skip=rows)
    return found[:, 0], products[:, 0]


def agglomerate(
    means: Floats, sizes: Floats, evidence: Evidence | None = None, match: Match = _most_similar
) -> Tree:
    """Merge leaves, given as mean vectors (n, d) and their weights (n,), down to one cluster."""
    leaves = len(means)
    cluster, leaf = np.arange(leaves), np.arange(leaves)
    best, score = np.zeros(leaves, np.intp), np.zeros(leaves, np.float32)
    ceiling = np.full(leaves, np.inf)
    stale = np.arange(leaves)
    pairs, similarities = [np.zeros((0, 2), np.intp)], [np.zeros(0)]
    while len(means) > 1:
        here = np.arange(len(means))
        if evidence is None:
            # A merge never brings a cluster closer, so only those that lost their match look again.
            best[stale], score[stale] = match(means, sizes, stale)
        else:
            best, score = _best_with(evidence, means, cluster)
        ready = (best[best] == here) & (here < best)
        if evidence is not None:
            ready &= score > score.max() - _PATIENCE
        # Exact ties can leave no mutual pair.
        keep = np.flatnonzero(ready) if ready.any() else np.array([score.argmax()])
        drop = best[keep]
        ceiling[keep] = np.minimum(score[keep], np.minimum(ceiling[keep], ceiling[drop]))
        pairs.append(np.c_[leaf[keep], leaf[drop]])
        similarities.append(ceiling[keep])

        alive = ~np.isin(here, drop)
        target = np.cumsum(alive) - 1
        target[drop] = target[keep]
        stale = np.flatnonzero((np.isin(best, keep) | ~alive[best])[alive])
        sums = membership(target)
        weighted, sizes = sums @ (means * sizes[:, None]), sums @ sizes
        means = (weighted / sizes[:, None]).astype(np.float32)
        cluster, best = target[cluster], target[best[alive]]
        leaf, score, ceiling = leaf[alive], score[alive], ceiling[alive]
    similarity = np.concatenate(similarities)
    order = np.argsort(-similarity, kind="stable")
    return Tree(leaves, np.concatenate(pairs)[order], similarity[order])


def _best_with(evidence: Evidence, means: Floats, cluster: Ints) -> tuple[Ints, Floats]:
    count = len(means)
    found, products = nearest(means, means, _CANDIDATES, skip=np.arange(count))
    rows = np.arange(count)[:, None]
    # Each pair is scored once, and is a candidate for both its members.
    codes, first = np.unique(
        np.minimum(rows, found) * count + np.maximum(rows, found), return_index=True
    )
    left, right = np.divmod(codes, count)
    scores = np.tile(products.ravel()[first] + evidence(cluster, left, right), 2)
    order = np.argsort(scores, kind="stable")
    best, score = np.zeros(count, np.intp), np.zeros(count, np.float32)
    best[np.r_[left, right][order]] = np.r_[right, left][order]
    score[np.r_[left, right][order]] = scores[order]
    return best, score
