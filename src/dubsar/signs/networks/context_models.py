"""The three ways in which Born et al. (2023) let a token's neighbours shape its code.

Each reads the codes of one window, (tokens, 16), and the sequence that each token is in.
"""

import math
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from dubsar.signs.networks.autoencoder import CODE, Gaussian


class Context(nn.Module):
    MASKS: ClassVar[bool] = False
    """Whether it is trained with some pictures replaced by noise."""
    gaussian: Gaussian | None
    """Its own heads, whose divergence counts. Without any it borrows the autoencoder's."""

    def tasks(self, sequence: Tensor) -> tuple[Tensor, Tensor]:
        """The positions whose outputs are drawn, and the token that each should show."""
        raise NotImplementedError


def between_neighbours(sequence: Tensor) -> Tensor:
    return torch.nonzero(sequence[:-2] == sequence[2:])[:, 0] + 1


class Neighbor(Context):
    """Draws a token from the one before it and the one after."""

    def __init__(self) -> None:
        super().__init__()
        self.projection, self.gaussian = nn.Linear(2 * CODE, CODE), None

    def forward(self, codes: Tensor, sequence: Tensor) -> Tensor:
        joined = (sequence[1:] == sequence[:-1])[:, None]
        before = functional.pad(codes[:-1] * joined, (0, 0, 1, 0))
        after = functional.pad(codes[1:] * joined, (0, 0, 0, 1))
        outputs: Tensor = self.projection(torch.cat([before, after], 1))
        return outputs

    def tasks(self, sequence: Tensor) -> tuple[Tensor, Tensor]:
        inner = between_neighbours(sequence)
        return inner, inner


def _positions(sequence: Tensor) -> Tensor:
    return torch.arange(len(sequence), device=sequence.device) - torch.searchsorted(
        sequence, sequence
    )


class Lstm(Context):
    """Draws the next token from all that came before it."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.dense = nn.LSTM(CODE, CODE), nn.Linear(CODE, CODE)
        self.gaussian = Gaussian()

    def forward(self, codes: Tensor, sequence: Tensor) -> Tensor:
        # Padding follows a sequence, so nothing that is kept has seen it.
        states = self.lstm(pad_sequence(list(codes.split(torch.bincount(sequence).tolist()))))[0]  # type: ignore[no-untyped-call]
        outputs: Tensor = self.dense(states[_positions(sequence), sequence])
        return outputs

    def tasks(self, sequence: Tensor) -> tuple[Tensor, Tensor]:
        followed = torch.nonzero(sequence[:-1] == sequence[1:])[:, 0]
        return followed, followed + 1


class Transformer(Context):
    """Draws every token of a sequence in which some are hidden."""

    MASKS = True

    def __init__(self) -> None:
        super().__init__()
        self.entry, self.dropout = nn.Linear(CODE, CODE), nn.Dropout(0.5)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(CODE, 8, CODE, 0.5) for _ in range(6)
        )
        self.dense, self.gaussian = nn.Linear(CODE, CODE), Gaussian()

    def forward(self, codes: Tensor, sequence: Tensor) -> Tensor:
        rates = torch.exp(torch.arange(0, CODE, 2, device=codes.device) * -math.log(10_000) / CODE)
        angles = _positions(sequence)[:, None] * rates
        x = self.dropout(
            self.entry(codes) + torch.stack([angles.sin(), angles.cos()], 2).flatten(1)
        )
        for layer in self.layers:
            x = layer(x, src_mask=sequence[:, None] != sequence)
        outputs: Tensor = self.dense(x)
        return outputs

    def tasks(self, sequence: Tensor) -> tuple[Tensor, Tensor]:
        everywhere = torch.arange(len(sequence), device=sequence.device)
        return everywhere, everywhere
