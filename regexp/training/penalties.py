"""Penalties α·Ω(w). To add one: a `Term`, an entry in PENALTIES, and a file in configs/penalty/."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from regexp.networks.architecture import Architecture
from regexp.networks.kernels.vectors import Values
from regexp.networks.user_code import blamed, locate
from regexp.settings import Penalty
from regexp.training.optimizers import Update
from regexp.training.regularizer import Context, Regularizer


def soft_threshold(weight: Values, cut: Values) -> Values:
    """Move each weight toward zero by `cut`, and stop there: the proximal map of cut·‖w‖₁.

    >>> soft_threshold(torch.tensor([-3.0, 0.5]), torch.tensor([1.0, 1.0])).tolist()
    [-2.0, 0.0]
    """
    return weight - weight.clamp(-cut, cut)


def block_factors(penalty: Penalty, architecture: Architecture) -> list[float]:
    """The factor on α for each block: its layer's scale, or 0 where the penalty does not reach."""
    scales = penalty.layer_scale or (1.0,) * architecture.n_layers
    kinds = ("weight", "bias") if penalty.bias else ("weight",)
    return [scales[b.layer] if b.kind in kinds else 0.0 for b in architecture.blocks]


class Term(Regularizer):
    """A penalty with one coefficient for each weight: `share` of α."""

    def __init__(self, context: Context, share: float = 1, first_block: bool = True) -> None:
        self.weights, self.clock = context.networks.weights, context.clock
        self.settings, architecture = context.recipe.penalty, context.networks.architecture
        factors = block_factors(self.settings, architecture)
        if not first_block:
            factors[0] = 0
        self.factors = architecture.per_parameter(factors).to(self.weights)
        self.alphas = share * context.strength("alpha")

    def alpha(self, update: Update) -> Values:
        """The coefficients in force at this step."""
        read = update.memory.read
        return read(self.alphas) * read(self.clock.factor) * read(self.factors)

    def total(self, terms: Tensor) -> Tensor:
        return self.alphas[:, 0] * (self.factors * terms).sum(1)


class Ridge(Term):
    """½‖w‖²"""

    compiled = True

    def before_update_(self, update: Update) -> None:
        update.grad = update.grad + self.alpha(update) * update.weight

    def value(self) -> Tensor:
        return self.total(self.weights.square()) / 2


class Lasso(Term):
    """‖w‖₁, by a proximal step that gives exact zeros, or by its subgradient."""

    compiled = True

    def before_update_(self, update: Update) -> None:
        if self.settings.update == "subgradient":
            update.grad = update.grad + self.alpha(update) * update.weight.sign()

    def after_update_(self, update: Update) -> None:
        if self.settings.update == "proximal":
            update.weight = soft_threshold(update.weight, self.alpha(update) * update.reach)

    def value(self) -> Tensor:
        return self.total(self.weights.abs())


class Decay(Term):
    """w ← (1 − εα)w beside the optimizer's step, and never past zero."""

    compiled = True

    def before_update_(self, update: Update) -> None:
        lost = (self.alpha(update) * update.memory.read(self.clock.rate)).clamp(max=1)
        update.weight = update.weight - lost * update.weight


class GroupLasso(Term):
    """Σ over inputs of ‖their first-layer weights‖₂.

    Under Adam each weight has its own threshold cᵢ, and the proximal map is wᵢ·r/(r + cᵢ), where
    the group's new norm r solves ‖w/(r + c)‖ = 1, or is 0. One Newton step from the old norm is
    exact when the thresholds are equal, and at the fixed point.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.cuts, split = torch.empty_like(self.weights), context.networks.architecture.split
        self.columns, self.cut = (split(tensor)[0] for tensor in (self.weights, self.cuts))
        self.floor = torch.finfo(self.weights.dtype).tiny ** 0.25

    def after_gradient_(self) -> None:
        self.norm = self.columns.square().sum(1, keepdim=True).sqrt_().add_(self.floor)

    def after_update_(self, update: Update) -> None:
        update.memory.write_(self.cuts, self.alpha(update) * update.reach)

    def after_step_(self) -> None:
        span = self.cut + self.norm
        ratios = (self.columns / span).square_()
        size = ratios.sum(1, keepdim=True)
        slope = ratios.div_(span).sum(1, keepdim=True)
        norm = (self.norm + (size.sqrt() - 1) * size / slope).clamp_(min=0).nan_to_num_(0)
        self.columns.mul_((norm / (self.cut + norm)).nan_to_num_(1))

    def value(self) -> Tensor:
        return self.alphas[:, 0] * self.factors[0] * self.columns.norm(dim=1).sum(1)


def user_penalty(penalty: Penalty, architecture: Architecture) -> Callable[[list[Tensor]], Tensor]:
    """The user's function of one network's weights, mapped over a stack: (nets,)."""
    reached = zip(architecture.blocks, block_factors(penalty, architecture), strict=True)
    probe = [torch.ones(2, *block.shape) for block, factor in reached if factor]
    with blamed("penalty._target_", penalty.target):
        function = partial(locate(str(penalty.target)), **penalty.args)
        with torch.enable_grad():
            value = function([weight[0].requires_grad_() for weight in probe])
        if not (isinstance(value, Tensor) and value.ndim == 0 and value.requires_grad):
            raise TypeError("it must return one differentiable scalar tensor")
    try:
        torch.vmap(function)(probe)
    except RuntimeError:  # It branches on its values.
        return lambda stack: torch.stack([function(list(w)) for w in zip(*stack, strict=True)])
    return torch.vmap(function)


class Custom(Regularizer):
    """The user's own Ω, differentiated by autograd."""

    def __init__(self, context: Context) -> None:
        networks, penalty = context.networks, context.recipe.penalty
        self.function = user_penalty(penalty, networks.architecture)
        self.alpha, self.factor = context.strength("alpha").flatten(), context.clock.factor
        reached = [at for at, f in enumerate(block_factors(penalty, networks.architecture)) if f]
        self.weights = [networks.architecture.split(networks.weights)[at] for at in reached]
        self.slopes = [networks.architecture.split(networks.grad)[at] for at in reached]

    def after_gradient_(self) -> None:
        leaves = [weight.detach().requires_grad_() for weight in self.weights]
        with torch.enable_grad():
            values = self.function(leaves)
        found = torch.autograd.grad(
            values, leaves, self.alpha * self.factor, materialize_grads=True
        )
        for slope, value in zip(self.slopes, found, strict=True):
            slope.add_(value)

    def value(self) -> Tensor:
        return self.alpha * self.function(self.weights)


def _elastic_net(context: Context) -> list[Regularizer]:
    ratio = context.recipe.penalty.l1_ratio
    return [Lasso(context, ratio), Ridge(context, 1 - ratio)]


PENALTIES: dict[str, Callable[[Context], list[Regularizer]]] = {
    "none": lambda context: [],
    "l2": lambda context: [Ridge(context)],
    "l1": lambda context: [Lasso(context)],
    "elastic_net": _elastic_net,
    "decay": lambda context: [Decay(context)],
    # Without a ridge on the later layers, scale would escape there.
    "group_lasso": lambda context: [GroupLasso(context), Ridge(context, first_block=False)],
    "custom": lambda context: [Custom(context)],
}
