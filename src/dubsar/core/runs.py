"""Output folders: written whole or not at all, and described by a manifest."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

import pandas as pd

from dubsar import __version__
from dubsar.core.errors import InputError, Skipped
from dubsar.core.progress import log
from dubsar.core.tables import read_table, write_csv
from dubsar.core.text import read_json

_MANIFESTS = ("run.json", "model.json")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_output(output: Path, force: bool) -> None:
    """Refuse, before any work is done, an output that would overwrite something."""
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file, and the output is a folder. Choose another name.")
    if not force and output.exists() and any(not p.name.startswith(".") for p in output.iterdir()):
        raise InputError(f"{output} is not empty. Choose another folder, or pass --force.")


@contextmanager
def staged(
    output: Path, inputs: Iterable[Path] = (), replacing: Iterable[str] = ()
) -> Iterator[Path]:
    """Yield a scratch folder whose files, at any depth, move into ``output`` once all have been written.

    Other files in ``output`` stay, unless they match a pattern in ``replacing``. None of ``inputs``
    is ever replaced. The manifest moves last, so a folder that has none is unfinished.
    """
    created = not output.exists()
    output.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=output))
    try:
        yield scratch
        written = (file.relative_to(scratch) for file in scratch.rglob("*") if file.is_file())
        files = sorted(written, key=lambda file: file.name in _MANIFESTS)
        protected = {path.resolve() for path in inputs}
        outdated = {file for pattern in replacing for file in output.glob(pattern)}
        outdated -= {output / file for file in files}
        for target in (*outdated, *(output / file for file in files)):
            if target.resolve() in protected:
                raise InputError(
                    f"The output would replace the input {target}. Choose another folder."
                )
            if target.is_file():
                _check_unlocked(target)
        for file in outdated:
            file.unlink()
        for folder in {file.parent for file in files}:
            (output / folder).mkdir(parents=True, exist_ok=True)
        for file in files:
            (scratch / file).replace(output / file)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if created and not any(output.iterdir()):
            output.rmdir()


def _check_unlocked(path: Path) -> None:
    try:
        path.open("ab").close()
    except PermissionError:
        raise InputError(
            f"{path} cannot be replaced. If it is open in Excel, close it and run this again. "
            "Nothing was changed."
        ) from None


def write_manifest(path: Path, kind: str, format_version: int, content: Mapping[str, Any]) -> None:
    """Write ``run.json`` or ``model.json``."""
    head = {"kind": kind, "format_version": format_version, "dubsar_version": __version__}
    text = json.dumps({**head, **content}, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def kind_of(folder: Path) -> str | None:
    """What sort of run the folder holds, if it holds a finished one."""
    manifest = read_json(folder / "run.json") if (folder / "run.json").is_file() else None
    return manifest.get("kind") if isinstance(manifest, dict) else None


def read_manifest(path: Path, kind: str, newest_version: int) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path.parent} is not a finished {kind}: it has no {path.name}.")
    manifest = read_json(path)
    if not isinstance(manifest, dict) or manifest.get("kind") != kind:
        raise InputError(f"{path.parent} is not a {kind}.")
    version = manifest.get("format_version")
    if not isinstance(version, int) or version > newest_version:
        raise InputError(
            f"{path} has format version {version}, and this dubsar reads up to {newest_version}. "
            "Upgrade dubsar to open it."
        )
    return manifest


def describe_skipped(skipped: Sequence[Skipped]) -> str:
    """The first few, one to a line, for a message."""
    lines = [f"\n  {item.source}, {item.record}: {item.reason}" for item in skipped[:5]]
    return "".join(lines) + (f"\n  and {len(skipped) - 5:,} more" if len(skipped) > 5 else "")


def check_strict(skipped: Sequence[Skipped], strict: bool) -> None:
    if strict and skipped:
        raise InputError(f"--strict, and some records cannot be used:{describe_skipped(skipped)}")


def read_skipped(folder: Path) -> list[Skipped]:
    path, columns = folder / "skipped.csv", [field.name for field in fields(Skipped)]
    table = read_table(path, {}, columns) if path.exists() else pd.DataFrame()
    return [Skipped(*row) for row in table.reindex(columns=columns, fill_value="").to_numpy()]


def write_skipped(skipped: Sequence[Skipped], folder: Path) -> None:
    """Write ``skipped.csv``, even if it is empty, so that an earlier one never lingers."""
    table = pd.DataFrame(
        [astuple(item) for item in skipped], columns=["source", "record", "reason"]
    )
    write_csv(table, folder / "skipped.csv")
    if skipped:
        log.warning(f"{len(skipped):,} skipped; skipped.csv gives the reasons.")
