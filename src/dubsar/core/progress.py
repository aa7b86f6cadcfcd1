"""Progress and warnings, on stderr."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dubsar.core.workers import process_rank

log = logging.getLogger("dubsar")

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(task: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each amount of work done.

    A terminal gets a bar. A pipe or a notebook gets a line now and then, if the work is long.
    """
    if process_rank():
        yield lambda _: None
        return
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            handle = bar.add_task(task, total=total)
            yield lambda amount: bar.advance(handle, amount)
        return

    done, last = 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, last
        done += amount
        if time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            print(f"{task}: {done:,} of {total:,}", file=sys.stderr, flush=True)

    yield advance
