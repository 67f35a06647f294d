"""Stacks whose passes are compiled kernels."""

import torch
from torch import Tensor

from regexp.networks.architecture import Architecture, Networks
from regexp.networks.backward import loss_kernel
from regexp.networks.batch import Batch
from regexp.networks.forward import BLOCK_ROWS, Layout, outputs_kernel
from regexp.networks.kernels.compiler import Call, Kernel


class CompiledNetworks(Networks):
    compiled = True

    def __init__(self, architecture: Architecture, theta: Tensor, n_groups: int) -> None:
        _require_size("parameters", theta.shape[1], architecture.n_parameters)
        super().__init__(architecture, theta, n_groups)
        self.layout = Layout(architecture.n_inputs, architecture.layers, theta.dtype)
        self.totals = torch.empty(len(theta), dtype=torch.float64)
        self.calls: dict[tuple[str, bool], Call] = {}

    def compile_(self, loss: str) -> None:
        outputs_kernel(self.layout)
        for dropout in {False, self.dropout is not None}:
            loss_kernel(self.layout, loss, dropout)

    def outputs(self, x: Tensor) -> Tensor:
        _require_size("inputs", x.shape[1], self.architecture.n_inputs)
        stride = len(x) + -len(x) % BLOCK_ROWS
        outputs = x.new_empty(self.shape[1], self.architecture.n_outputs, stride)
        call = self._new_call(outputs_kernel(self.layout), outputs=outputs, stride=stride)
        call(x=x.contiguous(), rows=torch.arange(len(x)), n_groups=1, width=len(x))
        return outputs[..., : len(x)].mT

    def losses(self, batch: Batch) -> Tensor:
        self._loss_call(batch, dropout=False)(backward=0)
        return self.totals.clone()

    def gradient_(self, batch: Batch) -> Tensor:
        if self.dropout is None:
            self._loss_call(batch, dropout=False)(backward=1)
        else:
            call, (draws, p) = self._loss_call(batch, dropout=True), self.dropout
            call(backward=1, noise_offsets=batch.noise_offsets, draws=draws, p=p)
        return self.totals

    def _new_call(self, kernel: Kernel, **arguments: Tensor | int) -> Call:
        for at, layer in enumerate(self.layout.layers):
            if layer.convolution:
                arguments[f"windows{at}"] = layer.convolution.windows
        return Call(kernel, weights=self.weights, n_members=self.shape[1], **arguments)

    def _loss_call(self, batch: Batch, dropout: bool) -> Call:
        (x, y, row_weights, loss), (n_groups, width) = batch.table, batch.rows.shape
        _require_size("inputs", x.shape[1], self.architecture.n_inputs)
        _require_size("targets", y.shape[1], self.architecture.n_outputs)
        _require_size("groups", n_groups, self.shape[0])
        if (loss, dropout) not in self.calls:
            kernel = loss_kernel(self.layout, loss, dropout)
            self.calls[loss, dropout] = self._new_call(kernel, grad=self.grad, losses=self.totals)
        call = self.calls[loss, dropout]
        call.give_(
            x=x, y=y, row_weights=row_weights, rows=batch.rows, n_groups=n_groups, width=width
        )
        return call


def _require_size(what: str, given: int, wanted: int) -> None:
    """A kernel would read past the end of a smaller tensor."""
    if given != wanted:
        raise ValueError(f"the networks take {wanted} {what}, and not {given}")
