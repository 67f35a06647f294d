"""Rough costs of training, by which stacks are cut and workers are chosen."""

from typing import NamedTuple

from regexp.training.fit import Fit
from regexp.training.lbfgs import MEMORY
from regexp.training.strengths import ON_BATCH

# Seconds of Python in a step: through autograd, for a line search, and for a hook that uses torch.
AUTOGRAD_STEP, SEARCH_STEP, HOOK_STEP = 600e-6, 50e-6, 30e-6
# Seconds to start and score a stack, each fit of it, and each cell of a group's rows.
STACK_COST, FIT_COST, CELL_COST = 3e-3, 1e-4, 1e-8
# Seconds to draw and to gather each row of a group's batch.
ROW_COST = 15e-9
WITHOUT_HOOKS = {"dropout", "weight_average", "none", "l1", "l2", "elastic_net", "decay"}


class Seconds(NamedTuple):
    """On one core: the time in which the interpreter is held, and that in kernels."""

    interpreted: float
    compiled: float


def _compiles(fit: Fit, device: str = "cpu") -> bool:
    return fit.architecture.compiles(device, fit.recipe.product_dtype)


def step_seconds(fit: Fit) -> float:
    """One step of one network."""
    shape, word = fit.architecture, fit.recipe.weight_dtype.itemsize / 4
    per_weight = 8e-9 if fit.recipe.optimizer.name == "lbfgs" else 4e-10
    if fit.recipe.penalty.name == "group_lasso":
        per_weight += 4e-9
    per_product, per_unit = (5e-11, 2e-10) if _compiles(fit) else (1e-10, 3e-9)
    per_row = per_product * shape.n_products + per_unit * shape.n_units
    if any(getattr(fit.strengths, name) for name in ON_BATCH):
        per_row += 3e-9 * shape.n_inputs
    return word * (fit.width * per_row + per_weight * shape.n_parameters)


def stack_seconds(fit: Fit, n_groups: int, n_members: int) -> Seconds:
    """For a rectangle of fits like this one."""
    recipe, n_fits = fit.recipe, n_groups * n_members
    hooks = {*fit.strengths.besides_alpha(), recipe.penalty.name} - WITHOUT_HOOKS
    each_step = HOOK_STEP * len(hooks)
    if recipe.optimizer.name == "lbfgs":
        each_step += SEARCH_STEP
    n_cells = n_groups * len(fit.train) * fit.architecture.n_inputs
    setting_up = STACK_COST + FIT_COST * n_fits + CELL_COST * n_cells
    arithmetic = ROW_COST * fit.width * n_groups + step_seconds(fit) * n_fits
    if not _compiles(fit) or recipe.penalty.target:
        return Seconds(setting_up + recipe.steps * (each_step + AUTOGRAD_STEP + arithmetic), 0)
    return Seconds(setting_up + recipe.steps * each_step, recipe.steps * arithmetic)


def step_bytes(fit: Fit, device: str) -> int:
    """What one network's step touches. Compiled networks take turns with one set of activations."""
    copies = 2 * MEMORY + 10 if fit.recipe.optimizer.name == "lbfgs" else 4
    cells = copies * fit.architecture.n_parameters
    if not _compiles(fit, device):
        cells += fit.width * fit.architecture.n_units
    return cells * fit.recipe.weight_dtype.itemsize


def data_bytes(fit: Fit) -> int:
    return len(fit.train) * (fit.architecture.n_inputs + 3) * fit.recipe.weight_dtype.itemsize
