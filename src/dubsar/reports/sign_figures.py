"""Pictures for the sign reports: thumbnails, and the map of tokens."""

from dataclasses import dataclass

import cv2
import numpy as np

from dubsar.core.arrays import Floats
from dubsar.core.images import shrink
from dubsar.reports.page import data_uri
from dubsar.signs.comparison import sign_shapes
from dubsar.signs.crops import Crops
from dubsar.signs.neighbours import nearest
from dubsar.signs.run import SignRun

_THUMBNAIL = 64
_MAPPED_SIGNS = 300
_MAPPED_IMAGES = 5000
MAP_SIZE = np.array([1100, 760])
_MAP_MARGIN = 36
_LABEL_ROOM = 34


def thumbnail(crops: Crops, image: int) -> str:
    picture = crops.picture(image)
    picture = shrink(picture, _THUMBNAIL / max(picture.shape))
    return data_uri(
        cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[
            1
        ].tobytes(),
        "image/jpeg",
    )


@dataclass(frozen=True)
class TokenMap:
    points: Floats
    labels: list[tuple[int, float, float]]
    """The signs that have room for their picture, and where."""


def _lay_out(shapes: Floats) -> Floats:
    if len(shapes) < 5:
        angles = np.arange(len(shapes)) * 2 * np.pi / len(shapes)
        return np.column_stack([np.cos(angles), np.sin(angles)])
    from sklearn.manifold import TSNE

    perplexity = min(12, (len(shapes) - 1) / 3)
    return np.asarray(
        TSNE(perplexity=perplexity, max_iter=400, random_state=0, method="exact").fit_transform(
            shapes
        )
    )


def token_map(run: SignRun) -> TokenMap:
    """The commonest signs are laid out by t-SNE, and each image lies among those it resembles."""
    shapes = sign_shapes(run)[:_MAPPED_SIGNS]
    centres = _lay_out(shapes)
    share = (centres - centres.mean(axis=0)) / (np.ptp(centres, axis=0) + 1e-6)
    centres = (share - (share.max(axis=0) + share.min(axis=0)) / 2) * (
        MAP_SIZE - 2 * _MAP_MARGIN
    ) + MAP_SIZE / 2
    vectors = run.sample.vectors[:_MAPPED_IMAGES]
    found, similarity = nearest(vectors, shapes, 3)
    pull = np.exp((similarity - similarity[:, :1]) / 0.04)
    points = np.einsum("nk,nkd->nd", pull / pull.sum(axis=1, keepdims=True), centres[found])
    # What is left of an image after its nearest sign spreads the images around that sign.
    rest = vectors - shapes[found[:, 0]]
    axes = np.linalg.eigh(rest.T @ rest)[1][:, -2:]
    points += rest @ axes / ((rest @ axes).std() + 0.02) * min(25, 160 / len(shapes) ** 0.5)
    labels: list[tuple[int, float, float]] = []
    for sign, (x, y) in enumerate(centres.round(1).tolist()):
        if all(max(abs(x - ox), abs(y - oy)) > _LABEL_ROOM for _, ox, oy in labels):
            labels.append((sign, x, y))
    return TokenMap(points.clip(3, MAP_SIZE - 3).round(1), labels)
