"""What passes between studies and the runner."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any, Protocol

import numpy as np

Arrays = Mapping[str, np.ndarray]
Tick = Callable[[float], None]
# Yields a round of members, such as fits, and receives their results in the same order.
type Study[T] = Generator[Sequence[Any], Sequence[Any], T]


@dataclass(frozen=True)
class Failure:
    """Takes the place of a result whose stack raised an error, or whose worker died."""

    reason: str


@dataclass(frozen=True)
class Stack:
    """Members computed together: `run(device, tick)` returns one dict of arrays for each.

    Members are hashable, and their `repr` names all that their results depend on. `cost` is an
    estimate in seconds of one core, and `compiled_share` is the part of it in which other threads
    can run. `prepare` compiles what each worker would otherwise compile again.
    """

    members: Sequence[Any]
    cost: float
    run: Callable[[str, Tick], Sequence[Any]]
    prepare: Callable[[], None] = lambda: None
    compiled_share: float = 0
    uses_device: bool = False


@dataclass(frozen=True)
class Machine:
    """Workers use the CPU. `memory` is the share of the usual budget that a stack may take."""

    n_workers: int = 1
    device: str = "cpu"
    memory: float = 1


class Store(Protocol):
    """Keeps finished stacks, so that a stopped run can resume."""

    def load(self, key: str) -> Sequence[Arrays] | None: ...

    def save(self, key: str, results: Sequence[Arrays]) -> None: ...


@singledispatch
def pack(first: Any, members: Sequence[Any], machine: Machine) -> list[Stack]:
    """Divide members of the type of `first` into stacks. Each type registers its own way."""
    raise TypeError(f"no way to stack a {type(first).__name__}")


def together[T](studies: Sequence[Study[T]]) -> Study[list[T]]:
    """Run studies side by side, each round of theirs fused into one."""
    values: dict[int, T] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(studies)))
    while True:
        rounds = {}
        for at, answer in answers.items():
            try:
                rounds[at] = studies[at].send(answer)
            except StopIteration as end:
                values[at] = end.value
        if not rounds:
            return [values[at] for at in range(len(studies))]
        results = iter((yield [member for members in rounds.values() for member in members]))
        answers = {at: [next(results) for _ in members] for at, members in rounds.items()}


def alongside[T, U](first: Study[T], second: Study[U]) -> Study[tuple[T, U]]:
    """`together`, for two studies of different kinds."""
    studies: list[Study[Any]] = [first, second]
    one, other = yield from together(studies)
    return one, other
