"""What the paper's networks and their baselines share: reading pictures, and choosing pseudolabels."""

import warnings
from collections.abc import Callable

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from torch import Tensor, nn
from torch.nn import functional

from dubsar.core.arrays import Grey
from dubsar.core.progress import progress

_BATCH = 64


class Standardise(nn.Module):
    """From bytes to the z-scores of a corpus's pixels, which the authors call essential."""

    moments: Tensor

    def __init__(self, pictures: Grey) -> None:
        super().__init__()
        # Pictures are in the order of their hashes, so the first are a random sample.
        sample = pictures[:2000]
        self.register_buffer("moments", torch.tensor([sample.mean(), max(sample.std(), 1)]).float())

    def forward(self, pictures: Tensor) -> Tensor:
        return (pictures - self.moments[0]) / self.moments[1]


@torch.no_grad()
def encode_all(network: nn.Module, encode: Callable[[Tensor], Tensor], pictures: Grey) -> Tensor:
    network.eval()
    device, parts = next(network.parameters()).device, []
    with progress("Encoding", len(pictures)) as advance:
        for start in range(0, len(pictures), _BATCH):
            parts.append(encode(torch.from_numpy(pictures[start : start + _BATCH]).to(device)))
            advance(len(parts[-1]))
    return torch.cat(parts)


def find_centroids(vectors: Tensor, count: int, seed: int) -> Tensor:
    """K-means centroids of unit length, repeated if there are too few vectors for ``count``."""
    points = vectors.nan_to_num(0, 0, 0).cpu().numpy()  # the loop reports a divergence
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = KMeans(
            min(count, len(points)), n_init=1, max_iter=30, random_state=seed % 2**32
        ).fit(points)
    centres = np.resize(fitted.cluster_centers_, (count, points.shape[1]))
    return functional.normalize(torch.from_numpy(centres)).to(vectors.device)
