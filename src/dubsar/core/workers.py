"""Work side by side: on the local cores, or for per-image work on a Dask cluster."""

import os
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from dubsar.core.errors import InputError, needs_extra

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_MOST_THREADS = 8
_PATIENCE_SECONDS = 30
_JOBS_AHEAD = 256

_client: ContextVar[Any] = ContextVar("client", default=None)


def parallel_map(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Results in the order of ``items``. Threads suit work that is mostly NumPy, OpenCV or ONNX."""
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        with threadpool_limits(1):
            yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def _version() -> str:
    from dubsar import __version__

    return __version__


@contextmanager
def on_scheduler(address: str) -> Iterator[None]:
    """Within this, per-image work goes to the Dask scheduler at ``address``, such as tcp://host:8786.

    Its workers need the same dubsar, and the same files at the same paths.
    """
    with needs_extra("--scheduler", "cluster"):
        from distributed import Client
    try:
        client: Any = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"There is no Dask scheduler at {address} ({error}).") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler at {address} has no workers. Start some with `dask worker`."
            ) from None
        for worker, version in client.run(_version, on_error="return").items():
            if version != _version():
                raise InputError(
                    f"The worker {worker} needs dubsar {_version()}, and has: {version}."
                )
        entered = _client.set(client)
        try:
            yield
        finally:
            _client.reset(entered)


def _remotely(message: bytes) -> Any:
    work, item, shared = pickle.loads(message)
    # Or each image would be reported as unreadable, and that worker's share quietly left out.
    if shared and not shared.exists():
        raise InputError(
            f"A worker cannot see {shared}. Every worker needs the same files at the same paths."
        )
    return work(item)


def map_images(
    work: Callable[[_Item], _Result], items: Iterable[_Item], shared: Path | None = None
) -> Iterator[_Result]:
    """The seam for per-image work: `parallel_map`, unless this is `on_scheduler`.

    ``work`` and each item must pickle, with absolute paths. ``shared`` is a file that the work reads.
    """
    if (client := _client.get()) is None:
        yield from parallel_map(work, items)
        return
    from distributed import KilledWorker

    shared = shared.absolute() if shared and shared.exists() else None
    # Items go as bytes, or Dask would take a tuple that starts with a function for a task of its own.
    futures = (
        client.submit(_remotely, pickle.dumps((work, item, shared)), pure=False) for item in items
    )
    running = deque(islice(futures, _JOBS_AHEAD))
    try:
        while running:
            yield running.popleft().result()
            running.extend(islice(futures, 1))
    except (KilledWorker, CancelledError) as error:
        raise InputError(f"The cluster could not finish the work: {error}") from None


def process_rank() -> int:
    """Under ``accelerate launch`` every process runs the whole command, and only number 0 writes."""
    return int(os.environ.get("RANK", 0)) if "LOCAL_RANK" in os.environ else 0
