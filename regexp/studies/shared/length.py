"""Lengthening `steps=auto` on a table whose noise is too small to stop a finer fit."""

from dataclasses import replace

from regexp.runtime.work import Study
from regexp.settings import Penalty, Schedule, Stopping
from regexp.studies.shared.baselines import constant_loss
from regexp.studies.shared.problem import FOLD, Problem
from regexp.training.fit import Fit, Strengths

# The share of the constant's loss under which a longer run is tried, and what it must gain.
NEARLY_CLEAN, GAIN, LONGER = 0.02, 0.15, 4
PILOT = Strengths(alpha=1e-6)
N_PILOT_FOLDS = 2


def settle_steps_(problem: Problem) -> Study[None]:
    """A plain network on two folds decides, so every setting of a job gets the same length."""
    job = problem.job
    automatic = job.automatic_steps and job.optimizer.name != "lbfgs"
    if not (automatic and job.model.name == "mlp" and problem.task == "regression"):
        return
    plain = {"penalty": Penalty(name="l2"), "schedule": Schedule(), "stopping": Stopping()}
    recipe = problem.recipe(job.model_copy(update=plain | {"mc_samples": 0}))
    # In time, the last folds have the most rows.
    folds = problem.folds[problem.n_folds - N_PILOT_FOLDS : problem.n_folds]

    def piloted(steps: int) -> Study[float]:
        longer = replace(recipe, steps=steps)
        results = yield [Fit(longer, PILOT, *fold, (job.seed, FOLD)) for fold in folds]
        return problem.pooled_loss([result["outputs"] for result in results], folds)

    short = yield from piloted(recipe.steps)
    if not short < NEARLY_CLEAN * constant_loss(problem, folds):
        return
    if (yield from piloted(LONGER * recipe.steps)) < (1 - GAIN) * short:
        problem.lengthening = LONGER
