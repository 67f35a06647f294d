"""`regexp compare`: tune every regularizer on the same folds and random numbers, and rank them."""

from collections.abc import Mapping, Sequence

from regexp.runtime.work import Study, alongside, together
from regexp.studies.compare import blend, methods, mix
from regexp.studies.compare.leaderboard import leaderboard
from regexp.studies.shared import grids
from regexp.studies.shared.baselines import baselines
from regexp.studies.shared.findings import Findings, conclude
from regexp.studies.shared.length import settle_steps_
from regexp.studies.shared.problem import Problem
from regexp.studies.shared.requirements import require_regularizers
from regexp.studies.shared.resampling import resample_
from regexp.studies.shared.trial import Trial, train_
from regexp.studies.shared.tuning import choose_, train_choice_, tune

# About how many settings each search tries.
MIX_TRIES, BLEND_TRIES = 50, 45


def check(problem: Problem) -> None:
    for name in (problem.job.reference, *methods.names(problem)[0]):
        require_regularizers(problem, methods.version(problem.job, name))


def n_fits(problem: Problem) -> int:
    job = problem.job
    versions = [methods.version(job, name) for name in methods.names(problem)[0]]
    tried = sum(grids.size(problem, version) * version.ensemble for version in versions)
    tries = {"mix": MIX_TRIES, "blend": BLEND_TRIES, "early_stopping": methods.N_LENGTHS}
    tried += sum(tries.get(name, 0) for name in job.methods)
    resampled = len(versions) + 2 * job.ensemble
    return tried * (job.cv.folds * problem.n_repeats + 1) + resampled * problem.n_replicates


def study(problem: Problem) -> Study[Findings]:
    names, skipped = methods.names(problem)
    by_method, simple = yield from alongside(_tuned(problem, names), baselines(problem))
    if "mix" in problem.job.methods and "mix" not in by_method:
        skipped["mix"] = "it needs two regularizers that combine."
    ranking = _ranking(problem, _choices(problem, by_method))
    trials = [trial for path in by_method.values() for trial in path]
    findings = yield from conclude(problem, trials, ranking[0] if ranking else None, simple)
    findings.facts["notes"] += [f"Skipped {name}: {why}" for name, why in skipped.items()]
    if "blend" in by_method:
        findings.tables["blend"] = blend.table(problem, trials, *by_method["blend"])
    if ranking:
        rows = findings.tables["results"].iloc[[trials.index(trial) for trial in ranking]]
        findings.tables["leaderboard"] = leaderboard(problem, ranking, rows.reset_index(drop=True))
    return findings


def _tuned(problem: Problem, names: Sequence[str]) -> Study[dict[str, list[Trial]]]:
    # The blend's search tries longer runs by itself, and only where they may pay.
    if "blend" not in problem.job.methods:
        yield from settle_steps_(problem)
    paths = yield from together([tune(problem, methods.grid(problem, name)) for name in names])
    by_method = dict(zip(names, paths, strict=True))
    if "mix" in problem.job.methods:
        mixes = yield from mix.search(problem, _choices(problem, by_method))
        by_method |= {"mix": mixes} if mixes else {}
    if "blend" in problem.job.methods:
        by_method |= yield from blend.search(problem)
    if not problem.chosen_only:
        yield from together([train_(problem, t) for path in by_method.values() for t in path])
    ranked = _ranked(by_method).values()
    leaders = yield from together([train_choice_(problem, path) for path in ranked])
    yield from together([resample_(problem, trial) for trial in leaders if trial])
    return by_method


def _choices(problem: Problem, by_method: Mapping[str, Sequence[Trial]]) -> dict[str, Trial]:
    ranked = _ranked(by_method).items()
    return {name: best for name, path in ranked if (best := choose_(problem, path))}


def _ranked(by_method: Mapping[str, Sequence[Trial]]) -> dict[str, Sequence[Trial]]:
    """The best of a blend's candidates was picked from many, and its loss would flatter it."""
    return {name: path for name, path in by_method.items() if name != "candidate"}


def _ranking(problem: Problem, choices: Mapping[str, Trial]) -> list[Trial]:
    """By `cv_loss`; but `mix` had the most tries, so it leads only by a paired standard error."""
    ranking = sorted(choices.values(), key=lambda trial: trial.cv_loss)
    if len(ranking) > 1 and ranking[0].setting.method == "mix":
        first, second = ranking[:2]
        if not problem.folding.clearly_lower(first.fold_losses, second.fold_losses):
            ranking[:2] = second, first
    return ranking
