"""``dubsar signs cluster``, ``compare`` and ``assign``."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from dubsar.api.sign_io import Inputs, check_count, load_corpus
from dubsar.core.errors import InputError, Skipped
from dubsar.core.files import PathLike
from dubsar.core.progress import log
from dubsar.core.runs import (
    check_output,
    file_hash,
    staged,
    write_manifest,
    write_skipped,
)
from dubsar.core.tables import write_csv
from dubsar.reports.sign_training import write_training
from dubsar.reports.signs import write_assignment_report, write_comparison_report, write_sign_report
from dubsar.signs import listing
from dubsar.signs.assignment import assign
from dubsar.signs.comparison import Comparison, compare, concordance, sign_shapes
from dubsar.signs.confounds import find_confounds
from dubsar.signs.features import encoder_hash
from dubsar.signs.inventory import SignCount, take_inventory
from dubsar.signs.methods import METHODS, check_method
from dubsar.signs.recipe import Method, SignRecipe
from dubsar.signs.run import FORMAT_VERSION, SignRun, load_run, save_run
from dubsar.signs.shapes import describe, describe_with_tuning
from dubsar.signs.sign_ids import name_signs
from dubsar.signs.stability import resampling_units
from dubsar.signs.updating import Legacy

_WEAK = 0.6


@dataclass(frozen=True)
class SignList:
    """What `cluster_signs` wrote. The two tables are those of tokens.csv and signs.csv."""

    folder: Path
    tokens: pd.DataFrame
    signs: pd.DataFrame
    count: SignCount
    skipped: list[Skipped]
    warnings: list[str]


@dataclass(frozen=True)
class SignComparison:
    evidence: Comparison
    concordance: pd.DataFrame


@dataclass(frozen=True)
class SignAssignment:
    folder: Path
    tokens: pd.DataFrame
    skipped: list[Skipped]


def cluster_signs(
    inputs: Inputs,
    output: PathLike,
    *,
    signs: int | None = None,
    method: Method = "default",
    steps: int | None = None,
    recipe: SignRecipe | None = None,
    context: bool = True,
    effort: Literal["normal", "high"] = "normal",
    seed: int = 0,
    pages: bool | None = None,
    strict: bool = False,
    force: bool = False,
) -> SignList:
    """Find which tokens are the same sign, and write the run to the folder ``output``.

    ``signs`` fixes the number of signs. High ``effort`` tunes the encoder to the corpus, and needs
    the neural extra. ``pages`` says whether loose images are pages, if their content misleads.
    ``method`` may name one of Born et al.'s, whose networks train for ``steps`` by a ``recipe``.
    If ``output`` already holds a run of these tokens it is updated, keeping its sign IDs and
    names; ``force`` starts afresh instead.
    """
    if effort not in ("normal", "high"):
        raise InputError(f"The effort is normal or high, not {effort}.")
    check_method(method, steps, recipe)
    if method != "default" and effort == "high":
        raise InputError(f"--effort high tunes the default method. For {method}, there is --steps.")
    if not context and method != "default" and METHODS[method].context:
        raise InputError(f"{method} is a model of context. For shape alone, use --method vae.")
    recipe = recipe or SignRecipe()
    folder = Path(output)
    update = not force and (folder / "run.json").exists()
    check_output(folder, force or update)
    legacy = Legacy.of(folder) if update else Legacy()
    loaded = load_corpus(inputs, pages, strict, earlier=legacy.run)
    corpus, crops, used = loaded.corpus, loaded.crops, loaded.used
    check_count(signs, len(crops))
    before = legacy.signs(used.token_id, crops, folder)

    codes = None if method == "default" else loaded.encode(method, recipe, steps, seed, folder)
    trained = codes if codes and codes.parameters else None
    shapes = (
        describe_with_tuning(crops, loaded.scan, seed)
        if effort == "high"
        else describe(crops, loaded.scan)
    )
    sample = loaded.sample(shapes, context)
    inventory = take_inventory(
        sample, resampling_units(used), signs, seed, codes.vectors if codes else None
    )
    ids, issued = name_signs(
        used.token_id.tolist(), inventory.sign[sample.image], before, legacy.issued
    )
    run = SignRun(
        corpus.tokens,
        legacy.with_notes(corpus.table, corpus.tokens.token_id),
        shapes,
        sample,
        inventory,
        ids,
        legacy.names,
        trained.vectors if trained else None,
    )

    confounds = find_confounds(corpus.table.iloc[run.rows], run.token_sign, sign_shapes(run))
    warnings = [confound.describe(ids) for confound in confounds]
    retired = {sign: name for sign, name in run.names.items() if sign not in ids}
    if retired:
        lost = ", ".join(f"{name} ({sign})" for sign, name in retired.items())
        warnings.append(
            f"These named signs were merged or split, and run.json keeps their names: {lost}."
        )
    tokens, table = listing.token_table(run), listing.sign_table(run)
    if (confidence := tokens.confidence.mean()) < _WEAK:
        warnings.append(
            f"The mean confidence is only {confidence:.2f}: the images are hard to read, or too few "
            "for their signs. Expect much of this list to be wrong."
        )
    with staged(folder, corpus.paths) as scratch:
        write_csv(tokens, scratch / "tokens.csv")
        write_csv(table, scratch / "signs.csv")
        write_skipped(loaded.skipped, scratch)
        figures = write_training(scratch, trained) if trained else None
        write_sign_report(
            scratch / "report.html",
            run,
            table,
            folder.resolve().name,
            warnings,
            loaded.skipped,
            method,
            figures,
        )
        options: dict[str, object] = {"signs": signs, "context": context, "effort": effort}
        settings = {"method": method, "settings": options, "seed": seed}
        if figures:
            options |= {"steps": figures.steps, **asdict(recipe)}
            settings["parameters"] = figures.parameters
        results = {
            "signs": len(ids),
            "sign_ids_issued": issued,
            "retired_names": {**legacy.retired, **retired},
            "input_columns": list(corpus.table),
            "warnings": warnings,
        }
        save_run(run, scratch, settings | loaded.provenance() | results)
    if not trained and legacy.run and legacy.run.codes is not None:
        (folder / "losses.csv").unlink(missing_ok=True)
    for warning in warnings:
        log.warning(warning)
    return SignList(folder, tokens, table, inventory.count, loaded.skipped, warnings)


def compare_signs(
    run: PathLike, a: str, b: str, output: PathLike | None = None, *, force: bool = False
) -> SignComparison:
    """Weigh whether two signs, given by ID or name, are one. ``output`` gets a page with pictures."""
    opened, _ = load_run(Path(run))
    pair = [opened.find(a), opened.find(b)]
    if pair[0] == pair[1]:
        raise InputError(f"{a} and {b} are both {opened.ids[pair[0]]}. Give two different signs.")
    result = SignComparison(
        compare(opened, np.array(pair[:1]), np.array(pair[1:]))[0], concordance(opened, pair)
    )
    if output is not None:
        check_output(Path(output), force)
        with staged(Path(output), Path(run).iterdir()) as scratch:
            write_csv(result.concordance, scratch / "concordance.csv")
            write_comparison_report(scratch / "report.html", opened, pair, result.evidence)
    return result


def assign_signs(
    run: PathLike,
    inputs: Inputs,
    output: PathLike,
    *,
    pages: bool | None = None,
    strict: bool = False,
    force: bool = False,
) -> SignAssignment:
    """Read new tokens with the sign list of ``run``, which is not changed.

    A token unlike anything in the run is ``unfamiliar``: it has a ``nearest_sign`` and no ``sign``.
    """
    folder = Path(output)
    check_output(folder, force)
    opened, manifest = load_run(Path(run))
    if manifest["encoder_sha256"] != encoder_hash():
        shapes = describe(opened.shapes.crops, opened.shapes.scan)
        opened = replace(
            opened, shapes=shapes, sample=replace(opened.sample, vectors=shapes.vectors)
        )
    loaded = load_corpus(inputs, pages, strict, inverted=opened.shapes.crops.inverted)
    image = loaded.used.crop.to_numpy()
    assignment = assign(opened, loaded.crops, loaded.scan, image, loaded.order)
    tokens = listing.assignment_table(opened, loaded.corpus, assignment)
    with staged(folder, [*loaded.corpus.paths, *Path(run).iterdir()]) as scratch:
        write_csv(tokens, scratch / "tokens.csv")
        write_skipped(loaded.skipped, scratch)
        write_assignment_report(
            scratch / "report.html", opened, loaded.corpus, loaded.crops, assignment, loaded.skipped
        )
        source = {
            "method": "default",
            "run": str(run),
            "run_sha256": file_hash(Path(run, "arrays.npz")),
        }
        write_manifest(
            scratch / "run.json", "sign assignment", FORMAT_VERSION, source | loaded.provenance()
        )
    return SignAssignment(folder, tokens, loaded.skipped)
