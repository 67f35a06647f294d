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
from regexp.training.loop import compile_for, train
from regexp.training.strengths import ON_BATCH

T = TypeVar("T")
# What a stack's step may touch, and what its copies of the data may take, in bytes.
WORKING_SET = {"cpu": 8 * 2**20, "cuda": 2**31}
DATA_BYTES = 2**28
# Seconds that a step costs whatever its size: compiled, through autograd, and for a line search.
COMPILED_STEP, AUTOGRAD_STEP, SEARCH_STEP = 10e-6, 500e-6, 400e-6
# Seconds for each row of a group's batch, and to start and score a stack and each fit of it.
ROW_COST, STACK_COST, FIT_COST = 15e-9, 3e-3, 1e-4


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


def _compiled(fit: Fit) -> bool:
    return fit.architecture.compiles("cpu", fit.recipe.product_dtype)


def step_seconds(fit: Fit) -> float:
    """A rough cost of one step of one network, on one core."""
    shape = fit.architecture
    per_weight = 2e-8 if fit.recipe.optimizer.name == "lbfgs" else 4e-10
    per_product, per_unit = (5e-11, 3e-10) if _compiled(fit) else (1e-10, 3e-9)
    per_row = per_product * shape.n_products + per_unit * shape.n_units
    return (
        (fit.width * per_row + per_weight * shape.n_parameters)
        * fit.recipe.weight_dtype.itemsize
        / 4
    )


def step_bytes(fit: Fit, device: str) -> int:
    """What one network's step touches. Compiled networks take turns with one set of activations."""
    copies = 2 * MEMORY + 10 if fit.recipe.optimizer.name == "lbfgs" else 4
    cells = copies * fit.architecture.n_parameters
    if not (_compiled(fit) and device == "cpu"):
        cells += 4 * fit.width * fit.architecture.n_units
    return cells * fit.recipe.weight_dtype.itemsize


def data_bytes(fit: Fit) -> int:
    return len(fit.train) * (fit.architecture.n_inputs + 3) * fit.recipe.weight_dtype.itemsize


def stack_key(fit: Fit) -> Hashable:
    return (
        fit.recipe,
        fit.architecture,
        fit.train.data.task,
        fit.width,
        fit.full_batch,
        fit.keep,
        fit.strengths.besides_alpha(),  # A stack pays for every kind that any member has.
    )


def _group_key(fit: Fit) -> Hashable:
    on_batch = (getattr(fit.strengths, name) for name in ON_BATCH)
    return fit.train, fit.stop, fit.predict, fit.seed, *on_batch


def _cost(fit: Fit, n_groups: int, n_members: int) -> float:
    fixed = COMPILED_STEP if _compiled(fit) else AUTOGRAD_STEP
    if fit.recipe.optimizer.name == "lbfgs":
        fixed += SEARCH_STEP
    step = fixed + n_groups * (ROW_COST * fit.width + n_members * step_seconds(fit))
    return STACK_COST + n_groups * n_members * FIT_COST + fit.recipe.steps * step


def _divide(
    groups: Sequence[Sequence[T]], fit: Fit, machine: Machine
) -> list[Sequence[Sequence[T]]]:
    """Cut a rectangle of fits like `fit` along both axes, the way that finishes soonest."""
    n_groups, n_members = len(groups), len(groups[0])
    # Members that share a large batch save more by reading it once than they lose in the cache.
    shared = min(4 * fit.width * fit.architecture.n_inputs, DATA_BYTES)
    budget = max(WORKING_SET[machine.device.partition(":")[0]], shared) * machine.memory
    most = (
        max(1, int(budget // step_bytes(fit, machine.device))) if fit.architecture.stackable else 1
    )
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
    prepare: Callable[[T], None] = lambda member: None,
) -> list[Stack]:
    """A family may share a stack, and is a list of groups, whose members share their batches."""

    def cost(groups: Sequence[Sequence[T]]) -> float:
        return _cost(fit_of(groups[0][0]), len(groups), len(groups[0]))

    rectangles = [rectangle for groups in families for rectangle in group_by(groups, len)]
    total, found = sum(map(cost, rectangles)), []
    for groups in rectangles:
        share = replace(machine, n_workers=max(1, round(machine.n_workers * cost(groups) / total)))
        shared = partial(prepare, groups[0][0])
        for part in _divide(groups, fit_of(groups[0][0]), share):
            members = [member for group in part for member in group]
            found.append(Stack(members, cost(part), partial(run, part), shared))
    return found


@pack.register
def _(first: Fit, fits: Sequence[Fit], machine: Machine) -> list[Stack]:
    families = (group_by(alike, _group_key) for alike in group_by(fits, stack_key))
    return stacks(families, lambda fit: fit, train, machine, compile_for)
