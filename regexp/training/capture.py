"""Replaying a step as a CUDA graph, since a small stack is bound by kernel launches."""

from collections.abc import Callable

import torch
from torch import Tensor

WARM_UP_CALLS = 3


class Captured:
    """Calls `step` on copies of its arguments that stay in place: eagerly at first, then replayed.

    `step` must keep its state in tensors that it changes in place, and never synchronize.
    """

    def __init__(self, step: Callable[..., None]) -> None:
        self.step, self.n_calls = step, 0
        self.arguments: list[Tensor] = []
        self.graph = torch.cuda.CUDAGraph()

    def __call__(self, *arguments: Tensor) -> None:
        self.arguments = self.arguments or [torch.empty_like(tensor) for tensor in arguments]
        for fixed, tensor in zip(self.arguments, arguments, strict=True):
            fixed.copy_(tensor)
        self.n_calls += 1
        if self.n_calls <= WARM_UP_CALLS:
            self._warm_up()
            return
        if self.n_calls == WARM_UP_CALLS + 1:
            with torch.cuda.graph(self.graph):  # Records the step without taking it.
                self.step(*self.arguments)
        self.graph.replay()

    def _warm_up(self) -> None:
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            self.step(*self.arguments)
        torch.cuda.current_stream().wait_stream(side)
