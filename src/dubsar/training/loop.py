"""Steps, devices, progress and checkpoints, for any network that returns its own loss."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from dubsar.core.errors import InputError
from dubsar.core.progress import log, progress
from dubsar.training import checkpoints
from dubsar.training.checkpoints import Losses

_SECONDS_BETWEEN_CHECKPOINTS = 120


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a while, as for first weights, and leave the caller's generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Note a first Ctrl-C, so that no step is left half done. A second one acts at once."""
    pressed = threading.Event()
    ours = threading.current_thread() is threading.main_thread()
    if not ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield pressed
        return

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def train(
    network: nn.Module,
    optimisers: Sequence[Optimizer],
    batches: Callable[[range], Iterable[Sequence[Tensor]]],
    steps: int,
    checkpoint: Path | None = None,
    *,
    anneal: bool = True,
    seed: int = 0,
    after_step: Callable[[int], None] | None = None,
) -> Losses:
    """Train for ``steps``, resuming from ``checkpoint`` if it exists.

    ``batches`` gives one batch for each step number in a range. The network returns its loss, or
    a dict of the terms to add. With ``anneal`` the learning rate warms up, holds, and falls to
    zero over the last 60% of the steps; without, it is constant. ``after_step`` is given each
    step's number before the checkpoint is written, which holds only the ``state_dict``s.
    Torch is seeded afresh at every step, so a resumed run ends where an unbroken one does.
    """
    device = best_device()
    network.to(device)
    losses: Losses = {}
    if checkpoint and checkpoint.exists():
        losses = checkpoints.restore(checkpoint, network, optimisers, steps)
    # Restoring replaces the optimisers' groups, so they are looked up only now.
    groups = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
    remaining = range(max(map(len, losses.values()), default=0), steps)
    if remaining.start:
        log.info(f"The checkpoint has {remaining.start:,} of the {steps:,} steps.")
    saved, warm_up, source = time.monotonic(), min(50, steps / 8), iter(batches(remaining))
    with (
        seeded(seed),
        _deferred_interrupt() as pressed,
        progress("Training", len(remaining)) as advance,
    ):
        for step in remaining:
            torch.manual_seed((seed * 1_000_003 + step) % 2**32)
            batch = next(source)
            for group, peak in groups if anneal else ():
                group["lr"] = peak * min((step + 1) / warm_up, 1, (steps - step) / (0.6 * steps))
            result = network.train()(*(part.to(device) for part in batch))
            terms = result if isinstance(result, dict) else {"loss": result}
            for name, term in terms.items():
                losses.setdefault(name, []).append(term.item())
            if not all(math.isfinite(values[-1]) for values in losses.values()):
                kept = f" The last good checkpoint is {checkpoint}."
                raise InputError(
                    f"The loss diverged at step {step + 1:,}, so training stopped."
                    + (kept if checkpoint and checkpoint.exists() else "")
                )
            torch.stack(list(terms.values())).sum().backward()  # type: ignore[no-untyped-call]
            for optimiser in optimisers:
                optimiser.step()
            network.zero_grad()
            if after_step:
                after_step(step)
            stop = pressed.is_set()
            due = step == steps - 1 or time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS
            if checkpoint and (due or stop):
                checkpoints.save(checkpoint, network, optimisers, losses)
                saved = time.monotonic()
            if stop:
                if checkpoint:
                    log.warning(
                        f"Stopped after step {step + 1:,}. The same command goes on from there."
                    )
                raise KeyboardInterrupt
            advance(1)
    return losses
