"""All that is needed to go on training, in one safetensors file."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load
from safetensors.torch import save as serialise
from torch import nn
from torch.optim import Optimizer

from dubsar.core.errors import InputError

Losses = dict[str, list[float]]
"""Each term of the loss, by name, at every step."""


def checkpoint_in(folder: Path, *identity: object) -> Path:
    """A hidden file that only a training with the same ``identity``, by its repr, will find."""
    key = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    return folder / f".checkpoint-{key}.safetensors"


def save(path: Path, network: nn.Module, optimisers: Sequence[Optimizer], losses: Losses) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
    tensors |= {f"loss/{n}/{name}": torch.tensor(losses[name]) for n, name in enumerate(losses)}
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    try:
        partial.write_bytes(
            serialise({name: value.cpu().contiguous().clone() for name, value in tensors.items()})
        )
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def restore(
    path: Path, network: nn.Module, optimisers: Sequence[Optimizer], steps: int
) -> Losses | None:
    """Load the checkpoint and give its losses, unless it is past ``steps``."""
    try:
        tensors = load(path.read_bytes())  # not mapped, which on Windows would forbid replacing it
    except SafetensorError:
        raise InputError(f"The checkpoint {path} is damaged. Delete it to train afresh.") from None
    terms = sorted(key for key in tensors if key.startswith("loss/"))
    losses: Losses = {key.split("/", 2)[2]: tensors.pop(key).tolist() for key in terms}
    if any(len(values) > steps for values in losses.values()):
        return None
    network.load_state_dict({name: tensors.pop(f"network/{name}") for name in network.state_dict()})
    states = [optimiser.state_dict() for optimiser in optimisers]
    for key, value in tensors.items():
        number, index, name = key.split("/")
        states[int(number)]["state"].setdefault(int(index), {})[name] = value
    for optimiser, state in zip(optimisers, states, strict=True):
        optimiser.load_state_dict(state)
    return losses
