"""Requests too large to be meant, refused before anything is allocated."""

from regexp.data.source import N_FRESH_HOLDOUT
from regexp.data.synthetic import MAKERS
from regexp.errors import UserError
from regexp.runtime.resources import available_bytes
from regexp.settings import MAX_STEPS, Job
from regexp.studies.shared import defaults
from regexp.studies.shared.problem import Problem
from regexp.studies.shared.resampling import scored_rows
from regexp.studies.shared.rules import rules_of

MAX_FITS = 200_000
MAX_PARAMETERS = 100_000_000


def _require(figure: float, limit: int, what: str, advice: str) -> None:
    if figure > limit:
        raise UserError(f"This needs {figure:,.0f} {what}, and the limit is {limit:,}. {advice}")


def _require_memory(n_bytes: float, advice: str) -> None:
    _require(n_bytes / 2**20, available_bytes() // 2**20, "MB of memory, by estimate", advice)


def require_drawable(job: Job) -> None:
    if job.dataset.name in MAKERS:
        n_rows = job.dataset.n * (2 + job.resample.replicates) + 2 * N_FRESH_HOLDOUT
        advice = "Lower dataset.n, dataset.n_inputs or resample.replicates."
        _require_memory(8 * n_rows * (job.dataset.n_inputs + 3), advice)


def require_fits(n_fits: int) -> None:
    advice = "Shorten the grid or the sweep, or lower cv.repeats, ensemble or resample.replicates."
    _require(n_fits, MAX_FITS, "fits", advice)


def result_bytes(problem: Problem, n_fits: int) -> float:
    """What a job's predictions and kept weights take."""
    job, shape = problem.job, problem.architecture
    n_scored = max(len(problem.train) / job.cv.folds, len(scored_rows(problem)))
    kept = rules_of(job.command).n_kept_networks(job, problem.n_replicates)
    return n_fits * (8 * n_scored * shape.n_outputs + 8 * kept * shape.n_parameters)


def require_room(problem: Problem, n_fits: int) -> None:
    job, shape, n_rows = problem.job, problem.architecture, len(problem.train)
    _require(shape.n_parameters, MAX_PARAMETERS, "weights in one network", "Lower model.hidden.")
    _require(defaults.steps(job, n_rows), MAX_STEPS, "steps a fit", "Lower steps or epochs.")
    rules = rules_of(job.command)
    if n_moves := rules.n_gradients(job):
        advice = "Lower posterior.draws or posterior.moves."
        _require(n_moves, 100 * MAX_STEPS, "moves a chain", advice)
    whole = rules.uses_all_rows
    width = n_rows if whole else min(defaults.batch_size(job, n_rows) or n_rows, n_rows)
    copies = 40 if whole or job.optimizer.name == "lbfgs" else 12
    step = 8 * (2 * width * shape.n_units + copies * shape.n_parameters)
    advice = "Lower model.hidden, batch_size, or the number of fits."
    _require_memory(step + result_bytes(problem, n_fits) + 2 * problem.train.data.x.nbytes, advice)
