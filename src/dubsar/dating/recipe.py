"""How a method is to be trained. Whatever is left as ``None`` is the method's own choice."""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from dubsar.core.errors import InputError

OBJECTIVES = ("erm", "reweighting", "upsampling", "adversarial", "coral", "irm", "groupdro")
CHOICES = {
    "objective": OBJECTIVES,
    "groups": ("collection", "provenience", "genre"),
    "sampling": ("random", "groups", "even-groups"),
    "view": ("cutout", "raw"),
    "tokens": ("transliteration", "signs"),
}
_LEAST = {"resolution": 32, "lines": 1, "steps": 1, "batch_size": 4, "penalty": 0}


@dataclass(frozen=True)
class Recipe:
    """The options of ``docs/dating-networks.md``.

    ``weights`` is a backbone's name on Hugging Face, or its folder. ``steps`` and ``epochs`` are two
    ways to give one budget. ``checkpoints`` is the folder from which a stopped training goes on.
    """

    objective: str | None = None
    groups: str | None = None
    penalty: float | None = None
    sampling: str | None = None
    augment: bool | None = None
    weights: str | None = None
    resolution: int | None = None
    view: str | None = None
    tokens: str | None = None
    lines: int | None = None
    epochs: float | None = None
    steps: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    checkpoints: Path | None = None

    def __post_init__(self) -> None:
        if self.weights is not None:
            object.__setattr__(self, "weights", str(self.weights))
        for name, value in self.given.items():
            if name in CHOICES and value not in CHOICES[name]:
                choices = ", ".join(CHOICES[name])
                raise InputError(f"{flag(name)} cannot be “{value}”. Choose from: {choices}.")
            if name in _LEAST and not _LEAST[name] <= value < math.inf:
                raise InputError(f"{flag(name)} must be {_LEAST[name]} or more.")
            if name in ("epochs", "learning_rate") and not 0 < value < math.inf:
                raise InputError(f"{flag(name)} must be more than 0.")
        if self.steps and self.epochs:
            raise InputError("Give --steps or --epochs, not both.")

    @property
    def given(self) -> dict[str, Any]:
        """The choices that were made, and that bear on the result."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "checkpoints"}
        return {name: value for name, value in values.items() if value is not None}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
