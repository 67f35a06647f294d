"""Regularizers that perturb a step: dropout, noise and label smoothing.

Drawing random numbers would cost more than the step itself. So a step's noise is a window, at a
random offset, into a long fixed table of independent draws. The offset depends on the fit's seed
alone, so networks that differ only in strength get the same draws, on any device.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import torch
from torch import Tensor

from regexp.data.randomness import stream
from regexp.training.batches import N_DICE, Batch
from regexp.training.regularizer import Context, Regularizer


@lru_cache(maxsize=8)
def _table(purpose: str, size: int, normal: bool) -> Tensor:
    rng = stream((), purpose)
    draw = rng.standard_normal if normal else rng.random
    return torch.from_numpy(draw(N_DICE + size, dtype="float32"))


class Draws:
    """Uniform or normal numbers: calling it with a step's dice refills `values`."""

    def __init__(
        self, context: Context, purpose: str, shape: tuple[int, ...], normal: bool
    ) -> None:
        size, like = math.prod(shape), context.networks.weights
        self.windows = _table(purpose, size, normal).to(like).unfold(0, size, 1)
        self.flat = like.new_empty(context.networks.shape[0], size)
        self.values = self.flat.view(-1, *shape)

    def __call__(self, dice: Tensor) -> Tensor:
        # index_select would first copy the overlapping windows, all of them.
        torch.ops.aten.index.Tensor_out(self.windows, [dice], out=self.flat)
        return self.values


class Mask:
    """Inverted dropout's multiplier: 0 with probability p, else 1/(1 − p)."""

    def __init__(self, draws: Draws, p: Tensor, dtype: torch.dtype) -> None:
        self.draws, self.p, self.gain = draws, p, 1 / (1 - p)
        self.values = torch.empty_like(draws.values + p, dtype=dtype)

    def __call__(self, dice: Tensor) -> Tensor:
        return torch.ge(self.draws(dice), self.p, out=self.values).mul_(self.gain)


class Dropout(Regularizer):
    def __init__(self, context: Context, p: Tensor) -> None:
        if (p == p[:, :1]).all():
            p = p[:, :1]
        self.masks = [
            Mask(
                Draws(context, f"dropout {layer}", (1, n_units, context.fits[0].width), False),
                p[..., None, None],
                context.recipe.product_dtype,
            )
            for layer, n_units in enumerate(context.networks.architecture.hidden)
        ]
        context.networks.masks = [mask.values for mask in self.masks]

    def before_gradient_(self, batch: Batch) -> Batch:
        for mask in self.masks:
            mask(batch.dice)
        return batch


def _on_inputs(context: Context, strength: Tensor) -> tuple[Tensor, tuple[int, int]]:
    """A group's strength for each column of x, but 0 for the ones; and the shape of its x."""
    n_columns = context.networks.architecture.n_inputs + 1
    by_column = strength[:, :1, None].repeat(1, 1, n_columns)
    by_column[..., -1] = 0
    return by_column, (context.fits[0].width, n_columns)


class InputDropout(Regularizer):
    def __init__(self, context: Context, p: Tensor) -> None:
        p, shape = _on_inputs(context, p)
        self.mask = Mask(Draws(context, "input dropout", shape, False), p, p.dtype)

    def before_gradient_(self, batch: Batch) -> Batch:
        return batch._replace(x=self.mask(batch.dice).mul_(batch.x))


class InputNoise(Regularizer):
    def __init__(self, context: Context, deviation: Tensor) -> None:
        self.deviation, shape = _on_inputs(context, deviation)
        self.deviation = self.deviation.expand(-1, *shape).contiguous()
        self.draws = Draws(context, "input noise", shape, True)

    def before_gradient_(self, batch: Batch) -> Batch:
        noise = self.draws(batch.dice)
        return batch._replace(x=torch.addcmul(batch.x, noise, self.deviation, out=noise))


class WeightNoise(Regularizer):
    """The gradient is taken at w + N(0, s²), and the step from w. Biases get no noise."""

    def __init__(self, context: Context, deviation: Tensor) -> None:
        networks, architecture = context.networks, context.networks.architecture
        self.draws = Draws(context, "weight noise", (1, architecture.n_parameters), True)
        parts = architecture.split(self.draws.values)
        self.noisy = [
            (view, torch.empty_like(view), part, deviation.view(*networks.shape, *[1] * rank))
            for block, view, part in zip(
                architecture.blocks, networks.views(networks.weights), parts, strict=True
            )
            if block.kind == "weight" and (rank := len(block.shape))
        ]

    def before_gradient_(self, batch: Batch) -> Batch:
        self.draws(batch.dice)
        for weight, clean, noise, deviation in self.noisy:
            clean.copy_(weight)
            weight.addcmul_(noise, deviation)
        return batch

    def after_gradient_(self) -> None:
        for weight, clean, _, _ in self.noisy:
            weight.copy_(clean)


class LabelSmoothing(Regularizer):
    """Trains on (1 − ε)·y + ε/K."""

    def __init__(self, context: Context, share: Tensor) -> None:
        self.kept = 1 - share[..., None, None]
        self.spread = share[..., None, None] / context.fits[0].train.data.n_classes

    def before_gradient_(self, batch: Batch) -> Batch:
        return batch._replace(y=torch.addcmul(self.spread, batch.y, self.kept))


# By the name of its strength; each is given that strength as (groups, members).
NOISES: dict[str, Callable[[Context, Tensor], Regularizer]] = {
    "dropout": Dropout,
    "input_dropout": InputDropout,
    "weight_noise": WeightNoise,
    "input_noise": InputNoise,
    "label_smoothing": LabelSmoothing,
}
# These change the batch, so the members of a group must agree on them.
ON_INPUTS = ("input_dropout", "input_noise")
