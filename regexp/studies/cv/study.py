"""`regexp cv`: the whole path of strengths, and the choice among them that the folds make."""

from regexp.runtime.work import Study, alongside, together
from regexp.studies.shared import grids
from regexp.studies.shared.baselines import baselines
from regexp.studies.shared.findings import Findings, conclude
from regexp.studies.shared.length import settle_steps_
from regexp.studies.shared.problem import Problem
from regexp.studies.shared.requirements import require_regularizers
from regexp.studies.shared.resampling import resample_
from regexp.studies.shared.trial import Trial, train_
from regexp.studies.shared.tuning import train_choice_, tune


def check(problem: Problem) -> None:
    require_regularizers(problem, problem.job)


def n_fits(problem: Problem) -> int:
    job = problem.job
    each = job.cv.folds * problem.n_repeats + 1 + problem.n_replicates
    return grids.size(problem, job) * job.ensemble * each


def study(problem: Problem) -> Study[Findings]:
    trials, simple = yield from alongside(
        _path(problem), baselines(problem, ("constant", "linear"))
    )
    # The trees are one long piece of work, so they go beside the round that keeps all cores busy.
    chosen, trees = yield from alongside(_trained(problem, trials), baselines(problem, ("trees",)))
    return (yield from conclude(problem, trials, chosen, simple + trees))


def _path(problem: Problem) -> Study[list[Trial]]:
    yield from settle_steps_(problem)
    return (yield from tune(problem, grids.grid(problem, problem.job)))


def _trained(problem: Problem, trials: list[Trial]) -> Study[Trial | None]:
    if not problem.chosen_only:
        yield from together([of(problem, trial) for trial in trials for of in (train_, resample_)])
    return (yield from train_choice_(problem, trials))
