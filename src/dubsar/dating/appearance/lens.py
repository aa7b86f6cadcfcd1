"""From artifacts' photographs to vectors, each computed once and kept by the file's content."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

import numpy as np

from dubsar.core.arrays import Floats, Ints
from dubsar.core.cache import Cache, cache_key
from dubsar.core.errors import InputError, needs_extra
from dubsar.core.progress import progress
from dubsar.core.workers import parallel_map
from dubsar.cuneiform.faces.cutting import load_face
from dubsar.cuneiform.faces.finder import THUMBNAIL
from dubsar.cuneiform.faces.survey import Survey, survey_all
from dubsar.cuneiform.inputs import Artifact
from dubsar.cuneiform.photographs import Photograph
from dubsar.dating.appearance import camera
from dubsar.dating.appearance.tiles import Tile, cut_tiles, face_side
from dubsar.dating.recipe import Recipe

BACKBONE, SIDE = "facebook/dinov2-small", 84
_VERSION = 1  # of tiles and vectors: a change to either makes stored models and caches wrong
_DETAILS_PER_JOB, _FACES_PER_JOB = 48, 4


@dataclass(frozen=True)
class Shot:
    """A usable photograph, and the row of the artifact that it shows."""

    owner: int
    path: Path
    survey: Survey


@dataclass(frozen=True)
class Looks:
    """A row for each shot: the backbone's vector, and the measures of its camera."""

    shots: list[Shot]
    vectors: Floats
    cameras: Floats

    @property
    def owners(self) -> Ints:
        return np.array([shot.owner for shot in self.shots], int)


def pooled(values: Floats, owners: Ints, artifacts: int) -> Floats:
    """The mean over each artifact's rows, or 0 where it has none."""
    sums = np.zeros((artifacts, values.shape[1]), np.float32)
    np.add.at(sums, owners, values)
    return np.asarray(sums / np.maximum(np.bincount(owners, minlength=artifacts), 1)[:, None])


def find_shots(artifacts: Sequence[Artifact], whole: bool) -> list[Shot]:
    """Each artifact's distinct photographs. Its edges count only if there is nothing else."""
    pairs = [(row, p) for row, artifact in enumerate(artifacts) for p in artifact.photographs]
    usable: list[dict[object, tuple[Photograph, Survey]]] = [{} for _ in artifacts]
    for (row, photograph), found in zip(
        pairs, survey_all([p for _, p in pairs], whole), strict=True
    ):
        if isinstance(found, Survey):
            usable[row][found.sha256, found.layout.face.box] = photograph, found
    return [
        Shot(row, photograph.path, found)
        for row, own in enumerate(usable)
        for photograph, found in [v for v in own.values() if v[0].side != "edge"] or own.values()
    ]


def embedding() -> ModuleType:
    with needs_extra("Looking at photographs", "neural"):
        from dubsar.dating.networks import embedding
    return embedding


@dataclass(frozen=True)
class Lens:
    """How photographs become vectors. It is part of a model, so that they always do so alike.

    ``side`` is a tile's. ``detail`` is set where the images are small close views, such as single
    letters, and ``whole`` where no face is to be cut out.
    """

    weights: str
    sha256: str
    side: int
    detail: bool
    whole: bool
    version: int = _VERSION

    @classmethod
    def suiting(cls, shots: Sequence[Shot], recipe: Recipe) -> "Lens":
        weights = recipe.weights or BACKBONE
        if (folder := Path(weights).expanduser()).exists():
            weights = str(folder.resolve())
        detail = bool(np.median([max(shot.survey.layout.size) for shot in shots]) < THUMBNAIL)
        sha256 = embedding().weights_hash(weights)
        return cls(weights, sha256, recipe.resolution or SIDE, detail, recipe.view == "raw")

    def tiles(self, shot: Shot) -> list[Tile]:
        face, mask = load_face(shot.path, face_side(self.side, self.detail), shot.survey.layout)
        return cut_tiles(face, mask, self.side, self.detail)

    def look(self, shots: list[Shot], retaken: bool = False) -> Looks:
        """``retaken`` shows the backbone each photograph as if from another camera."""
        cache, keys = Cache.named("features"), [self.key(shot, retaken) for shot in shots]
        stored = {key: cache.get(key) for key in keys}
        missing = {key: shot for key, shot in zip(keys, shots, strict=True) if not stored[key]}
        if missing:
            stored.update(self._compute(list(missing.items()), retaken, cache))
        rows = np.frombuffer(b"".join(stored[key] or b"" for key in keys), "<f2")
        rows = rows.reshape(len(shots), -1) if shots else rows.reshape(0, camera.MEASURES)
        return Looks(shots, rows[:, camera.MEASURES :], rows[:, : camera.MEASURES])

    def key(self, shot: Shot, purpose: object) -> str:
        return cache_key(
            replace(self, weights=""), shot.survey.sha256, shot.survey.layout.face, purpose
        )

    def _compute(
        self, missing: list[tuple[str, Shot]], retaken: bool, cache: Cache
    ) -> Iterator[tuple[str, bytes]]:
        embedding().frozen(self.weights, self.sha256)  # so that a fault shows before any work
        size = _DETAILS_PER_JOB if self.detail else _FACES_PER_JOB
        jobs = [(self, missing[i : i + size], retaken, cache) for i in range(0, len(missing), size)]
        task = "Trying other cameras" if retaken else "Looking at photographs"
        with progress(task, len(missing)) as advance, embedding().one_thread_each():
            for done in parallel_map(_embed, jobs):
                yield from done.items()
                advance(len(done))


def _embed(job: tuple[Lens, list[tuple[str, Shot]], bool, Cache]) -> dict[str, bytes]:
    lens, shots, retaken, cache = job
    tiles, pixels = [], []
    for _, shot in shots:
        try:
            tiles.append(lens.tiles(shot))
        except InputError as error:
            raise InputError(f"{shot.path}: {error}") from None
        seed = int(shot.survey.sha256[:16], 16)
        pixels += [camera.retake(t.pixels, seed) if retaken else t.pixels for t in tiles[-1]]
    vectors = embedding().embed(embedding().frozen(lens.weights, lens.sha256), pixels)
    rows, done = iter(np.hstack([[camera.measure(tile) for tile in pixels], vectors])), {}
    for (key, _), own in zip(shots, tiles, strict=True):
        done[key] = np.sum([tile.weight * next(rows) for tile in own], 0).astype("<f2").tobytes()
        cache.put(key, done[key])
    return done
