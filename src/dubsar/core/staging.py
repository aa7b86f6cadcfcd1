"""Output folders that change whole or not at all, even if the command is killed or the disk fills.

Files are written to a hidden folder inside the output. Once all are there it is renamed, the old
manifest is removed, and they move into place with the new manifest last. So a folder with a manifest
is whole, and one that lost its manifest part way is completed by whoever next opens it.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dubsar.core.errors import InputError
from dubsar.core.workers import process_rank

_MANIFESTS = ("run.json", "model.json")
_PARTIAL, _COMPLETE = ".partial-", ".complete-"
_ABANDONED_SECONDS = 24 * 3600


def _files(folder: Path) -> list[Path]:
    """Relative to the folder, with any manifest last."""
    found = (
        Path(root, name).relative_to(folder) for root, _, names in os.walk(folder) for name in names
    )
    return sorted(found, key=lambda file: str(file) in _MANIFESTS)


def _move_in(source: Path, output: Path) -> None:
    for file in _files(source):
        if file.parent.name:
            (output / file.parent).mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # a reader may be completing it at the same time
            (source / file).replace(output / file)
    shutil.rmtree(source, ignore_errors=True)


def complete(output: Path) -> None:
    """Finish moving in the files of a command that was killed after it had written them all."""
    if not any((output / name).exists() for name in _MANIFESTS):
        for source in output.glob(f"{_COMPLETE}*"):
            _move_in(source, output)


def _check_unlocked(path: Path) -> None:
    try:
        path.open("ab").close()
    except PermissionError:
        raise InputError(
            f"{path} cannot be replaced. If it is open in Excel, close it and run this again. "
            "Nothing was changed."
        ) from None


def _check_replaceable(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    existing = [target for target in targets if target.exists()]
    protected = {path.resolve() for path in inputs} if existing else set()
    for target in existing:
        if target.resolve() in protected:
            raise InputError(f"The output would replace the input {target}. Choose another folder.")
        if target.is_dir():
            raise InputError(f"{target} is a folder, where a file must go. Choose another output.")
        _check_unlocked(target)


def _commit(scratch: Path, output: Path, inputs: Iterable[Path], replacing: Iterable[str]) -> None:
    complete(output)
    targets = [output / file for file in _files(scratch)]
    outdated = {file for pattern in replacing for file in output.glob(pattern)}.difference(targets)
    _check_replaceable((*outdated, *targets), inputs)
    for file in (file for file in scratch.iterdir() if file.is_file()):
        with file.open(
            "ab"
        ) as written:  # or a power cut could leave it empty, in place of the old one
            os.fsync(written.fileno())
    if any((scratch / name).exists() for name in _MANIFESTS):
        for unused in output.glob(f"{_COMPLETE}*"):
            shutil.rmtree(unused, ignore_errors=True)
        scratch = scratch.rename(output / scratch.name.replace(_PARTIAL, _COMPLETE))
        for name in _MANIFESTS:
            (output / name).unlink(missing_ok=True)
    for file in outdated:
        file.unlink()
    _move_in(scratch, output)


@contextmanager
def staged(
    output: Path, inputs: Iterable[Path] = (), replacing: Iterable[str] = ()
) -> Iterator[Path]:
    """Yield a scratch folder whose files, at any depth, move into ``output`` once all have been written.

    Other files in ``output`` stay, unless they match a pattern in ``replacing``. None of ``inputs``
    is ever replaced.
    """
    if process_rank():
        with tempfile.TemporaryDirectory() as discarded:
            yield Path(discarded)
        return
    created = not output.exists()
    output.mkdir(parents=True, exist_ok=True)
    for old in output.glob(f"{_PARTIAL}*"):
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                shutil.rmtree(old)
    # Not mkdtemp, whose folder is private: on Windows its files would stay so after moving.
    scratch = output / f"{_PARTIAL}{os.urandom(4).hex()}"
    scratch.mkdir()
    try:
        yield scratch
        _commit(scratch, output, inputs, replacing)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if created and not any(output.iterdir()):
            output.rmdir()
