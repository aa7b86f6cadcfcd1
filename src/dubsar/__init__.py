"""Sign lists for undeciphered scripts, and dates for cuneiform tablets.

Every command is one function here. They load on first use, so that ``import dubsar`` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dubsar.core.errors import InputError

if TYPE_CHECKING:
    from dubsar.api.compose import compose_corpus
    from dubsar.api.cutout import cut_out_faces
    from dubsar.api.date_edits import date_decisions, edit_dates, export_dates
    from dubsar.api.dating import calibrate_dating_model, predict_dates, train_dating_model
    from dubsar.api.dating_checks import audit_dates, evaluate_dates, split_texts
    from dubsar.api.dating_groups import group_photographs
    from dubsar.api.demo import run_demo
    from dubsar.api.encoder import train_shape_encoder
    from dubsar.api.fetch import fetch_cdli
    from dubsar.api.segment import segment_pages
    from dubsar.api.sign_edits import compare_with_list, edit_signs, sign_decisions
    from dubsar.api.sign_export import export_signs
    from dubsar.api.sign_merges import find_merges
    from dubsar.api.sign_scores import evaluate_signs, sweep_signs
    from dubsar.api.signs import assign_signs, cluster_signs, compare_signs
    from dubsar.api.study import run_study
    from dubsar.api.tablets import convert_to_unicode
    from dubsar.core.workers import on_scheduler
    from dubsar.dating.recipe import Recipe
    from dubsar.signs.recipe import SignRecipe
    from dubsar.workbench.server import open_workbench

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Recipe",
    "SignRecipe",
    "assign_signs",
    "audit_dates",
    "calibrate_dating_model",
    "cluster_signs",
    "compare_signs",
    "compare_with_list",
    "compose_corpus",
    "convert_to_unicode",
    "cut_out_faces",
    "date_decisions",
    "edit_dates",
    "edit_signs",
    "evaluate_dates",
    "evaluate_signs",
    "export_dates",
    "export_signs",
    "fetch_cdli",
    "find_merges",
    "group_photographs",
    "on_scheduler",
    "open_workbench",
    "predict_dates",
    "run_demo",
    "run_study",
    "segment_pages",
    "sign_decisions",
    "split_texts",
    "sweep_signs",
    "train_dating_model",
    "train_shape_encoder",
]

_MODULES = {
    "api.dating": "calibrate_dating_model predict_dates train_dating_model",
    "api.dating_checks": "audit_dates evaluate_dates split_texts",
    "api.compose": "compose_corpus",
    "api.sign_merges": "find_merges",
    "api.cutout": "cut_out_faces",
    "api.sign_edits": "compare_with_list edit_signs sign_decisions",
    "api.sign_export": "export_signs",
    "api.date_edits": "date_decisions edit_dates export_dates",
    "api.demo": "run_demo",
    "api.encoder": "train_shape_encoder",
    "api.fetch": "fetch_cdli",
    "api.segment": "segment_pages",
    "api.signs": "assign_signs cluster_signs compare_signs",
    "api.sign_scores": "evaluate_signs sweep_signs",
    "api.tablets": "convert_to_unicode",
    "api.dating_groups": "group_photographs",
    "api.study": "run_study",
    "dating.recipe": "Recipe",
    "signs.recipe": "SignRecipe",
    "core.workers": "on_scheduler",
    "workbench.server": "open_workbench",
}


def __getattr__(name: str) -> object:
    for module, functions in _MODULES.items():
        if name in functions.split():
            return getattr(import_module(f"dubsar.{module}"), name)
    raise AttributeError(f"module 'dubsar' has no attribute {name!r}")
