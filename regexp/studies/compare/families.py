"""The kinds of network that the search for the lowest loss tries."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regexp.data.rows import Rows
from regexp.settings import Job, Model, Penalty, keys
from regexp.studies.compare import methods
from regexp.studies.shared.problem import Problem, Setting
from regexp.studies.shared.requirements import obstacle

# Each penalty does about as much as an L2 penalty with this many times its α.
L2_FACTORS = {"l2": 1, "l1": 4, "group_lasso": 3}
# What a short run leaves of the automatic steps. Many bins are learned fast, and then overfit.
SHORT = 0.2
# The numeric columns share one bin for every few rows, within these limits and this memory.
ROWS_A_RAMP, RAMP_LIMITS, MOST_CELLS = 8, (400, 1200), 10**8
# The logarithm is tried on a target whose largest value is this many times its smallest.
LEAST_RANGE = 3
SEARCHED = ("hidden", "activation", "bins", "bins_only")


@dataclass(frozen=True)
class Family:
    hidden: tuple[int, ...] = (64,)
    activation: str = "relu"
    bins: int = 0
    bins_only: bool = False
    length: float = 1
    log_target: bool = False
    penalty: str = "l2"
    strengths: dict[str, float] = field(default_factory=dict)


# The most useful for their cost first, since a large table leaves time for only some.
FAMILIES = (
    Family(bins=32, bins_only=True, length=SHORT),
    Family(),
    Family(bins=8, length=SHORT),
    Family(bins=16, bins_only=True, length=SHORT, log_target=True),
    Family(bins=200, bins_only=True),
    Family((64, 64), "silu"),
    Family(bins=16, bins_only=True, penalty="group_lasso", strengths={"input_dropout": 0.1}),
    Family(bins=8),
    Family(bins=8, length=SHORT, log_target=True),
    Family((64, 64), bins=8),
    Family((64, 64), length=SHORT, strengths={"input_dropout": 0.15}),
    Family(bins=8, bins_only=True, length=SHORT),
    Family(bins=16, bins_only=True, penalty="l1", strengths={"input_dropout": 0.1}),
    Family(bins=8, length=SHORT, strengths={"mixup": 0.6}),
    Family(bins=8, length=SHORT, penalty="l1"),
    Family(log_target=True),
    Family((64, 64), strengths={"dropout": 0.15}),
    Family(bins=8, length=SHORT, strengths={"input_noise": 0.3}),
    Family(penalty="l1"),
    Family(bins=16, bins_only=True, strengths={"input_dropout": 0.15}),
    Family(activation="tanh"),
    Family((64, 64), bins=64, bins_only=True, strengths={"dropout": 0.15}),
)


def starts(problem: Problem) -> list[Setting]:
    """One setting for each family that can apply, without its α. What the user set is held."""
    found = []
    for family in FAMILIES:
        job = _version(problem, family)
        if not obstacle(problem, job) and (_may_log(problem) or not family.log_target):
            steps = problem.steps(job) * (family.length if job.automatic_steps else 1)
            found.append(Setting(job, method="candidate").moved(steps=steps, **family.strengths))
    return list(dict.fromkeys(found))


def _version(problem: Problem, family: Family) -> Job:
    job = methods.plain(problem.job)
    own: dict[str, Any] = {name: (value,) for name, value in family.strengths.items()}
    own |= {"model": _model(problem, family), "penalty": Penalty(name=family.penalty)}
    if family.log_target:
        own["dataset"] = job.dataset.model_copy(update={"target_transform": "log"})
    return job.model_copy(update=own)


def _model(problem: Problem, family: Family) -> Model:
    job, wanted = problem.job, vars(family) | {"bins": min(family.bins, _most_bins(problem.train))}
    model = job.model.model_copy(update={name: wanted[name] for name in _free_keys(job)})
    return model if model.bins else model.model_copy(update={"bins_only": False})


def _free_keys(job: Job) -> list[str]:
    """An experiment in Hydra's form types no keys, so a changed value counts as set too."""
    shipped, own = keys.option("model", job.model.name), job.model.model_dump(mode="json")
    untouched = [name for name in SEARCHED if name in shipped and own[name] == shipped[name]]
    return [name for name in untouched if f"model.{name}" not in job.overrides]


def _most_bins(rows: Rows) -> int:
    n_ramps = min(int(np.clip(len(rows) // ROWS_A_RAMP, *RAMP_LIMITS)), MOST_CELLS // len(rows))
    n_numeric = int(rows.data.numeric.sum())
    return max(2, n_ramps // n_numeric) if n_numeric else 0


def _may_log(problem: Problem) -> bool:
    """For a positive target that trails off upward, unless the user has decided."""
    if problem.task != "regression" or "dataset.target_transform" in problem.job.overrides:
        return False
    y = problem.train.y
    lowest, skew = y.min(0), np.mean((y - y.mean(0)) ** 3, axis=0)
    return bool(np.all((lowest > 0) & (y.max(0) > LEAST_RANGE * lowest) & (skew > 0)))


def described(setting: Setting) -> str:
    """As a colleague would say it."""
    model, words = setting.job.model, []
    if model.name == "mlp":
        words.append(f"{' + '.join(map(str, model.hidden))} {model.activation} units")
    else:
        words.append(f"the {model.name} model")
    if model.bins:
        words.append(f"on {model.bins} bins" + (" alone" if model.bins_only else ""))
    if setting.job.dataset.target_transform:
        words.append("for the target's logarithm")
    strengths = {name: value for name, value in vars(setting.strengths).items() if value}
    used = [f"{setting.job.penalty.name} alpha={strengths.pop('alpha'):g}"]
    used += [f"{name}={value:g}" for name, value in strengths.items()]
    return f"{' '.join(words)}, with {', '.join(used)}, for {setting.steps:,} steps"
