"""`regexp cv`: the whole path of strengths, and the choice among them that the folds make."""

from regexp.runtime.work import Study, alongside
from regexp.studies.shared import grids
from regexp.studies.shared.baselines import baselines
from regexp.studies.shared.findings import Findings, conclude
from regexp.studies.shared.problem import Problem
from regexp.studies.shared.requirements import require_regularizers
from regexp.studies.shared.trial import choose_, resample_, train_, tune


def check(problem: Problem) -> None:
    require_regularizers(problem, problem.job)


def n_fits(problem: Problem) -> int:
    job = problem.job
    each = job.cv.folds * job.cv.repeats + 1 + problem.n_replicates
    return grids.size(problem, job) * job.ensemble * each


def study(problem: Problem) -> Study[Findings]:
    path = tune(problem, grids.settings(problem, problem.job), train_, resample_)
    trials, simple = yield from alongside(path, baselines(problem))
    return (yield from conclude(problem, trials, choose_(problem, trials), simple))
