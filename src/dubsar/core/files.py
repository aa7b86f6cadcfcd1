"""Finding the user's files."""

import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dubsar.core import limits
from dubsar.core.errors import InputError

PathLike = str | os.PathLike[str]

_LITTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "icon\r"}
_LITTER |= {"$recycle.bin", "system volume information"}


def natural_key(text: str) -> tuple[str | int, ...]:
    """A sort key that puts ``2.png`` before ``10.png``."""
    parts = re.split(r"(\d{1,100})", text.casefold())
    return tuple(int(part) if i % 2 else part for i, part in enumerate(parts))


def existing_paths(inputs: PathLike | Iterable[PathLike]) -> list[Path]:
    """One path or several, each once, all of which must exist."""
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = [Path(path) for path in given]
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 (Path's own raises for a name that is too long)
            raise InputError(f"{path} does not exist.")
    if not paths:
        raise InputError("No input was given.")
    return list({path.resolve(): path for path in paths}.values())


def is_litter(name: str) -> bool:
    """Whether a file is hidden, or one that a system or Excel leaves about."""
    return name.startswith((".", "~$")) or name.casefold() in _LITTER


def walk(path: Path) -> list[Path]:
    """The file itself, or the files under a folder in natural order.

    Hidden files, system litter and our own runs and models are left out. Links are followed, but
    no folder is read twice.
    """
    return _walk(path, set(path.resolve().parents), 0) if path.is_dir() else [path]


def _walk(folder: Path, seen: set[Path], depth: int) -> list[Path]:
    if (real := folder.resolve()) in seen:
        return []
    seen.add(real)
    if depth > limits.MAX_DEPTH:
        raise InputError(f"{folder} is past the limit of {limits.MAX_DEPTH} nested folders.")
    files = []
    for entry in sorted(os.scandir(folder), key=lambda e: (natural_key(e.name), e.name)):
        if is_litter(entry.name):
            continue
        child = folder / entry.name
        if re.search("[\ud800-\udfff]", entry.name):
            raise InputError(f"In {folder}, the name {entry.name!r} is not UTF-8. Rename it.")
        try:
            is_folder = entry.is_dir()
        except OSError:  # a link that leads to itself
            continue
        if not is_folder:
            files.append(child)
        elif not any((child / name).exists() for name in ("run.json", "model.json")):
            files += _walk(child, seen, depth + 1)
    return files


def relative_name(path: Path, base: Path) -> str:
    """How a table in ``base`` names a file."""
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, base.resolve())).as_posix()
    except ValueError:  # another drive, on Windows
        return path.resolve().as_posix()


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path's own raises for a name that is too long)


class Locator:
    """Finds files that a table or annotation names, as written on any operating system."""

    def __init__(self, base: Path) -> None:
        self._base = base
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def at(self, base: Path) -> "Locator":
        """A locator for another folder. They share what they have seen, so none is listed twice."""
        other = Locator(base)
        other._listings = self._listings
        return other

    def find(self, name: str) -> Path | None:
        name = name.replace("\\", "/")
        if _is_file(self._base / name):
            return self._base / name
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if len(parts) > limits.MAX_DEPTH:
            return None
        # An absolute path from another computer still ends in the part that travelled with it.
        absolute = re.match(r"/|[A-Za-z]:/|\w+://", name)
        for start in range(len(parts) if absolute else 1):
            if found := self._follow(parts[start:]):
                return found
        return None

    def _follow(self, parts: list[str]) -> Path | None:
        """Windows and macOS ignore case, and macOS stores accents apart from their letters."""
        path = self._base
        for part in parts:
            if path not in self._listings:
                listing = self._listings[path] = {"..": [".."]}
                with suppress(OSError):  # no folder, or not ours to read
                    for entry in path.iterdir():
                        listing.setdefault(_fold(entry.name), []).append(entry.name)
            matches = self._listings[path].get(_fold(part), [])
            if part not in matches and len(matches) != 1:
                return None
            path /= part if part in matches else matches[0]
        return path if _is_file(path) else None
