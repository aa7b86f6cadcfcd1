"""Text and JSON files."""

import json
import re
from pathlib import Path
from typing import Any

from dubsar.core.errors import InputError

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LFS_POINTER = b"version https://git-lfs"


def refuse_pointer(path: Path) -> None:
    """A clone made without Git LFS holds a few lines of text under the real file's name."""
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise InputError(f"{path} is a Git LFS pointer, not the file. Run `git lfs pull`.")


def read_text(path: Path) -> str:
    """UTF-8 text, with any byte-order mark dropped and every line ending as ``\\n``."""
    refuse_pointer(path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: the text is not UTF-8. "
            'Save it again as UTF-8 (in Excel, as "CSV UTF-8" or .xlsx).'
        ) from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise InputError(f"{path}: the JSON is nested too deeply.") from None


def printable(text: str) -> str:
    """The text with a space for each control character that XML, and so a workbook, cannot hold."""
    return _CONTROL.sub(" ", text)
