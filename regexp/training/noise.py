"""Regularizers that perturb a step: dropout, noise, label smoothing and mixup.

Drawing random numbers would cost more than the step itself. So a step's noise is a window, at a
random offset, into a long fixed table of independent draws. The offset depends on the fit's seed
alone, so networks that differ only in strength get the same draws, on any device.
"""

import math
from functools import lru_cache

import torch
from torch import Tensor

from regexp.data.randomness import stream
from regexp.networks.batch import (
    DRAWS_OVERRUN,
    N_NOISE_OFFSETS,
    Batch,
    Table,
    UnitDropout,
    dropout_mask,
)
from regexp.training.regularizer import Context, Regularizer

# Mixup's table is shorter, since there is one for each strength.
N_MIXUP_OFFSETS = 2**14


@lru_cache(maxsize=8)
def _table(purpose: str, size: int, normal: bool) -> Tensor:
    rng = stream((), purpose)
    draw = rng.standard_normal if normal else rng.random
    return torch.from_numpy(draw(N_NOISE_OFFSETS + size, dtype="float32"))


class Draws:
    """Uniform or normal numbers. Called with a batch, it gives (groups, *shape) of them."""

    def __init__(
        self, context: Context, purpose: str, shape: tuple[int, ...], normal: bool
    ) -> None:
        size, like = math.prod(shape), context.networks.weights
        self.windows = _table(purpose, size, normal).to(like).unfold(0, size, 1)
        self.flat = like.new_empty(context.networks.shape[0], size)
        self.values = self.flat.view(-1, *shape)

    def __call__(self, batch: Batch) -> Tensor:
        # index_select would first copy the overlapping windows, all of them.
        torch.ops.aten.index.Tensor_out(self.windows, [batch.noise_offsets], out=self.flat)
        return self.values


class Dropout(Regularizer):
    """The networks apply the masks themselves, as they compute each unit."""

    compiled = True

    def __init__(self, context: Context, p: Tensor) -> None:
        size = sum(context.networks.architecture.hidden) * context.fits[0].width + DRAWS_OVERRUN
        context.networks.dropout = UnitDropout(_table("dropout", size, False).to(p), p)


class OnBatch(Regularizer):
    """Changes the rows of a batch, so the members of a group must agree on its strength."""

    def __init__(self, context: Context, strength: Tensor) -> None:
        self.strength = context.by_group(strength)
        self.x_shape = (context.fits[0].width, context.networks.architecture.n_inputs)

    def change_(self, rows: Table, batch: Batch) -> None:
        """`rows` are copies of the batch's, each tensor (groups, width, ...)."""
        raise NotImplementedError

    def before_gradient_(self, batch: Batch) -> Batch:
        rows = batch.gathered()
        self.change_(rows, batch)
        return batch.holding(rows)


class InputDropout(OnBatch):
    def __init__(self, context: Context, p: Tensor) -> None:
        super().__init__(context, p)
        self.draws = Draws(context, "input dropout", self.x_shape, False)

    def change_(self, rows: Table, batch: Batch) -> None:
        rows.x.mul_(dropout_mask(self.draws(batch), self.strength))


class InputNoise(OnBatch):
    def __init__(self, context: Context, deviation: Tensor) -> None:
        super().__init__(context, deviation)
        self.draws = Draws(context, "input noise", self.x_shape, True)

    def change_(self, rows: Table, batch: Batch) -> None:
        rows.x.addcmul_(self.draws(batch), self.strength)


class LabelSmoothing(OnBatch):
    """Trains on (1 − ε)·y + ε/K."""

    def __init__(self, context: Context, share: Tensor) -> None:
        super().__init__(context, share)
        self.uniform = share.new_tensor(1 / context.fits[0].train.data.n_classes)

    def change_(self, rows: Table, batch: Batch) -> None:
        rows.y.lerp_(self.uniform, self.strength)


@lru_cache(maxsize=64)
def _beta_table(a: float, size: int) -> Tensor:
    return torch.from_numpy(stream((), "mixup").beta(a, a, N_MIXUP_OFFSETS + size))


class Mixup(OnBatch):
    """Trains on λ·row + (1 − λ)·partner, inputs and targets alike, with λ from Beta(a, a).

    The partner is any row of the batch, itself included. Each target counts by its row's weight.
    """

    def __init__(self, context: Context, a: Tensor) -> None:
        super().__init__(context, a)
        leaders, width = context.fits[:: context.networks.shape[1]], context.fits[0].width
        tables = [_beta_table(fit.strengths.mixup, width) for fit in leaders]
        self.shares = torch.stack(tables).to(a).unfold(1, width, 1)
        self.groups, self.places = (torch.arange(n, device=a.device) for n in (len(leaders), width))
        # A full batch ends in padding, which must neither be a partner nor get one.
        self.n_rows = self.places.new_tensor([[min(len(fit.train), width)] for fit in leaders])
        self.is_real = self.places < self.n_rows

    def change_(self, rows: Table, batch: Batch) -> None:
        offsets = batch.noise_offsets
        share = self.shares[self.groups, offsets % N_MIXUP_OFFSETS].where(self.is_real, 0)
        places = (self.places + offsets[:, None]) % self.n_rows
        partners = batch._replace(rows=batch.rows.gather(1, places)).gathered()
        rows.x.lerp_(partners.x, share[..., None])
        rows.row_weights.lerp_(partners.row_weights, share)
        target_share = (share * partners.row_weights / rows.row_weights).nan_to_num_(0)
        rows.y.lerp_(partners.y, target_share[..., None])


class WeightNoise(Regularizer):
    """The gradient is taken at w + N(0, s²), and the step from w. Biases get no noise."""

    def __init__(self, context: Context, deviation: Tensor) -> None:
        networks, architecture = context.networks, context.networks.architecture
        self.draws = Draws(context, "weight noise", (1, architecture.n_parameters), True)
        self.weights = networks.weights.view(*networks.shape, -1)
        self.clean = torch.empty_like(self.weights)
        is_weight = architecture.mask("weight").to(deviation.device)
        self.deviations = torch.where(is_weight, deviation, 0).view_as(self.weights)
        # Running statistics change during the pass, and must not be put back.
        self.restored = is_weight if architecture.mask("buffer").any() else None

    def before_gradient_(self, batch: Batch) -> Batch:
        self.clean.copy_(self.weights)
        self.weights.addcmul_(self.draws(batch), self.deviations)
        return batch

    def after_gradient_(self) -> None:
        if self.restored is not None:
            torch.where(self.restored, self.clean, self.weights, out=self.clean)
        self.weights.copy_(self.clean)
