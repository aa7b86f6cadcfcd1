"""A page image to its signs, in reading order."""

from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from dubsar.core.arrays import Grey
from dubsar.core.errors import InputError
from dubsar.core.images import shrink
from dubsar.signs.segmentation.clutter import (
    find_hatching,
    find_stipple,
    remove_captions,
    remove_rulings,
)
from dubsar.signs.segmentation.direction import Direction
from dubsar.signs.segmentation.grouping import group_marks
from dubsar.signs.segmentation.ink import find_ink, is_light_on_dark
from dubsar.signs.segmentation.lines import find_lines, runs_in_columns
from dubsar.signs.segmentation.marks import Marks, sign_size

COLUMNS = ["line", "position", "word", "x", "y", "w", "h", "divider", "damaged", "gap_before"]
VERSION = 1
"""Of the method, for the cache."""

_MOST_PIXELS = 25_000_000
_MOST_MARKS = 60_000
_SMALLEST_SIGN = 8
# The rest are in units of a sign's size.
_SPECK = 0.06
_SMALL = 0.3
_PLAIN = 0.15
_BAND = 0.6
_STRAY = 2.5
_FLIMSY = 0.12
_MARGIN = 0.04
_DAMAGED = 0.1


@dataclass(frozen=True)
class Segmentation:
    tokens: pd.DataFrame
    """`COLUMNS`, as integers, in reading order. Boxes are in the page's pixels."""
    direction: Direction
    sign_size: float = 0
    """The longer side of a typical sign, in the page's pixels."""


def _writing(page: Grey) -> tuple[Grey, Grey, float]:
    """The ink that is writing, the patches marked as damaged, and the size of a sign."""
    everything = find_ink(255 - page if is_light_on_dark(page) else page)
    size = sign_size(Marks.of(everything))
    if size < _SMALLEST_SIGN:
        return everything, everything, size
    # Each kind of clutter is found by the size of a sign, and distorts it until it is gone.
    hatching = find_hatching(everything, size)
    ink = everything & ~hatching
    ink = remove_rulings(ink, size := sign_size(Marks.of(ink), size) or size)
    stipple = find_stipple(ink, size := sign_size(Marks.of(ink), size) or size)
    ink = ink & ~stipple
    marks = Marks.of(remove_captions(ink, everything & ~ink, size))
    patches = cv2.morphologyEx(
        stipple, cv2.MORPH_CLOSE, np.ones((1 + round(0.35 * size),) * 2, np.uint8)
    )
    return marks.mask(marks.extents > _SPECK * size), patches | hatching, size


def _signs(ink: Grey, size: float) -> tuple[pd.DataFrame, float]:
    """The signs on level lines, by ``line`` and their edges, and the usual gap between them."""
    found = Marks.of(ink)
    if len(found.areas) > _MOST_MARKS:
        raise InputError(f"the page has over {_MOST_MARKS:,} separate marks; cut it into parts")
    edges = ["left", "top", "right", "bottom"]
    marks = pd.DataFrame(found.corners, columns=edges).assign(ink=found.areas, extent=found.extents)
    marks["line"], marks["offset"] = find_lines(ink, size, found.centres)
    marks["plain"] = found.breadths < _PLAIN * size
    # A speck between the lines is dirt.
    keep = (marks.offset.abs() < _BAND * size) | (marks.extent > _SMALL * size)
    # So is what remains of a broken ruling: long, thin, level and between the lines.
    level = (found.boxes[:, 2] > 4 * found.boxes[:, 3]) & marks.plain
    keep &= ~(level & (marks.offset.abs() > _BAND * size))
    if not marks.plain.all():
        # A crack or the edge of a book leaves plain strokes far from any writing.
        keep &= KDTree(found.centres[~marks.plain]).query(found.centres)[0] < _STRAY * size
    marks = marks[keep].sort_values(["line", "left"])
    shaped = marks[~marks.plain]
    gaps = shaped.left - shaped.groupby("line").right.shift()
    spacing = float(gaps[gaps > 0].quantile(0.4)) if (gaps > 0).any() else _SMALL * size

    def group(line: pd.DataFrame) -> pd.Series:
        own = max(size, line.extent.median())  # a heading is larger than its text
        return pd.Series(
            group_marks(line[edges].to_numpy() / own, line.plain.to_numpy(), spacing / own),
            line.index,
        )

    marks["sign"] = (
        pd.concat([group(line) for _, line in marks.groupby("line")]) if len(marks) else 0
    )
    how = {
        "left": "min",
        "top": "min",
        "right": "max",
        "bottom": "max",
        "ink": "sum",
        "offset": "mean",
    }
    signs = marks.groupby(["line", "sign"], as_index=False).agg(how)
    small = np.maximum(signs.right - signs.left, signs.bottom - signs.top) < _SMALL * size
    # A divider stands in the body of the line. A small mark at its foot is punctuation.
    signs["divider"] = small & (signs.offset < 0.2 * size)
    signs = signs[
        signs.ink > np.where(signs.divider, 0.3, 1) * _FLIMSY * signs.ink[~small].median()
    ]
    return signs[~signs.groupby("line").divider.transform("all")], spacing


def _in_order(
    signs: pd.DataFrame, direction: Direction, damage: Grey, size: float, spacing: float
) -> pd.DataFrame:
    """Number lines, positions and words, and note the damage on and between the signs."""
    line = signs.line.rank(
        method="dense", ascending=direction != Direction.COLUMNS_FROM_RIGHT
    ).astype(int)
    backwards = line.map(direction.runs_backwards)
    signs = signs.assign(line=line, along=(signs.left + signs.right) * np.where(backwards, -1, 1))
    signs = signs.sort_values(["line", "along", "top"], ignore_index=True)
    previous = signs.groupby("line")[["left", "right", "divider"]].shift().astype(float)
    start, end = np.minimum(previous.right, signs.right), np.maximum(previous.left, signs.left)
    totals = cv2.integral(damage)

    def damaged_share(left: pd.Series, right: pd.Series) -> pd.Series:
        a, b = left.fillna(0).astype(int), right.fillna(0).astype(int)
        inside = (
            totals[signs.bottom, b]
            - totals[signs.top, b]
            - totals[signs.bottom, a]
            + totals[signs.top, a]
        )
        return inside / ((b - a).clip(1) * (signs.bottom - signs.top))

    new_word = (
        (end - start > max(2.5 * spacing, 0.35 * size)) | signs.divider | (previous.divider == 1)
    )
    return signs.assign(
        position=signs.groupby("line").cumcount() + 1,
        word=new_word.groupby(signs.line).cumsum() + 1,
        damaged=damaged_share(signs.left, signs.right) > _DAMAGED,
        gap_before=(end - start > 0.7 * size) & (damaged_share(start, end) > 3 * _DAMAGED),
    )


def segment_page(page: Grey, direction: Direction = Direction.AUTO) -> Segmentation:
    """Find the signs on a page. A page with no writing gives none."""
    scale = min(1.0, (_MOST_PIXELS / page.size) ** 0.5)
    ink, damage, size = _writing(shrink(page, scale))
    if scale < 1 and 0 < size < 1.5 * _SMALLEST_SIGN:
        raise InputError(
            f"pages are reduced to {_MOST_PIXELS // 10**6} megapixels, at which the signs of this one "
            "are too small to find; cut it into parts"
        )
    nothing = Segmentation(pd.DataFrame(columns=COLUMNS, dtype=int), direction)
    if size < _SMALLEST_SIGN or not ink.any():
        return nothing
    if direction == Direction.AUTO:
        direction = Direction.COLUMNS if runs_in_columns(ink, size) else Direction.LEFT_TO_RIGHT
    if direction.in_columns:
        ink, damage = cv2.transpose(ink), cv2.transpose(damage)
    signs, spacing = _signs(ink, size)
    if signs.empty:
        return nothing
    signs = _in_order(signs, direction, damage, size, spacing)
    # People leave more room where the signs stand further apart, and most around a single stroke.
    margin = _MARGIN * size + 0.4 * min(spacing, _SMALL * size)
    axes = [("x", "w", page.shape[1]), ("y", "h", page.shape[0])][
        :: -1 if direction.in_columns else 1
    ]
    for (corner, side, limit), low, high in zip(
        axes, (signs.left, signs.top), (signs.right, signs.bottom), strict=True
    ):
        centre, half = (low + high) / 2, np.maximum((high - low) / 2, 1.1 * margin) + margin
        signs[corner] = ((centre - half) / scale).round().clip(0)
        signs[side] = ((centre + half) / scale).round().clip(upper=limit) - signs[corner]
    return Segmentation(signs[COLUMNS].astype(int), direction, size / scale)
