"""``dubsar date predict``, ``train`` and ``calibrate``."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dubsar.api.dating_io import (
    DatedTexts,
    Inputs,
    hashes,
    open_model,
    read_dated,
    resumable,
    warn,
    write_matches,
    writing_run,
)
from dubsar.core.errors import InputError, Skipped
from dubsar.core.files import PathLike
from dubsar.core.progress import log
from dubsar.core.runs import check_output, check_strict, staged, write_skipped
from dubsar.core.tables import write_csv
from dubsar.cuneiform.inputs import read_corpus, without_cycle_collection
from dubsar.cuneiform.periods import CHRONOLOGY
from dubsar.dating.adjustment import adjust
from dubsar.dating.answers import answer, verdict_table
from dubsar.dating.default import Default
from dubsar.dating.examples import Examples
from dubsar.dating.methods import NETWORKS, VALID, check_recipe
from dubsar.dating.model import DatingModel, check_evidence, model_folder, train, usable
from dubsar.dating.recipe import Recipe
from dubsar.dating.scoring import Scores, score
from dubsar.dating.verdicts import STATUSES
from dubsar.reports import dating as report

_FEWEST_TO_CALIBRATE = 10


@dataclass(frozen=True)
class Dates:
    """``table`` is ``dates.csv``. ``probabilities`` has a row for each ID, a column a period."""

    table: pd.DataFrame
    probabilities: pd.DataFrame
    skipped: list[Skipped]

    @property
    def statuses(self) -> dict[str, int]:
        """How many texts have each status."""
        return {status: int((self.table["status"] == status).sum()) for status in STATUSES}


@dataclass(frozen=True)
class Trained:
    """A model as it was saved, and what it was not trained on."""

    model: DatingModel
    skipped: list[Skipped]


@dataclass(frozen=True)
class Calibrated:
    """The adjusted model, and its scores on the curator's texts before and after.

    ``after`` dates each text with an adjustment made without it. ``error`` is the share of best
    guesses that were then wrong, and ``error_range`` its exact 95% binomial interval.
    """

    model: DatingModel
    before: Scores
    after: Scores
    error: float
    error_range: tuple[float, float]
    skipped: list[Skipped]


@without_cycle_collection()
def predict_dates(
    inputs: Inputs,
    output: PathLike | None = None,
    *,
    model: PathLike | None = None,
    catalogue: PathLike | None = None,
    force: bool = False,
    strict: bool = False,
) -> Dates:
    """Date texts, with the built-in model unless ``model`` names another's folder.

    ``catalogue`` adds provenience, genre and size as evidence; its periods are never looked at.
    With ``output``, write ``dates.csv``, ``probabilities.csv`` and ``report.html`` there.
    """
    if output is not None:
        check_output(Path(output), force)
    loaded, identity = open_model(model)
    corpus = read_corpus(inputs, catalogue)
    check_strict(corpus.skipped, strict)
    dates = Dates(*answer(loaded, Examples.of(corpus.artifacts)), corpus.skipped)
    if output is not None:
        fields = {
            "method": loaded.method_name,
            "settings": {"evidence": loaded.evidence},
            "seed": loaded.seed,
            "model": identity,
            "periods": [period.name for period in loaded.periods],
            "chronology": CHRONOLOGY,
            "statuses": dates.statuses,
        }
        with writing_run(
            Path(output), "dating run", fields, corpus.files, corpus.skipped, corpus.matches
        ) as folder:
            write_csv(dates.table, folder / "dates.csv")
            write_csv(dates.probabilities.reset_index(), folder / "probabilities.csv")
            report.write_dates(
                folder / "report.html",
                dates.table,
                dates.probabilities,
                loaded,
                identity["name"],
                len(corpus.skipped),
            )
    return dates


@without_cycle_collection()
def train_dating_model(
    inputs: Inputs,
    output: PathLike,
    *,
    catalogue: PathLike | None = None,
    method: str = "default",
    evidence: Sequence[str] | None = None,
    recipe: Recipe | None = None,
    split: PathLike | None = None,
    seed: int = 0,
    force: bool = False,
    strict: bool = False,
) -> Trained:
    """Learn from dated texts, calibrate on held-out collections, and save the model.

    ``method`` is ``default``, ``naive-bayes``, ``majority``, ``random``, ``char-lstm``,
    ``resnet-50`` or ``resnet-101``. ``evidence`` narrows what it looks at, and ``recipe`` says how
    a network is trained. Given a ``split``, or a catalogue with a ``split`` column, only the
    ``train`` part is learnt from; a network is selected and calibrated on ``valid``.
    """
    check_output(Path(output), force)
    recipe, chosen = check_recipe(method, recipe), check_evidence(method, evidence)
    texts = read_dated(inputs, catalogue, split)
    parts = np.array([artifact.entry.split.lower() for artifact in texts.data.examples.artifacts])
    data, in_train = texts.data, np.isin(parts, ["train", "training"])
    if in_train.any():
        log.info(f"Training on the {in_train.sum():,} texts of the split's train part.")
        selects = np.isin(parts, VALID) & (method in NETWORKS)
        data = data.take(np.flatnonzero(in_train | selects))
    elif split is not None:
        raise InputError(f"{split} puts none of these texts in `train`. Folds are for `evaluate`.")
    data, illegible = usable(data, chosen)
    texts = replace(texts, skipped=texts.skipped + illegible)
    check_strict(texts.skipped, strict)
    with resumable(recipe, output) as recipe:
        model = train(data, method, chosen, seed, recipe)
        _save(model, Path(output), texts, {})
    return Trained(model, texts.skipped)


def calibrate_dating_model(
    inputs: Inputs,
    output: PathLike,
    *,
    catalogue: PathLike | None = None,
    model: PathLike | None = None,
    force: bool = False,
    strict: bool = False,
) -> Calibrated:
    """Adjust a model to one collection, from some fifty of its texts, chosen at random and dated.

    The new model is saved in ``output``, and its error on that collection is estimated.
    """
    from scipy.stats import binomtest

    check_output(Path(output), force)
    base, identity = open_model(model)
    if not isinstance(base.method, Default):
        raise InputError(f"A {base.method_name} baseline cannot be calibrated.")
    if model_folder(None if model is None else Path(model)).resolve() == Path(output).resolve():
        raise InputError("The calibrated model would replace its original. Choose another folder.")
    texts = read_dated(inputs, catalogue, None).unseen_by(base)
    sample, illegible = usable(texts.data, base.evidence)
    texts = replace(texts, skipped=texts.skipped + illegible)
    check_strict(texts.skipped, strict)
    if len(sample) < _FEWEST_TO_CALIBRATE:
        raise InputError(
            f"Only {len(sample)} of the texts are dated, legible and new to the model. "
            f"Calibrating needs at least {_FEWEST_TO_CALIBRATE}, and about 50 is better."
        )
    method, verdicts = adjust(base.method, sample)
    ids = [artifact.id for artifact in sample.examples.artifacts]
    before, after = (
        score(verdict_table(ids, base.periods, found), sample, base.periods)
        for found in (base.method.predict(sample.examples), verdicts)
    )
    wrong = round((1 - after.accuracy) * len(sample))
    low, high = map(float, binomtest(wrong, len(sample)).proportion_ci())
    remarks = [
        f"Adjusted to {len(sample)} texts of one collection, and meant for that collection only. "
        f"Expect {wrong / len(sample):.0%} of best guesses there to be wrong "
        f"(95% interval {low:.0%} to {high:.0%})."
    ]
    if after.accuracy < before.accuracy:
        remarks.append(
            "Adjusting made the best guesses on these texts worse. Date more of them, or keep the "
            "original model."
        )
    known = {period.name.casefold() for period in base.periods}
    if lacking := [period.name for period in sample.periods if period.name.casefold() not in known]:
        remarks.append(
            f"The collection has periods that this model can never give: {', '.join(lacking)}. "
            "Only training on them can add them."
        )
    # Her texts are now part of the model, and can no longer test it.
    training = replace(
        base.training,
        fingerprints=np.concatenate([base.training.fingerprints, sample.examples.fingerprints]),
    )
    adjusted = replace(base, method=method, training=training, remarks=(*base.remarks, *remarks))
    estimate = {"error": wrong / len(sample), "error_range": [low, high], "scores": asdict(after)}
    _save(adjusted, Path(output), texts, {"calibration": {"from": identity, **estimate}})
    return Calibrated(adjusted, before, after, wrong / len(sample), (low, high), texts.skipped)


def _save(model: DatingModel, output: Path, texts: DatedTexts, about: dict[str, Any]) -> None:
    with staged(output, texts.files) as folder:
        model.save(folder, {"inputs": hashes(texts.files), **about})
        report.write_model_card(folder / "report.html", model)
        write_skipped(texts.skipped, folder)
        write_matches(texts.matches, folder, output)
    warn(model.remarks)
