"""Fully connected networks: compiled on the CPU, and by autograd on a GPU or in bfloat16."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from regexp.networks.activations import ACTIVATIONS
from regexp.networks.architecture import Architecture, Block, Networks
from regexp.networks.autograd import AutogradNetworks
from regexp.networks.batch import Batch, dropout_mask
from regexp.networks.dense_kernels import BLOCK_ROWS, Shape, loss_kernel, outputs_kernel
from regexp.networks.generator import seeded
from regexp.networks.kernels.compiler import Call


class Dense(Architecture):
    """An MLP, or a linear model if `hidden` is empty."""

    compiles = True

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
        activation = ACTIVATIONS[self.activation].module
        with seeded(0):
            pairs = [(nn.Linear(*size), activation()) for size in self.sizes]
        return nn.Sequential(*[layer for pair in pairs for layer in pair][:-1])

    def stack(self, theta: Tensor, n_groups: int, dtype: torch.dtype) -> Networks:
        if theta.is_cpu and dtype == theta.dtype:
            return CompiledDense(self, theta, n_groups)
        return AutogradDense(self, theta, n_groups, dtype)


class CompiledDense(Networks):
    def __init__(self, dense: Dense, theta: Tensor, n_groups: int) -> None:
        if theta.shape[1] != dense.n_parameters:
            raise ValueError(f"{theta.shape[1]} weights do not fit {dense.n_parameters} parameters")
        super().__init__(dense, theta, n_groups)
        sizes = (dense.n_inputs, *dense.hidden, dense.n_outputs)
        self.layout = Shape(sizes, dense.activation, theta.dtype)
        self.totals = torch.empty(len(theta), dtype=torch.float64)
        self.calls: dict[tuple[str, bool], Call] = {}

    def compile_(self, loss: str) -> None:
        outputs_kernel(self.layout)
        for dropout in {False, self.dropout is not None}:
            loss_kernel(self.layout, loss, dropout)

    def outputs(self, x: Tensor) -> Tensor:
        self._require_columns(x, self.architecture.n_inputs)
        n_nets, n_rows = len(self.weights), len(x)
        stride = n_rows + -n_rows % BLOCK_ROWS
        outputs = x.new_empty(n_nets, self.architecture.n_outputs, stride)
        call = Call(outputs_kernel(self.layout), weights=self.weights, n_groups=1, n_members=n_nets)
        rows = torch.arange(n_rows)
        call(x=x.contiguous(), rows=rows, width=n_rows, outputs=outputs, stride=stride)
        return outputs[..., :n_rows].mT

    def losses(self, batch: Batch) -> Tensor:
        self._call(batch, dropout=False)(backward=0)
        return self.totals.clone()

    def gradient_(self, batch: Batch) -> Tensor:
        if self.dropout is None:
            self._call(batch, dropout=False)(backward=1)
        else:
            call, (draws, p) = self._call(batch, dropout=True), self.dropout
            call(backward=1, noise_offsets=batch.noise_offsets, draws=draws, p=p)
        return self.totals

    def _call(self, batch: Batch, dropout: bool) -> Call:
        x, y, row_weights, loss = batch.table
        if (call := self.calls.get((loss, dropout))) is None:
            call = self.calls[loss, dropout] = Call(
                loss_kernel(self.layout, loss, dropout),
                weights=self.weights,
                grad=self.grad,
                losses=self.totals,
                n_members=self.shape[1],
            )
        if call.given.get("x") is not x or call.given.get("y") is not y:
            self._require_columns(x, self.architecture.n_inputs)
            self._require_columns(y, self.architecture.n_outputs)
        if (rows := batch.rows) is not call.given.get("rows"):
            n_groups, width = rows.shape
            if n_groups != self.shape[0]:
                raise ValueError(f"a batch for {n_groups} groups was given to {self.shape[0]}")
            call.give_(rows=rows, n_groups=n_groups, width=width)
        call.give_(x=x, y=y, row_weights=row_weights)
        return call

    @staticmethod
    def _require_columns(table: Tensor, n_columns: int) -> None:
        """A kernel would read past the end of a narrower table."""
        if table.shape[1] != n_columns:
            raise ValueError(f"the network takes {n_columns} columns, and not {table.shape[1]}")


class AutogradDense(AutogradNetworks):
    def __init__(self, dense: Dense, theta: Tensor, n_groups: int, dtype: torch.dtype) -> None:
        super().__init__(dense, theta, n_groups, dtype)
        self.activation = ACTIVATIONS[dense.activation].module()

    def forward(self, x: Tensor, noise_offsets: Tensor | None) -> Tensor:
        (weight, bias), *later = zip(self.tensors[::2], self.tensors[1::2], strict=True)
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

    def _masks(self, noise_offsets: Tensor | None, n_rows: int) -> Sequence[Tensor | None]:
        """(nets, units, rows) for each hidden layer."""
        hidden = self.architecture.hidden
        if self.dropout is None or noise_offsets is None:
            return [None] * len(hidden)
        draws = self.dropout.draws.unfold(0, sum(hidden) * n_rows, 1)[noise_offsets]
        masks = dropout_mask(draws[:, None], self.dropout.p.view(*self.shape, 1))
        return masks.view(len(self.weights), -1, n_rows).split(list(hidden), dim=1)
