"""Results kept on disk by the content they came from, so that no work is done twice."""

import hashlib
import os
import uuid
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dubsar.core.progress import log


def cache_key(*parts: object) -> str:
    """A name for a result. The parts must say all that it depends on, and print the same each time."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:40]


@dataclass(frozen=True)
class Cache:
    """A folder with a file for each key. Threads and processes may share it."""

    folder: Path

    @classmethod
    def named(cls, name: str) -> "Cache":
        """A part of the user's cache, which ``DUBSAR_CACHE`` moves. It is safe to delete."""
        from platformdirs import user_cache_dir

        return cls(Path(os.environ.get("DUBSAR_CACHE") or user_cache_dir("dubsar", False), name))

    def path(self, key: str) -> Path:
        return self.folder / key[:2] / key

    def get(self, key: str) -> bytes | None:
        try:
            return self.path(key).read_bytes() or None
        except OSError:
            return None

    def write(self, key: str, content: bytes) -> None:
        """Keep a result whole or not at all."""
        partial = self.path(key).with_name(f".{uuid.uuid4().hex}")
        partial.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(self.path(key))
        except PermissionError:  # on Windows, another thread may be writing the same result
            if not self.path(key).exists():
                raise
        finally:
            partial.unlink(missing_ok=True)

    def put(self, key: str, content: bytes) -> None:
        """Keep a result if possible. A full or read-only disk costs only time."""
        try:
            self.write(key, content)
        except OSError as error:
            _warn_once(self.folder, error.strerror)


@cache
def _warn_once(folder: Path, reason: str | None) -> None:
    log.warning(f"Nothing can be kept in {folder} ({reason}), so this work will not be reused.")
