"""Which view is the obverse, by the way that composites are laid out.

CDLI's cross has the obverse between the left and right edges, with the other views in a column
through it. Where there are only faces, the obverse is above the reverse or to its left.
"""

from dubsar.cuneiform.faces.views import Piece, united

_FACE = 0.6
"""A view with less than this share of the largest one's area is an edge."""


def obverse_first(views: list[Piece]) -> tuple[list[Piece], str]:
    """The obverse, the other views from the top, and any reason to doubt the choice."""
    views = sorted(views, key=lambda view: (view.y, view.x))
    largest = max(view.area for view in views)
    column = max((_in_line(view, views, 1) for view in views), key=_weight)
    if len(column) == 1:
        column = sorted(views, key=lambda view: view.x)
    flanked = [view for view in column if len(_sides(view, views)) == 2]
    crossing = [view for view in flanked if view.area > 0.3 * largest]
    chosen = crossing[0] if crossing else _first_face(column)
    parts = [chosen]
    if crossing:  # the edges beside a broken face show how far it reaches
        sides = _sides(chosen, views)
        top, bottom = min(side.y for side in sides), max(side.span(0)[1] for side in sides)
        parts += [v for v in column if v is not chosen and v.within(0, top, bottom) > 0.75]
    obverse = united(parts)
    doubt = ""
    if len(parts) > 1:
        doubt = "the face was put together from several pieces"
    elif obverse.area < _FACE * largest:
        doubt = "another view is much larger"
    elif not crossing and len(views) > 2:
        doubt = "several views, not laid out as a cross"
    elif len(views) == 2 and min(view.area for view in views) < 0.7 * largest:
        doubt = "two views of unlike size, perhaps one broken face"
    return [obverse, *(view for view in views if all(view is not part for part in parts))], doubt


def _first_face(line: list[Piece]) -> Piece:
    faces = [view for view in line if view.area > _FACE * max(other.area for other in line)]
    # Four in a line are top edge, obverse, bottom edge and reverse, if their sizes alternate so.
    areas = [view.area for view in line]
    if len(line) == 4 and max(areas[::2]) < min(areas[1::2]):
        return line[1]
    return faces[0]


def _weight(views: list[Piece]) -> int:
    return sum(view.area for view in views)


def _in_line(view: Piece, views: list[Piece], axis: int) -> list[Piece]:
    """The views in its row (0) or its column (1), with itself."""
    return [
        other
        for other in views
        if max(other.within(axis, *view.span(axis)), view.within(axis, *other.span(axis))) > 0.6
    ]


def _sides(view: Piece, views: list[Piece]) -> list[Piece]:
    """All that lies to its left as one piece, and likewise to its right, where there is any."""
    row = [other for other in _in_line(view, views, 0) if other.within(1, *view.span(1)) < 0.5]
    sides = [[other for other in row if (other.x < view.x) == left] for left in (True, False)]
    return [_with_its_fragments(united(side), views) for side in sides if side]


def _with_its_fragments(edge: Piece, views: list[Piece]) -> Piece:
    top, bottom = edge.span(0)
    stacked = (view for view in views if view.within(1, *edge.span(1)) > 0.6)
    return united([edge, *(view for view in stacked if view.within(0, top - 3, bottom + 3))])
