"""Fully connected networks, with a written-out backward pass into preallocated buffers.

Activations are (nets, units, rows). The first layers of a group, biases included, are one matrix,
so they cost one product. Every product writes the longer side of its result last: the BLAS is up
to five times slower the other way round.
"""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from regexp.networks.activations import ACTIVATIONS
from regexp.networks.architecture import Architecture, Block, Networks
from regexp.networks.products import fastest


class Dense(Architecture):
    """An MLP, or a linear model if `hidden` is empty."""

    def __init__(
        self, n_inputs: int, hidden: tuple[int, ...], n_outputs: int, activation: str
    ) -> None:
        self.n_inputs, self.hidden, self.n_outputs = n_inputs, hidden, n_outputs
        self.activation = ACTIVATIONS[activation]
        self.sizes = list(pairwise((n_inputs, *hidden, n_outputs)))
        self.blocks = tuple(
            block
            for layer, (n_in, n_out) in enumerate(self.sizes)
            for block in (
                Block(f"{2 * layer}.weight", (n_out, n_in), "weight", layer),
                Block(f"{2 * layer}.bias", (n_out,), "bias", layer),
            )
        )
        self.n_units = sum(hidden) + n_outputs
        self.n_products = self.n_parameters

    def initial(self, rng: np.random.Generator) -> Tensor:
        """Uniform within ±½/√inputs: half of `nn.Linear`'s, so that training starts smoother.

        A linear model has no symmetry to break, and starts at zero.
        """
        scale = 0.5 if self.hidden else 0
        bounds = [scale / math.sqrt(self.sizes[block.layer][0]) for block in self.blocks]
        return self.per_parameter(bounds) * torch.from_numpy(rng.uniform(-1, 1, self.n_parameters))

    def module(self) -> nn.Module:
        with torch.random.fork_rng(devices=[]):
            pairs = [(nn.Linear(*size), self.activation.module()) for size in self.sizes]
        return nn.Sequential(*[layer for pair in pairs for layer in pair][:-1])

    def stack(self, theta: Tensor, n_groups: int, dtype: torch.dtype) -> Networks:
        return DenseNetworks(self, theta, n_groups, dtype)


class _Layer:
    """A layer after the first, as (nets, ., .) views of the weights and their gradient."""

    def __init__(self, weight: Tensor, bias: Tensor, d_weight: Tensor, d_bias: Tensor) -> None:
        self.weight, self.d_weight = weight.flatten(0, 1), d_weight.flatten(0, 1)
        self.bias, self.d_bias = bias.flatten(0, 1)[..., None], d_bias.flatten(0, 1)
        self.transposed = self.weight.mT
        self.one_output = self.weight.shape[1] == 1


class _Hidden:
    """One hidden layer's buffers: z, h = f(z), h after dropout, and the loss's derivative in h."""

    def __init__(self, z: Tensor, shape: tuple[int, int], in_place: bool) -> None:
        self.z = z
        self.h = z if in_place else torch.empty_like(z)
        self.kept, self.d = torch.empty_like(z), torch.empty_like(z)
        self.h_rows, self.kept_rows = self.h.mT, self.kept.mT
        self.h_grouped, self.kept_grouped, self.d_grouped = (
            buffer.unflatten(0, shape) for buffer in (self.h, self.kept, self.d)
        )


class _Buffers:
    """Everything that a pass over `n_rows` rows writes to."""

    def __init__(self, dense: Dense, shape: tuple[int, int], n_rows: int, like: Tensor) -> None:
        self.z = [like.new_empty(math.prod(shape), n_out, n_rows) for _, n_out in dense.sizes]
        self.hidden = [_Hidden(z, shape, dense.activation.in_place) for z in self.z[:-1]]
        self.first = self.z[0].view(shape[0], -1, n_rows)
        self.d_first = self.hidden[0].d.view_as(self.first) if self.hidden else self.first
        self.d_first_rows = self.d_first.mT
        self.outputs = self.z[-1].unflatten(0, shape)
        self.on_first = fastest(shape[0], (dense.n_inputs + 1, *self.first.shape[1:]), like)
        self.on_later = [fastest(len(self.z[0]), (*s, n_rows), like) for s in dense.sizes[1:]]


class DenseNetworks(Networks):
    def __init__(self, dense: Dense, theta: Tensor, n_groups: int, dtype: torch.dtype) -> None:
        self.dense = dense
        self.units_last = len(theta) // n_groups * dense.sizes[0][1] > dense.n_inputs
        super().__init__(dense, theta, n_groups)
        # In bfloat16 the products work on rounded copies, and the optimizer on the originals.
        self.rounds = dtype != theta.dtype
        self.used, self.d_used = self.weights.to(dtype), self.grad.to(dtype)
        self.first, self.d_first = self._first(self.used), self._first(self.d_used)
        self.d_first_transposed = self.d_first.mT
        values, slopes = self.views(self.used), self.views(self.d_used)
        self.layers = [
            _Layer(*values[at : at + 2], *slopes[at : at + 2]) for at in range(2, len(values), 2)
        ]
        self.buffers: dict[int, _Buffers] = {}

    def _first(self, flat: Tensor) -> Tensor:
        """The first layers: (groups, members × units, inputs + 1)."""
        n_in, n_out = self.dense.sizes[0]
        part = flat[: math.prod(self.shape) * n_out * (n_in + 1)]
        if self.units_last:
            return part.view(self.shape[0], n_in + 1, -1).mT
        return part.view(self.shape[0], -1, n_in + 1)

    def views(self, flat: Tensor) -> list[Tensor]:
        first = self._first(flat).unflatten(1, (self.shape[1], -1))
        later = self.consecutive_views(flat[first.numel() :], self.dense.blocks[2:])
        return [first[..., :-1], first[..., -1], *later]

    def forward(self, x: Tensor, training: bool = False) -> Tensor:
        n_rows = x.shape[1]
        if n_rows not in self.buffers:
            self.buffers[n_rows] = _Buffers(self.dense, self.shape, n_rows, self.used)
        buffers = self.buffers[n_rows]
        if self.rounds:
            self.used.copy_(self.weights)
            x = x.to(self.used.dtype)
        buffers.on_first.bmm(self.first, x.mT, out=buffers.first)
        for at, layer in enumerate(self.layers):
            hidden = buffers.hidden[at]
            self.dense.activation.apply_(hidden.z, hidden.h)
            source = hidden.h
            if training and self.masks:
                torch.mul(hidden.h_grouped, self.masks[at], out=hidden.kept_grouped)
                source = hidden.kept
            buffers.on_later[at].baddbmm(layer.bias, layer.weight, source, out=buffers.z[at + 1])
        return buffers.outputs.to(self.weights.dtype) if self.rounds else buffers.outputs

    def backward_(self, x: Tensor, delta: Tensor) -> None:
        buffers = self.buffers[x.shape[1]]
        if delta is not buffers.outputs:
            buffers.outputs.copy_(delta)
        d = buffers.z[-1]
        for at in reversed(range(len(self.layers))):
            layer, hidden, bmm = self.layers[at], buffers.hidden[at], buffers.on_later[at].bmm
            bmm(d, hidden.kept_rows if self.masks else hidden.h_rows, out=layer.d_weight)
            torch.sum(d, 2, out=layer.d_bias)
            # With one output the product is an outer one, which is faster done elementwise.
            d = (torch.mul if layer.one_output else bmm)(layer.transposed, d, out=hidden.d)
            if self.masks:
                hidden.d_grouped.mul_(self.masks[at])
            self.dense.activation.chain_(d, hidden.z, hidden.h)
        if self.rounds:
            x = x.to(self.used.dtype)
        if self.units_last:
            buffers.on_first.bmm(x.mT, buffers.d_first_rows, out=self.d_first_transposed)
        else:
            buffers.on_first.bmm(buffers.d_first, x, out=self.d_first)
        if self.rounds:
            self.grad.copy_(self.d_used)
