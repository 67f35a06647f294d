"""Stacks whose gradient comes from torch's autograd."""

from abc import abstractmethod
from functools import partial

import torch
from torch import Tensor

from regexp.networks.architecture import Architecture, Networks
from regexp.networks.batch import Batch
from regexp.networks.losses import LOSSES

PIECE_CELLS = 2**18
KEPT_BYTES = 30 * 2**20


class AutogradNetworks(Networks):
    """Products are taken in `dtype`. `tensors` are views of the weights, (nets, *shape) a block."""

    def __init__(
        self, architecture: Architecture, theta: Tensor, n_groups: int, dtype: torch.dtype
    ) -> None:
        super().__init__(architecture, theta, n_groups)
        # Once glibc has seen a block this large freed, it keeps each step's memory for the next.
        torch.empty(KEPT_BYTES, dtype=torch.uint8)
        self.rounded = partial(
            torch.autocast, theta.device.type, torch.bfloat16, dtype != theta.dtype, False
        )
        # `.data` gives each view its own version counter, so running statistics may change.
        self.tensors = [
            view.data.requires_grad_(block.kind != "buffer")
            for block, view in zip(
                architecture.blocks, architecture.split(self.weights), strict=True
            )
        ]
        pairs = zip(self.tensors, architecture.split(self.grad), strict=True)
        self.leaves, self.slopes = zip(
            *(pair for pair in pairs if pair[0].requires_grad), strict=True
        )

    @abstractmethod
    def forward(self, x: Tensor, noise_offsets: Tensor | None) -> Tensor:
        """(groups, rows, inputs) → (nets, rows, outputs). Only training has `noise_offsets`."""

    def outputs(self, x: Tensor) -> Tensor:
        with torch.no_grad(), self.rounded():
            pieces = [self.forward(piece[None], None) for piece in x.split(self._piece_rows())]
        return torch.cat(pieces, dim=1).to(x.dtype)

    def losses(self, batch: Batch) -> Tensor:
        pieces = batch.rows.split(self._piece_rows(), dim=1)
        with torch.no_grad():
            parts = [self._losses(batch._replace(rows=rows.contiguous()), None) for rows in pieces]
        return torch.stack(parts).sum(0)

    def gradient_(self, batch: Batch) -> Tensor:
        with torch.enable_grad():
            losses = self._losses(batch, batch.noise_offsets)
            found = torch.autograd.grad(losses.sum(), self.leaves, materialize_grads=True)
        for slope, value in zip(self.slopes, found, strict=True):
            slope.copy_(value)
        return losses.detach()

    def _losses(self, batch: Batch, noise_offsets: Tensor | None) -> Tensor:
        x, y, row_weights, loss = batch.gathered()
        with self.rounded():
            outputs = self.forward(x, noise_offsets)
        terms = LOSSES[loss].terms(outputs.to(x.dtype).unflatten(0, self.shape), y[:, None])
        return (terms * row_weights[:, None, :, None]).sum((2, 3), dtype=torch.float64).flatten()

    def _piece_rows(self) -> int:
        """As many rows as keep the activations in the cache."""
        return max(64, PIECE_CELLS // (len(self.weights) * self.architecture.n_units))
