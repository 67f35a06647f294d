"""Fully connected networks: compiled on the CPU, and by autograd on a GPU or in bfloat16."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
import torch
from torch import Tensor, nn

from regexp.networks.activations import ACTIVATIONS
from regexp.networks.architecture import Architecture, Block, Networks
from regexp.networks.autograd import AutogradNetworks
from regexp.networks.batch import dropout_mask
from regexp.networks.compiled import CompiledNetworks
from regexp.networks.generator import seeded
from regexp.networks.layers import Layer


class Dense(Architecture):
    """An MLP, or a linear model if `hidden` is empty."""

    def __init__(
        self, n_inputs: int, hidden: tuple[int, ...], n_outputs: int, activation: str
    ) -> None:
        self.n_inputs, self.hidden, self.n_outputs = n_inputs, hidden, n_outputs
        self.activation = activation
        self.sizes = list(pairwise((n_inputs, *hidden, n_outputs)))
        self.blocks = tuple(
            block
            for layer, (n_in, n_out) in enumerate(self.sizes)
            for block in (
                Block(f"{2 * layer}.weight", (n_out, n_in), "weight", layer),
                Block(f"{2 * layer}.bias", (n_out,), "bias", layer),
            )
        )
        starts = accumulate(((n_in + 1) * n_out for n_in, n_out in self.sizes), initial=0)
        self.layers = tuple(
            Layer(*size, at, next(starts), activation if at < len(hidden) else None)
            for at, size in enumerate(self.sizes)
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
        module = nn.Sequential()
        for layer in self.layers:
            with seeded(0):
                module.append(nn.Linear(layer.n_in, layer.n_out))
            if layer.activation:
                module.append(ACTIVATIONS[layer.activation].module())
        return module

    def stack(self, theta: Tensor, n_groups: int, dtype: torch.dtype) -> Networks:
        if self.compiles(theta.device.type, dtype):
            return CompiledNetworks(self, theta, n_groups)
        return AutogradDense(self, theta, n_groups, dtype)


class AutogradDense(AutogradNetworks):
    def __init__(self, dense: Dense, theta: Tensor, n_groups: int, dtype: torch.dtype) -> None:
        super().__init__(dense, theta, n_groups, dtype)
        self.activation = ACTIVATIONS[dense.activation].module()

    def forward(self, x: Tensor, noise_offsets: Tensor | None) -> Tensor:
        (weight, bias), *later = zip(self._of_kind("weight"), self._of_kind("bias"), strict=True)
        # The first layers of a group are one matrix, so they cost one product.
        n_groups, n_rows, n_inputs = x.shape
        z = torch.baddbmm(
            bias.reshape(n_groups, -1, 1), weight.reshape(n_groups, -1, n_inputs), x.mT
        )
        z = z.view(len(weight), -1, n_rows)
        for (weight, bias), mask in zip(later, self._masks(noise_offsets, n_rows), strict=True):
            h = self.activation(z)
            z = torch.baddbmm(bias[..., None], weight, h if mask is None else h * mask)
        return z.mT

    def _of_kind(self, kind: str) -> list[Tensor]:
        pairs = zip(self.architecture.blocks, self.tensors, strict=True)
        return [tensor for block, tensor in pairs if block.kind == kind]

    def _masks(self, noise_offsets: Tensor | None, n_rows: int) -> Sequence[Tensor | None]:
        """(nets, units, rows) for each hidden layer."""
        hidden = self.architecture.hidden
        if self.dropout is None or noise_offsets is None:
            return [None] * len(hidden)
        draws = self.dropout.draws.unfold(0, sum(hidden) * n_rows, 1)[noise_offsets]
        masks = dropout_mask(draws[:, None], self.dropout.p.view(*self.shape, 1))
        return masks.view(len(self.weights), -1, n_rows).split(list(hidden), dim=1)
