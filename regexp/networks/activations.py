"""Activation functions: torch's own, and the formulas that the compiled passes use."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from torch import nn

from regexp.networks.kernels.vectors import Values


@dataclass(frozen=True)
class Activation:
    """h = value(z), and chain(d, z, h) = d·f′(z). Unless it `needs_z`, `chain` looks only at h."""

    module: type[nn.Module]
    value: Callable[[Values], Values]
    chain: Callable[[Values, Values, Values], Values]
    needs_z: bool = False


def _normal_cdf(z: Values) -> Values:
    return (z * math.sqrt(0.5)).erf() * 0.5 + 0.5


def _normal_density(z: Values) -> Values:
    return (z * z * -0.5).exp() * (2 * math.pi) ** -0.5


ACTIVATIONS = {
    "relu": Activation(nn.ReLU, lambda z: z.clamp(min=0), lambda d, z, h: d.where(h > 0, 0)),
    "tanh": Activation(nn.Tanh, lambda z: z.tanh(), lambda d, z, h: d * (1 - h * h)),
    "sigmoid": Activation(nn.Sigmoid, lambda z: z.sigmoid(), lambda d, z, h: d * (h - h * h)),
    "gelu": Activation(
        nn.GELU,
        lambda z: z * _normal_cdf(z),
        lambda d, z, h: d * (_normal_cdf(z) + z * _normal_density(z)),
        needs_z=True,
    ),
    "silu": Activation(
        nn.SiLU,
        lambda z: z * z.sigmoid(),
        lambda d, z, h: d * (h + z.sigmoid() * (1 - h)),
        needs_z=True,
    ),
}
