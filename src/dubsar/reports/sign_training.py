"""How a network's training went: its loss curves, and what it draws."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from markupsafe import Markup

from dubsar.core.tables import write_csv
from dubsar.reports.charts import line_chart
from dubsar.reports.page import data_uri
from dubsar.signs.methods import Codes

_POINTS = 120


@dataclass(frozen=True)
class TrainingFigures:
    steps: int
    parameters: int
    curves: list[Markup]
    drawings: dict[str, str]


def write_training(folder: Path, codes: Codes) -> TrainingFigures:
    """Write losses.csv, and give the figures for the run's report."""
    losses = pd.DataFrame(codes.losses)
    losses.insert(0, "step", np.arange(1, len(losses) + 1))
    write_csv(losses.round(4), folder / "losses.csv")
    means = losses.groupby(losses.index * _POINTS // len(losses)).mean()
    return TrainingFigures(
        len(losses),
        codes.parameters,
        [
            line_chart({term: (means.step, means[term])}, "step", f"{term} loss")
            for term in codes.losses
        ],
        {
            name: data_uri(
                cv2.imencode(".png", 255 - np.hstack(list(row)))[1].tobytes(), "image/png"
            )
            for name, row in codes.drawings.items()
        },
    )
