"""Batched matrix products, by the faster of the two libraries that torch holds.

torch gives float32 products to MKL, which uses AVX-512 on Intel's processors only. oneDNN uses it
on any, at twice the rate on AMD's, but a call costs 10 µs more. torch reaches oneDNN only when
allowed to round to bfloat16. oneDNN takes up that offer only on a processor with matrix tiles, so
a probe checks that no digit is lost here.
"""

from collections.abc import Callable
from functools import cache, partial
from math import prod
from typing import Any, NamedTuple

import torch
from torch import Tensor

# The multiplications, and the shortest side, from which oneDNN is the faster.
LARGE, NARROW = 1_200_000, 8


class Products(NamedTuple):
    bmm: Callable[..., Tensor]
    baddbmm: Callable[..., Tensor]


def _by_onednn(product: Callable[..., Tensor], *factors: Tensor, **keys: Any) -> Tensor:
    torch._C._set_fp32_precision_setter("mkldnn", "matmul", "bf16")
    try:
        return product(*factors, **keys)
    finally:
        torch._C._set_fp32_precision_setter("mkldnn", "matmul", "none")


PLAIN = Products(torch.bmm, torch.baddbmm)
ONEDNN = Products(*(partial(_by_onednn, product) for product in PLAIN))


@cache
def _onednn_helps() -> bool:
    if torch.backends.cpu.get_cpu_capability() != "AVX512":
        return False
    probe = torch.full((1, 256, 256), 1 + 2**-20)
    return ONEDNN.bmm(probe, torch.eye(256)[None]).equal(probe)


def fastest(n_products: int, sides: tuple[int, ...], like: Tensor) -> Products:
    """For a batch of products whose matrices have these three sides, in any order."""
    large = n_products * prod(sides) >= LARGE and min(sides) >= NARROW
    suits = large and like.is_cpu and like.dtype == torch.float32
    return ONEDNN if suits and _onednn_helps() else PLAIN
