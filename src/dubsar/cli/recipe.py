"""The options that say how a network is trained, for every command that trains one."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

METHODS = "default, naive-bayes, majority, random, char-lstm, resnet-50 or resnet-101."

_OPTIONS: dict[str, tuple[Any, str]] = {
    "weights": (str, "The image network's name on Hugging Face, or its folder."),
    "resolution": (int, "The side, in pixels, at which the network sees an image."),
    "view": (str, "cutout (the major face) or raw (the whole photograph)."),
    "tokens": (str, "char-lstm: transliteration or signs."),
    "lines": (int, "char-lstm: the lines in each chunk."),
    "objective": (str, "erm, reweighting, upsampling, adversarial, coral, irm or groupdro."),
    "groups": (str, "What the objective resists: collection, provenience or genre."),
    "penalty": (float, "The weight of the objective's penalty, or groupdro's step."),
    "sampling": (str, "How batches are drawn: random, groups or even-groups."),
    "augment": (bool, "Vary the training examples. Writing is never mirrored."),
    "epochs": (float, "How long to train, in passes over the examples."),
    "steps": (int, "How long to train, in batches."),
    "batch_size": (int, "The examples in a batch."),
    "learning_rate": (float, "By default, the paper's."),
    "checkpoints": (Path, "Where a stopped training is kept. By default, in the output."),
}


def with_recipe(*left_out: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Replace a command's ``recipe`` parameter by one option for each field of a ``Recipe``."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        options = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[
                    kind | None, typer.Option(help=text, rich_help_panel="Networks")
                ],
            )
            for name, (kind, text) in _OPTIONS.items()
            if name not in left_out
        ]

        @functools.wraps(command)
        def run(**given: Any) -> None:
            from dubsar.dating.recipe import Recipe

            recipe = Recipe(**{option.name: given.pop(option.name) for option in options})
            command(**given, recipe=recipe)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "recipe"]
        run.__signature__ = inspect.Signature([*own, *options])  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in (*own, *options)}
        return run

    return decorate
