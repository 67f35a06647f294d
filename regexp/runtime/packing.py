"""Dividing fits into stacks that fit the cache and keep every core busy."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any

from regexp.runtime.costs import Seconds, data_bytes, stack_seconds, step_bytes
from regexp.runtime.work import Machine, Stack, Tick, pack
from regexp.training.fit import Fit
from regexp.training.loop import compile_for, train
from regexp.training.strengths import ON_BATCH

# What a stack's step may touch, and what its copies of the data may take, in bytes.
WORKING_SET = {"cpu": 8 * 2**20, "cuda": 2**31}
DATA_BYTES = 2**28


def group_by[T](items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The items that share a key, in order of first appearance."""
    by_key = defaultdict(list)
    for item in items:
        by_key[key(item)].append(item)
    return list(by_key.values())


def cut[T](items: Sequence[T], n_parts: int) -> list[Sequence[T]]:
    """Consecutive parts whose lengths differ by one at most.

    >>> cut([1, 2, 3, 4, 5], 2)
    [[1, 2], [3, 4, 5]]
    """
    edges = [len(items) * part // n_parts for part in range(n_parts + 1)]
    return [items[edges[part] : edges[part + 1]] for part in range(n_parts)]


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


def _divide[T](
    groups: Sequence[Sequence[T]], fit: Fit, machine: Machine
) -> list[Sequence[Sequence[T]]]:
    """Cut a rectangle of fits like `fit` along both axes, the way that finishes soonest."""
    n_groups, n_members = len(groups), len(groups[0])
    # Members that share a large batch save more by reading it once than they lose in the cache.
    shared = min(4 * fit.width * fit.architecture.n_inputs, DATA_BYTES)
    budget = max(WORKING_SET[machine.device.partition(":")[0]], shared) * machine.memory
    fitting = max(1, int(budget // step_bytes(fit, machine.device)))
    most = fitting if fit.architecture.stackable else 1
    most_groups = max(1, int(DATA_BYTES * machine.memory // data_bytes(fit)))
    options = {
        (down, across)
        for down in {ceil(n_groups / tall) for tall in range(1, min(n_groups, most_groups) + 1)}
        for across in {ceil(n_members / wide) for wide in range(1, n_members + 1)}
        if ceil(n_groups / down) * ceil(n_members / across) <= most
    }

    def seconds(parts: tuple[int, int]) -> float:
        each = sum(stack_seconds(fit, ceil(n_groups / parts[0]), ceil(n_members / parts[1])))
        return ceil(parts[0] * parts[1] / machine.n_workers) * each

    down, across = min(sorted(options), key=seconds)
    return [
        rectangle
        for band in cut(groups, down)
        for rectangle in zip(*(cut(group, across) for group in band), strict=True)
    ]


def stacks[T](
    families: Iterable[list[list[T]]],
    fit_of: Callable[[T], Fit],
    run: Callable[[Sequence[Sequence[T]], str, Tick], Sequence[Any]],
    machine: Machine,
    prepare: Callable[[T], None],
    trains: bool = False,
) -> list[Stack]:
    """A family may share a stack, and is a list of groups, whose members share their batches.

    Costs are those of training. If `run` does something else, its share of Python is unknown.
    """

    def seconds(groups: Sequence[Sequence[T]]) -> Seconds:
        return stack_seconds(fit_of(groups[0][0]), len(groups), len(groups[0]))

    rectangles = [rectangle for groups in families for rectangle in group_by(groups, len)]
    total, found = sum(sum(seconds(groups)) for groups in rectangles), []
    n_workers = machine.n_workers if machine.device == "cpu" else 1
    for groups in rectangles:
        share = replace(machine, n_workers=max(1, round(n_workers * sum(seconds(groups)) / total)))
        shared = partial(prepare, groups[0][0])
        for part in _divide(groups, fit_of(groups[0][0]), share):
            members, taken = [member for group in part for member in group], seconds(part)
            cost, compiled = sum(taken), taken.compiled / sum(taken) if trains else 0
            found.append(
                Stack(members, cost, partial(run, part), shared, compiled, uses_device=True)
            )
    return found


@pack.register
def _(first: Fit, fits: Sequence[Fit], machine: Machine) -> list[Stack]:
    families = (group_by(alike, _group_key) for alike in group_by(fits, stack_key))
    return stacks(families, lambda fit: fit, train, machine, compile_for, trains=True)
