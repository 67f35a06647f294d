"""Dividing fits into stacks that fit the cache and keep every core busy."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any, TypeVar

from regexp.runtime.work import Machine, Stack, Tick, pack
from regexp.training.fit import Fit
from regexp.training.lbfgs import MEMORY
from regexp.training.loop import train
from regexp.training.noise import ON_INPUTS

T = TypeVar("T")
# What a stack's step may touch, and what its copies of the data may take, in bytes.
WORKING_SET = {"cpu": 8 * 2**20, "cuda": 2**31}
DATA_BYTES = 2**28
# Seconds that a step costs whatever its size, and for each group's batch.
STEP_COST, GROUP_COST = 60e-6, 3e-6


def group_by(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The items that share a key, in order of first appearance."""
    by_key = defaultdict(list)
    for item in items:
        by_key[key(item)].append(item)
    return list(by_key.values())


def cut(items: Sequence[T], n_parts: int) -> list[Sequence[T]]:
    """Consecutive parts whose lengths differ by one at most.

    >>> cut([1, 2, 3, 4, 5], 2)
    [[1, 2], [3, 4, 5]]
    """
    edges = [len(items) * part // n_parts for part in range(n_parts + 1)]
    return [items[edges[part] : edges[part + 1]] for part in range(n_parts)]


def step_seconds(fit: Fit) -> float:
    """A rough cost of one step of one network, on one core."""
    shape = fit.architecture
    per_weight = 2e-8 if fit.recipe.optimizer.name == "lbfgs" else 1e-9
    products = fit.width * (8e-11 * shape.n_products + 1e-9 * shape.n_units)
    return products + per_weight * shape.n_parameters


def step_bytes(fit: Fit) -> int:
    """What one network's step touches."""
    copies = 2 * MEMORY + 10 if fit.recipe.optimizer.name == "lbfgs" else 5
    cells = 2 * fit.width * fit.architecture.n_units + copies * fit.architecture.n_parameters
    return cells * fit.recipe.weight_dtype.itemsize


def data_bytes(fit: Fit) -> int:
    return len(fit.train) * (fit.architecture.n_inputs + 3) * fit.recipe.weight_dtype.itemsize


def stack_key(fit: Fit) -> Hashable:
    # A stack pays for every kind of noise that any member has.
    noises = tuple(bool(value) for value in vars(fit.strengths).values())[1:]
    return (
        fit.recipe,
        fit.architecture,
        fit.train.data.task,
        fit.width,
        fit.full_batch,
        fit.keep,
        noises,
    )


def _group_key(fit: Fit) -> Hashable:
    on_inputs = (getattr(fit.strengths, name) for name in ON_INPUTS)
    return fit.train, fit.stop, fit.predict, fit.seed, *on_inputs


def _cost(fit: Fit, n_groups: int, n_members: int) -> float:
    slow = fit.recipe.optimizer.name == "lbfgs" or fit.recipe.model.target
    fixed = STEP_COST * (10 if slow else 1)
    return fit.recipe.steps * (fixed + n_groups * (GROUP_COST + n_members * step_seconds(fit)))


def _divide(
    groups: Sequence[Sequence[T]], fit: Fit, machine: Machine
) -> list[Sequence[Sequence[T]]]:
    """Cut a rectangle of fits like `fit` along both axes, the way that finishes soonest."""
    n_groups, n_members = len(groups), len(groups[0])
    # Members that share a large batch save more by reading it once than they lose in the cache.
    shared = min(4 * fit.width * fit.architecture.n_inputs, DATA_BYTES)
    budget = max(WORKING_SET[machine.device.partition(":")[0]], shared) * machine.memory
    most = max(1, int(budget // step_bytes(fit))) if fit.architecture.stackable else 1
    most_groups = max(1, int(DATA_BYTES * machine.memory // data_bytes(fit)))
    options = {
        (ceil(n_groups / tall), ceil(n_members / wide))
        for tall in range(1, min(n_groups, most, most_groups) + 1)
        for wide in range(1, min(n_members, most // tall) + 1)
    }

    def seconds(parts: tuple[int, int]) -> float:
        each = _cost(fit, ceil(n_groups / parts[0]), ceil(n_members / parts[1]))
        return ceil(parts[0] * parts[1] / machine.n_workers) * each

    down, across = min(sorted(options), key=seconds)
    return [
        rectangle
        for band in cut(groups, down)
        for rectangle in zip(*(cut(group, across) for group in band), strict=True)
    ]


def stacks(
    families: Iterable[list[list[T]]],
    fit_of: Callable[[T], Fit],
    run: Callable[[Sequence[Sequence[T]], str, Tick], Sequence[Any]],
    machine: Machine,
) -> list[Stack]:
    """A family may share a stack, and is a list of groups, whose members share their batches."""

    def cost(groups: Sequence[Sequence[T]]) -> float:
        return _cost(fit_of(groups[0][0]), len(groups), len(groups[0]))

    rectangles = [rectangle for groups in families for rectangle in group_by(groups, len)]
    total, found = sum(map(cost, rectangles)), []
    for groups in rectangles:
        share = replace(machine, n_workers=max(1, round(machine.n_workers * cost(groups) / total)))
        for part in _divide(groups, fit_of(groups[0][0]), share):
            found.append(
                Stack([m for group in part for m in group], cost(part), partial(run, part))
            )
    return found


@pack.register
def _(first: Fit, fits: Sequence[Fit], machine: Machine) -> list[Stack]:
    families = (group_by(alike, _group_key) for alike in group_by(fits, stack_key))
    return stacks(families, lambda fit: fit, train, machine)
