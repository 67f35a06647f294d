"""A formula over every weight of a stack, as one compiled pass or as torch's operations."""

from collections.abc import Callable
from functools import partial

from torch import Tensor

from regexp.networks.kernels.code import Code, Whole
from regexp.networks.kernels.compiler import Call
from regexp.networks.kernels.vectors import Pointer, Values, tensor


class Memory:
    """How a formula reaches its tensors. They must stay in place, and may change between passes.

    It reads (nets, parameters), (nets, 1), (parameters,) or (), and writes (nets, parameters).
    """

    def read(self, source: Tensor) -> Values:
        return source

    def write_(self, target: Tensor, values: Values) -> None:
        target.copy_(values)


class _Lanes(Memory):
    """`count` weights of one network, in a kernel. `tensors` collects the kernel's arguments."""

    def __init__(
        self, code: Code, tensors: dict[str, Tensor], net: Whole, first: Whole, count: int
    ) -> None:
        self.code, self.tensors = code, tensors
        self.net, self.first, self.count = net, first, count

    def _address(self, source: Tensor) -> Pointer:
        known = (name for name, given in self.tensors.items() if given is source)
        name = next(known, f"tensor{len(self.tensors)}")
        self.tensors[name] = source
        start = tensor(self.code, name)
        if source.ndim == 0:
            return start
        if source.shape[-1] == 1:
            return start + self.net
        if source.ndim == 1:
            return start + self.first
        return start + (self.net * self.code.whole("n_parameters") + self.first)

    def read(self, source: Tensor) -> Values:
        if source.ndim == 0 or source.shape[-1] == 1:
            return self._address(source).spread(fixed=True)
        return self._address(source).load(self.count)

    def write_(self, target: Tensor, values: Values) -> None:
        self._address(target).store_(values, self.count)


def fused(formula: Callable[[Memory], None], like: Tensor) -> Callable[[], None]:
    """A function that applies `formula` to tensors like this one, (nets, parameters)."""
    n_nets, n_parameters = like.shape
    if not like.is_cpu:
        return partial(formula, Memory())
    code = Code(like.dtype)
    tensors: dict[str, Tensor] = {}
    rest, size = n_parameters % code.lanes, code.whole("n_parameters")
    for net in code.loop(code.whole("n_nets")):
        for first in code.loop(size - rest, code.lanes):
            formula(_Lanes(code, tensors, net, first, code.lanes))
        if rest:
            formula(_Lanes(code, tensors, net, size - rest, rest))
    return Call(code.compile(), n_nets=n_nets, n_parameters=n_parameters, **tensors)
