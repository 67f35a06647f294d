"""Activation functions and their derivatives, written into buffers that the caller owns."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

aten = torch.ops.aten
ONE, TWO = torch.tensor(1.0), torch.tensor(2.0)


@dataclass(frozen=True)
class Activation:
    """`apply_(z, h)` writes h = f(z); `chain_(d, z, h)` multiplies d by f′(z).

    Where f′ is a function of h, `in_place` is true, and z and h are one tensor.
    """

    module: type[nn.Module]
    in_place: bool
    apply_: Callable[[Tensor, Tensor], object]
    chain_: Callable[[Tensor, Tensor, Tensor], object]


def _tanh_(z: Tensor, h: Tensor) -> Tensor:
    # 2σ(2z) − 1 takes under half the time of torch's CPU tanh, but needs float32's digits.
    if z.is_cuda or z.dtype == torch.bfloat16:
        return z.tanh_()
    return z.mul_(TWO).sigmoid_().mul_(TWO).sub_(ONE)


ACTIVATIONS = {
    "relu": Activation(
        nn.ReLU,
        True,
        lambda z, h: z.relu_(),
        lambda d, z, h: aten.threshold_backward.grad_input(d, h, 0, grad_input=d),
    ),
    "tanh": Activation(
        nn.Tanh, True, _tanh_, lambda d, z, h: aten.tanh_backward.grad_input(d, h, grad_input=d)
    ),
    "sigmoid": Activation(
        nn.Sigmoid,
        True,
        lambda z, h: z.sigmoid_(),
        lambda d, z, h: aten.sigmoid_backward.grad_input(d, h, grad_input=d),
    ),
    "gelu": Activation(
        nn.GELU,
        False,
        lambda z, h: aten.gelu.out(z, out=h),
        lambda d, z, h: aten.gelu_backward.grad_input(d, z, grad_input=d),
    ),
    "silu": Activation(
        nn.SiLU,
        False,
        lambda z, h: aten.silu.out(z, out=h),
        lambda d, z, h: aten.silu_backward.grad_input(d, z, grad_input=d),
    ),
}
