"""Steps, devices, progress and checkpoints, for any network that returns its own loss."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from dubsar.core.errors import InputError
from dubsar.core.progress import log, progress
from dubsar.core.workers import process_rank
from dubsar.training import checkpoints
from dubsar.training.checkpoints import Losses

_SECONDS_BETWEEN_CHECKPOINTS = 120


def _team() -> Any:
    """The processes that ``accelerate launch`` or ``torchrun`` started, or None if this one is alone."""
    if "LOCAL_RANK" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
        return None
    from accelerate import Accelerator

    return Accelerator(cpu=torch.accelerator.current_accelerator(check_available=True) is None)


def own_seed(seed: int) -> int:
    """A seed for drawing batches, which differs between the processes that train together."""
    return seed + 2**32 * process_rank()


def _pool_gradients(team: Any, network: nn.Module) -> None:
    """Give every process the mean gradient, and the first one's statistics and centroids."""
    weights = [each for each in network.parameters() if each.requires_grad]
    gradients = [torch.zeros_like(each) if each.grad is None else each.grad for each in weights]
    mean = team.reduce(torch.cat([gradient.reshape(-1) for gradient in gradients]), "mean")
    for each, part in zip(weights, mean.split([each.numel() for each in weights]), strict=True):
        each.grad = torch.empty_like(each).copy_(part.view(each.shape))
    for buffer in network.buffers():
        torch.distributed.broadcast(buffer, 0)


def best_device() -> torch.device:
    if team := _team():
        return torch.device(team.device)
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


def _diverged(step: int, checkpoint: Path | None) -> InputError:
    kept = (
        f" The last good checkpoint is {checkpoint}." if checkpoint and checkpoint.exists() else ""
    )
    return InputError(f"The loss diverged at step {step + 1:,}, so training stopped.{kept}")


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
    Under ``accelerate launch``, each process should draw its own batches, by `own_seed`.
    Torch is seeded afresh at every step, so a resumed run ends where an unbroken one does.
    """
    team, device = _team(), best_device()
    network.to(device)
    losses: Losses = {}
    if checkpoint and checkpoint.exists():
        losses = checkpoints.restore(checkpoint, network, optimisers, steps) or {}
        # A longer training is kept, and this one has a checkpoint of its own.
        if not losses:
            shorter = checkpoint.with_stem(f"{checkpoint.stem}-{steps}")
            return train(
                network,
                optimisers,
                batches,
                steps,
                shorter,
                anneal=anneal,
                seed=seed,
                after_step=after_step,
            )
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
            torch.manual_seed((own_seed(seed) * 1_000_003 + step) % (2**32 - 5))
            batch = next(source)
            for group, peak in groups if anneal else ():
                group["lr"] = peak * min((step + 1) / warm_up, 1, (steps - step) / (0.6 * steps))
            result = network.train()(*(part.to(device) for part in batch))
            terms = result if isinstance(result, dict) else {"loss": result}
            # Processes must agree on whether to stop, so that is pooled with the losses.
            report = torch.stack(
                [*terms.values(), next(iter(terms.values())).new_tensor(pressed.is_set())]
            ).detach()
            *values, stop = (team.reduce(report, "mean") if team else report).tolist()
            for name, value in zip(terms, values, strict=True):
                losses.setdefault(name, []).append(value)
            if not all(map(math.isfinite, values)):
                raise _diverged(step, checkpoint)
            torch.stack(list(terms.values())).sum().backward()  # type: ignore[no-untyped-call]
            if team:
                _pool_gradients(team, network)
            for optimiser in optimisers:
                optimiser.step()
            network.zero_grad()
            if after_step:
                after_step(step)
            due = step == steps - 1 or time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS
            if (due or stop) and not all(
                weights.isfinite().all() for weights in network.parameters()
            ):
                raise _diverged(step, checkpoint)
            if checkpoint and (due or stop) and not process_rank():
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
