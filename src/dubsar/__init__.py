"""Sign lists for undeciphered scripts, and dates for cuneiform tablets.

Every command is one function here. They load on first use, so that ``import dubsar`` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dubsar.core.errors import InputError
from dubsar.signs.recipe import SignRecipe

if TYPE_CHECKING:
    from dubsar.api.compose import compose_corpus
    from dubsar.api.dating import calibrate_dating_model, predict_dates, train_dating_model
    from dubsar.api.dating_checks import audit_dates, evaluate_dates, split_texts
    from dubsar.api.demo import run_demo
    from dubsar.api.encoder import train_shape_encoder
    from dubsar.api.fetch import fetch_cdli
    from dubsar.api.segment import segment_pages
    from dubsar.api.sign_merges import find_merges
    from dubsar.api.sign_scores import evaluate_signs, sweep_signs
    from dubsar.api.signs import assign_signs, cluster_signs, compare_signs
    from dubsar.api.tablets import convert_to_unicode

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "SignRecipe",
    "assign_signs",
    "audit_dates",
    "calibrate_dating_model",
    "cluster_signs",
    "compare_signs",
    "compose_corpus",
    "convert_to_unicode",
    "evaluate_dates",
    "evaluate_signs",
    "fetch_cdli",
    "find_merges",
    "predict_dates",
    "run_demo",
    "segment_pages",
    "split_texts",
    "sweep_signs",
    "train_dating_model",
    "train_shape_encoder",
]

_MODULES = {
    "dating": "calibrate_dating_model predict_dates train_dating_model",
    "dating_checks": "audit_dates evaluate_dates split_texts",
    "compose": "compose_corpus",
    "sign_merges": "find_merges",
    "demo": "run_demo",
    "encoder": "train_shape_encoder",
    "fetch": "fetch_cdli",
    "segment": "segment_pages",
    "signs": "assign_signs cluster_signs compare_signs",
    "sign_scores": "evaluate_signs sweep_signs",
    "tablets": "convert_to_unicode",
}


def __getattr__(name: str) -> object:
    for module, functions in _MODULES.items():
        if name in functions.split():
            return getattr(import_module(f"dubsar.api.{module}"), name)
    raise AttributeError(f"module 'dubsar' has no attribute {name!r}")
