"""`regexp train`: fit at the given strengths."""

from regexp.runtime.work import Study, alongside, together
from regexp.studies.shared import grids
from regexp.studies.shared.baselines import baselines
from regexp.studies.shared.findings import Findings, conclude
from regexp.studies.shared.length import settle_steps_
from regexp.studies.shared.problem import Problem
from regexp.studies.shared.requirements import require_regularizers
from regexp.studies.shared.resampling import resample_
from regexp.studies.shared.trial import Trial, train_


def check(problem: Problem) -> None:
    require_regularizers(problem, problem.job)


def n_fits(problem: Problem) -> int:
    job = problem.job
    return grids.size(problem, job) * job.ensemble * (1 + problem.n_replicates)


def study(problem: Problem) -> Study[Findings]:
    trials, simple = yield from alongside(_trained(problem), baselines(problem))
    chosen = trials[0] if len(trials) == 1 and not trials[0].diverged else None
    if chosen:
        chosen.columns["is_chosen"] = True
    return (yield from conclude(problem, trials, chosen, simple))


def _trained(problem: Problem) -> Study[list[Trial]]:
    yield from settle_steps_(problem)
    trials = [Trial(setting) for setting in grids.settings(problem, problem.job)]
    yield from together([of(problem, trial) for trial in trials for of in (train_, resample_)])
    return trials
