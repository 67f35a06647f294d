"""Repeating a step that is nothing but kernels, with no return to Python between them."""

import math
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

from regexp.networks.kernels.code import Code
from regexp.networks.kernels.compiler import Call, Kernel, recorded

# Python hears Ctrl-C only between calls.
UNINTERRUPTED_SECONDS = 0.3
# Pairs of tensors. Before each step, the first gets the next row of the second.
Feeds = Sequence[tuple[Tensor, Tensor]]
# Takes a step so many times.
Repeat = Callable[[Callable[[], object], int, Feeds], None]


def repeat_eagerly(step: Callable[[], object], n_steps: int, feeds: Feeds) -> None:
    for at in range(n_steps):
        for target, source in feeds:
            target.copy_(source[at])
        step()


class Replay:
    """Takes a step once, and from then on makes the same calls from compiled code.

    The step must do nothing but call kernels, each once, and their arguments must not change.
    """

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.most_steps = 1

    def run(self, step: Callable[[], object], n_steps: int, feeds: Feeds) -> None:
        done = 0
        if not self.calls:
            started, done = time.perf_counter(), 1
            with recorded(self.calls):
                repeat_eagerly(step, 1, feeds)
            self.most_steps = math.ceil(UNINTERRUPTED_SECONDS / (time.perf_counter() - started))
        for start in range(done, n_steps, self.most_steps):
            end = min(n_steps, start + self.most_steps)
            self._replay(end - start, [(target, source[start:end]) for target, source in feeds])

    def _replay(self, n_steps: int, feeds: Feeds) -> None:
        arguments: dict[str, Any] = {"n_steps": n_steps}
        for at, (target, source) in enumerate(feeds):
            if source.shape != (n_steps, *target.shape) or source.dtype != target.dtype:
                raise ValueError(f"{source.shape} is not one {target.shape} for each step")
            arguments[f"target{at}"], arguments[f"source{at}"] = _bytes(target), _bytes(source)
            arguments[f"size{at}"] = target.nbytes
        for at, call in enumerate(self.calls):
            arguments[f"function{at}"], arguments[f"words{at}"] = call.addresses()
        Call(_repeating(len(feeds), len(self.calls)), **arguments)()


def _bytes(tensor: Tensor) -> Tensor:
    return tensor.view(-1).view(torch.uint8)


@cache
def _repeating(n_feeds: int, n_calls: int) -> Kernel:
    code = Code(torch.float32)
    for step in code.loop(code.whole("n_steps")):
        for at in range(n_feeds):
            target, source = (
                code.argument(f"{end}{at}", torch.uint8) for end in ("target", "source")
            )
            size = code.whole(f"size{at}")
            row = code.pure(f"getelementptr i8, ptr {source}, i64 {step * size}")
            copy = f"@llvm.memcpy.p0.p0.i64(ptr {target}, ptr {row}, i64 {size}, i1 false)"
            code.lines.append(f"call void {copy}")
        for at in range(n_calls):
            function = code.pure(f"inttoptr i64 {code.whole(f'function{at}')} to ptr")
            words = code.pure(f"inttoptr i64 {code.whole(f'words{at}')} to ptr")
            code.lines.append(f"call void {function}(ptr {words})")
    return code.compile()
