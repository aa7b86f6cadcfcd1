"""Line charts as SVG that stands alone, so the same picture serves a page and a publication."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from dubsar.reports.page import render

# Told apart by colour-blind readers, and by their dashes in print.
_COLOURS = ("#9a4a20", "#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#26211c", "#8a8a8a")
_DASHES = ("none", "7 3", "2 3", "9 3 2 3")
_LEGEND_COLUMNS = 3

Line = tuple[Iterable[float], Iterable[float]]


@dataclass(frozen=True)
class _Axis:
    label: str
    low: float
    high: float
    log: bool
    ends: tuple[int, int]

    @classmethod
    def over(cls, label: str, values: Sequence[float], log: bool, ends: tuple[int, int]) -> "_Axis":
        return cls(label, min(values, default=1), max(values, default=1), log, ends)

    def at(self, value: float) -> float:
        low, high, here = map(math.log if self.log else float, (self.low, self.high, value))
        share = (here - low) / (high - low) if high > low else 0.5
        return round(self.ends[0] + share * (self.ends[1] - self.ends[0]), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        round_numbers = [digit * 10.0**power for power in range(-6, 9) for digit in (1, 2, 5)]
        values = [value for value in round_numbers if self.low <= value <= self.high]
        if self.log and len(values) > 2:
            values = values if len(values) < 11 else [v for v in values if f"{v:e}"[0] == "1"]
        else:
            step = next(step for step in round_numbers if (self.high - self.low) / step < 8)
            first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
            values = [step * multiple for multiple in range(first, last + 1)] or [self.low]
        return [(self.at(value), f"{round(value, 6):,.10g}") for value in values]


def line_chart(
    lines: Mapping[str, Line],
    x_label: str,
    y_label: str,
    *,
    log_x: bool = False,
    log_y: bool = False,
    mark: tuple[float, str] | None = None,
    band: tuple[float, float] | None = None,
) -> Markup:
    """Each line is its xs and ys. ``mark`` labels one x, and ``band`` shades a range of them.

    Points that an axis cannot show are left out. Several lines get a legend.
    """
    floor = np.where([log_x, log_y], 0, -np.inf)
    pairs = {
        name: np.array([*zip(*line, strict=True)], float).reshape(-1, 2)
        for name, line in lines.items()
    }
    shown = {name: xy[(np.isfinite(xy) & (xy > floor)).all(axis=1)] for name, xy in pairs.items()}
    xs, ys = np.concatenate([np.empty((0, 2)), *shown.values()]).T.tolist()
    x = _Axis.over(x_label, xs + ([mark[0]] if mark else []), log_x, (56, 500))
    y = _Axis.over(y_label, ys, log_y, (235, 15))
    drawn = [
        {
            "name": name,
            "points": [(x.at(across), y.at(up)) for across, up in xy.tolist()],
            "colour": _COLOURS[number % len(_COLOURS)],
            "dashes": _DASHES[number % len(_DASHES)],
        }
        for number, (name, xy) in enumerate(shown.items())
    ]
    legend = math.ceil(len(drawn) / _LEGEND_COLUMNS) if len(drawn) > 1 else 0
    return Markup(
        render(
            "chart.svg",
            x=x,
            y=y,
            lines=drawn,
            mark=mark,
            band=band,
            legend=legend,
            columns=_LEGEND_COLUMNS,
        )
    )
