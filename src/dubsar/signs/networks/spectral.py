"""Convolutions with few channels and wide kernels, as a handful of large matrix products.

PyTorch's CPU kernels want 8 or 16 channels at a time, and the paper's layers have 1 to 6, or
kernels of 64 to 225 weights. Two rewritings give the same numbers far sooner. Blocks of pixels are
folded into channels, which widens a layer and shortens its kernel. The convolution is then a product
at each frequency, with the Fourier transforms as matrices, so autograd needs no help.

Tensors here are (rows, columns, batch, channels), so that no transform has to move data.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


def fold(x: Tensor, block: int) -> Tensor:
    """Make each square of ``block`` pixels one pixel, with channels in the order (row, column, own)."""
    side, _, batch, channels = x.shape
    squares = x.reshape(side // block, block, side // block, block, batch, channels)
    return squares.permute(0, 2, 4, 1, 3, 5).flatten(3)


def unfold(x: Tensor, block: int) -> Tensor:
    side, _, batch, _ = x.shape
    squares = x.view(side, side, batch, block, block, -1).permute(0, 3, 1, 4, 2, 5)
    return squares.reshape(side * block, side * block, batch, -1)


@cache
def _transforms(length: int, places: range, kernel: bool) -> tuple[Tensor, Tensor]:
    """The matrices for the rows (real to complex) and the columns of a two-dimensional transform.

    Each complex number leaves as three real ones, chosen so that three real products give a
    complex product: (a + bi)(c + di) from (a + b)c, a(d - c) and b(c + d).
    """
    angles = -2 * np.pi * np.outer(np.arange(length), places) / length
    cos, sin = np.cos(angles), np.sin(angles)
    rows = np.stack([cos, sin], 1)[: length // 2 + 1].reshape(-1, len(places))
    a, b = np.c_[cos, -sin], np.c_[sin, cos]
    columns = np.r_[a, b - a, a + b] if kernel else np.r_[a + b, a, b]
    return torch.tensor(rows).float(), torch.tensor(columns).float()


@cache
def _inverses(length: int, side: int) -> tuple[Tensor, Tensor]:
    angles = 2 * np.pi * np.outer(np.arange(side), np.arange(length)) / length
    cos, sin = np.cos(angles) / length, np.sin(angles) / length
    columns = np.block([[cos - sin, -sin, -cos], [cos + sin, cos, -sin]])
    half = np.arange(length // 2 + 1)
    twice = np.where(2 * half % length == 0, 1, 2)  # each stands for its mirror image too
    rows = np.stack([cos[:, half] * twice, -sin[:, half] * twice], 2).reshape(side, -1)
    return torch.tensor(rows).float(), torch.tensor(columns).float()


def _spectrum(x: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    halfway = (rows @ x.flatten(1)).view(len(rows) // 2, 2 * len(x), -1)
    return torch.bmm(columns.expand(len(halfway), -1, -1), halfway).view(-1, *x.shape[2:])


@cache
def _taps(size: int, stride: int, block: int, transposed: bool) -> tuple[range, Tensor]:
    """The offsets of a folded kernel, and which weight links each (offset, input, output) phase."""
    outer = block * stride
    offset = np.arange(-size, size)
    index = outer * offset[:, None, None] - stride * np.arange(block)[:, None] + np.arange(outer)
    choice = (index if transposed else -index)[..., None] == np.arange(size)
    used = choice.any(axis=(1, 2, 3))
    return range(offset[used][0], offset[used][-1] + 1), torch.tensor(choice[used]).float()


class Spectral:
    """A layer's present weights, ready for inputs folded by ``block``, as many times as needed.

    The output has ``side`` rows, and is folded by ``block`` times the layer's stride.
    """

    def __init__(
        self, layer: nn.Conv2d | nn.ConvTranspose2d, block: int, inputs: int, side: int
    ) -> None:
        transposed = isinstance(layer, nn.ConvTranspose2d)
        stride = layer.stride[0]
        offsets, choice = _taps(layer.kernel_size[0], stride, block, transposed)
        weight = layer.weight if transposed else layer.weight.transpose(0, 1)
        kernel = torch.einsum("cdyx,ipry->cdxipr", weight, choice)
        kernel = torch.einsum("cdxipr,jqsx->ijpqcrsd", kernel, choice).flatten(5).flatten(2, 4)
        length = max(inputs, side)
        self._kernel = _spectrum(kernel, *_transforms(length, offsets, True))
        self._forward = _transforms(length, range(inputs), False)
        self._inverse = _inverses(length, side)
        assert layer.bias is not None
        self._bias = layer.bias.repeat((block * stride) ** 2)

    def __call__(self, x: Tensor) -> Tensor:
        rows, columns = self._inverse
        product = torch.bmm(_spectrum(x, *self._forward), self._kernel)
        half = rows.shape[1] // 2
        halfway = torch.bmm(columns.expand(half, -1, -1), product.view(half, columns.shape[1], -1))
        result = torch.addmm(
            self._bias.repeat(len(rows) * x.shape[2]), rows, halfway.view(2 * half, -1)
        )
        return result.view(len(rows), len(rows), *product.shape[1:])


class ToOneChannel(torch.autograd.Function):
    """A transposed convolution from an input folded by 2 to (batch, side, side), with no bias.

    With one output there are no channels to mix, and the FFT is quicker than matrices. Autograd
    would run it backwards on complex arrays of twice the size.
    """

    _CHUNK = 5  # pictures whose spectra fit in a core's cache

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        blocks, (channels, _, ctx.taps, _) = len(x), weight.shape
        side = 2 * blocks + ctx.taps - 1
        ctx.shape, ctx.kernel, ctx.spectra = (
            x.shape,
            torch.fft.rfft2(weight[:, 0], (side, side)),
            [],
        )
        padded = x.new_zeros(ToOneChannel._CHUNK, channels, side, side)
        for part in torch.split(x, ToOneChannel._CHUNK, 2):
            pictures = padded[: part.shape[2]]
            _as_folded(pictures, blocks).copy_(torch.unflatten(part, 3, (2, 2, channels)))
            ctx.spectra.append(torch.fft.rfft2(pictures))
        result: Tensor = torch.fft.irfft2(
            torch.cat([(part * ctx.kernel).sum(1) for part in ctx.spectra])
        )
        return result

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        parts = torch.fft.rfft2(gradients[0])[:, None].split(ToOneChannel._CHUNK)
        to_input, to_kernel = gradients[0].new_empty(ctx.shape), torch.zeros_like(ctx.kernel)
        mirrored = ctx.kernel.conj_physical()
        for part, spectrum, target in zip(
            parts, ctx.spectra, torch.split(to_input, ToOneChannel._CHUNK, 2), strict=True
        ):
            torch.unflatten(target, 3, (2, 2, -1)).copy_(
                _as_folded(torch.fft.irfft2(part * mirrored), len(target))
            )
            to_kernel += (spectrum * part.conj()).sum(0)
        ctx.spectra.clear()
        return to_input, torch.fft.irfft2(to_kernel.conj())[:, None, : ctx.taps, : ctx.taps]


def _as_folded(pictures: Tensor, blocks: int) -> Tensor:
    """A view of the corner of (batch, channels, side, side), as (rows, columns, batch, 2, 2, channels)."""
    batch, channels, side, _ = pictures.shape
    corner = pictures.view(batch, channels, side // 2, 2, side // 2, 2)[:, :, :blocks, :, :blocks]
    return corner.permute(2, 4, 0, 3, 5, 1)
