"""Every option in configs/ and every strength, and small fits that use them."""

from functools import cache

from regexp.config.composition import Request
from regexp.data.source import Library
from regexp.settings import STRENGTHS, keys
from regexp.studies.plan import plan
from regexp.studies.shared import grids

NEEDS = {
    "penalty=custom": "penalty._target_=user_code.quartic",
    "model=module": "model._target_=user_code.Normalized",
    "model=cnn": "dataset=digits",
    "split=group": "split.column=year dataset=penguins",
    "split=time": "dataset=penguins",
    "dataset=file": f"dataset.path={keys.PACKAGE / 'data/builtin/concrete.csv'}",
    "resample=fresh": "dataset=sine",
    "stopping=patience": "stopping.patience=2 optimizer.lr=0.3",
    "stopping=converged": "stopping.patience=2 stopping.tolerance=0.05",
    "stopping=generalization_loss": "stopping.threshold=0.01 optimizer.lr=1",
}
OPTIONS = [f"{group}={name}" for group in keys.GROUPS[:-1] for name in keys.options(group)]
PENALTIES = [
    option for option in OPTIONS if option.startswith("penalty=") and option != "penalty=none"
]
VARIANTS = [
    "penalty=l1 penalty.update=subgradient",
    "dropout=0.2 mc_samples=3",
    "batch_size=full dropout=0.2",
]
BESIDES_ALPHA = [f"{name}=0.2" for name in STRENGTHS[1:]]
EVERYTHING = " ".join(
    [
        *BESIDES_ALPHA,
        "penalty=group_lasso schedule=cosine stopping=patience stopping.patience=2 ensemble=2",
    ]
)


@cache
def fits(words):
    """A job's fits on its folds and on two resamples."""
    needs = " ".join(NEEDS.get(word, "") for word in words.split())
    request = Request("train", f"dataset=mixture steps=50 dtype=float64 {needs} {words}".split())
    (planned,) = plan(request.jobs, Library())
    problem = planned.problem
    (setting,) = grids.settings(problem, problem.job)
    sets = [*problem.folds[:3], *((rows, problem.folds[0][1]) for rows in problem.resamples[:2])]
    return [fit for at, pair in enumerate(sets) for fit in problem.fits(setting, *pair, (at,))]
