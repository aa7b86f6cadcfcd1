"""Where in a photograph the evidence for an answer lies."""

from dataclasses import dataclass

import cv2
import numpy as np

from dubsar.core.arrays import Colour, Floats
from dubsar.core.cache import Cache, cache_key
from dubsar.core.workers import parallel_map
from dubsar.cuneiform.faces.cutting import load_face
from dubsar.dating.appearance.head import Head
from dubsar.dating.appearance.lens import Lens, Shot, embedding
from dubsar.dating.appearance.tiles import cut_tiles, face_side

_CELLS = 48


@dataclass(frozen=True)
class Attention:
    """``support`` covers the face: what each part added to the best guess's lead over the second."""

    face: Colour
    support: Floats
    patches: list[tuple[int, int, int, int]]


def attend(lens: Lens, head: Head, cases: list[tuple[Shot, int, int]]) -> list[Attention]:
    """Each case is a photograph, its best period and its second."""
    jobs = [
        (lens, shot, head.weights[:, best] - head.weights[:, second], head.centre)
        for shot, best, second in cases
    ]
    with embedding().one_thread_each():
        return list(parallel_map(_attend, jobs))


def _attend(job: tuple[Lens, Shot, Floats, Floats]) -> Attention:
    lens, shot, direction, centre = job
    face, mask = load_face(shot.path, face_side(lens.side, lens.detail), shot.survey.layout)
    tiles = cut_tiles(face, mask, lens.side, lens.detail)
    cache, key = Cache.named("attention"), lens.key(shot, cache_key(direction.tobytes()))
    if stored := cache.get(key):
        support = np.frombuffer(stored, "<f4").reshape(_CELLS, _CELLS)
    else:
        backbone = embedding().frozen(lens.weights, lens.sha256)
        canvas = np.zeros(mask.shape, np.float32)
        for tile in tiles:
            x, y, w, h = tile.box
            own = embedding().attribute(backbone, tile.pixels, direction, centre)
            canvas[y : y + h, x : x + w] += (
                cv2.resize(own, (w, h)) * tile.weight * own.size / (w * h)
            )
        support = cv2.resize(canvas, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        cache.put(key, support.astype("<f4").tobytes())
    return Attention(face, support, [tile.box for tile in tiles[1:]])
