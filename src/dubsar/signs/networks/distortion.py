"""The random changes that a network must learn to see through."""

import cv2
import numpy as np
from numpy.random import Generator

from dubsar.core.arrays import Floats, Grey
from dubsar.signs.recipe import SignRecipe


def _warp(pictures: Grey, linear: Floats, shift: Floats) -> Grey:
    centre = (np.array(pictures.shape[1:]) - 1) / 2
    maps = np.concatenate([linear, (centre - linear @ centre + shift)[..., None]], axis=2)
    return np.stack([cv2.warpAffine(p, m, p.shape) for p, m in zip(pictures, maps, strict=True)])


def scaled(pictures: Grey, scale: float) -> Grey:
    return _warp(pictures, np.tile(scale * np.eye(2), (len(pictures), 1, 1)), np.zeros(2))


def distort(pictures: Grey, recipe: SignRecipe, rng: Generator) -> Grey:
    """Turn, shear and shrink each picture about its centre."""
    turn, shear = np.radians([[recipe.rotation], [recipe.shear]]) * rng.uniform(
        -1, 1, (2, len(pictures))
    )
    cos, sin, lean = np.cos(turn), np.sin(turn), np.tan(shear)
    linear = np.array([[cos, cos * lean - sin], [sin, sin * lean + cos]])
    linear *= rng.uniform(recipe.smallest_scale, 1, len(pictures))
    return _warp(pictures, linear.transpose(2, 0, 1), np.zeros(2))


def crop(pictures: Grey, least_area: float, rng: Generator) -> Grey:
    """Enlarge a part of each picture to the whole. Writing is never mirrored."""
    area = rng.uniform(least_area, 1, (len(pictures), 1))
    stretch = (4 / 3) ** (rng.uniform(-0.5, 0.5, (len(pictures), 1)) * [1, -1])
    zoom = np.maximum(stretch / np.sqrt(area), 1)
    shift = (zoom - 1) * pictures.shape[1] * rng.uniform(-0.5, 0.5, zoom.shape)
    return _warp(pictures, zoom[:, :, None] * np.eye(2), shift)
