"""Searching encodings, architectures, lengths and regularizers on the folds, within a budget.

Every family is tried near the α that suits the first. Only the better families get more tries, and
only the finalists get all the folds. The budget is in estimated work, so a search repeats exactly.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from regexp.runtime.costs import step_seconds
from regexp.runtime.work import Study, together
from regexp.studies.compare import families
from regexp.studies.shared import defaults
from regexp.studies.shared.problem import Problem, Setting
from regexp.studies.shared.trial import Trial, out_of_fold_, score_

FIRST_ALPHAS, AS_GOOD = (1e-5, 0.1), 0.02
N_FIRST_ALPHAS, ALPHA_STEP, ALPHA_LIMITS = 5, 3, (1e-7, 3)
# How many families go on to each further round, and how many settings to the end.
SURVIVORS, N_FINALISTS, FINALISTS_A_FAMILY = (12, 8, 4), 20, 2
N_LENGTHENED, LONGER = 4, 4
# From this many rows, two folds are enough to tell the hopeless.
MANY_ROWS = 2000
# Seconds of one core at 1,000 rows, the power of the rows that they grow with, and the share
# spent by the end of each stage.
BUDGET, GROWTH = 45, 0.6
AFTER_FAMILIES, AFTER_ALPHAS, AFTER_LENGTHS = 0.3, 0.45, 0.75


@dataclass(eq=False)
class Candidate:
    """`outputs` are by fold, as far as it has been tried. `loss` is on the screening folds."""

    trial: Trial
    family: Setting
    outputs: list[np.ndarray] = field(default_factory=list)
    loss: float = np.inf

    @property
    def setting(self) -> Setting:
        return self.trial.setting


def budget(problem: Problem) -> float:
    return BUDGET * max(1, len(problem.train) / 1000) ** GROWTH


def fit_seconds(problem: Problem, setting: Setting) -> float:
    """The estimated work of one network."""
    return setting.steps * step_seconds(problem.fits(setting, *problem.folds[0], ())[0])


class Search:
    def __init__(self, problem: Problem) -> None:
        n_rows = len(problem.train)
        self.problem, self.spent = problem, 0.0
        self.budget = budget(problem)
        # In time the first folds have few rows, so all of them screen.
        few = n_rows >= MANY_ROWS and not problem.train.data.timed
        self.n_screening = 2 if few else problem.n_folds
        self.tried: dict[Setting, Candidate] = {}

    def affords_(self, setting: Setting, n_folds: int, share: float) -> bool:
        """Spend the work, if it leaves the search within this share of its budget."""
        seconds = n_folds * fit_seconds(self.problem, setting)
        if self.spent + seconds > share * self.budget:
            return False
        self.spent += seconds
        return True

    def screen_(self, proposals: Iterable[tuple[Setting, Setting]], share: float) -> Study[int]:
        """Try new settings, each given with its family, in order while the budget lasts."""
        new = []
        for setting, family in proposals:
            if setting not in self.tried and self.affords_(setting, self.n_screening, share):
                self.tried[setting] = Candidate(Trial(setting), family)
                new.append(self.tried[setting])
        yield from together([self.run_(candidate, self.n_screening) for candidate in new])
        for candidate in new:
            loss = self.problem.pooled_loss(
                candidate.outputs, self.problem.folds[: self.n_screening]
            )
            candidate.loss = np.inf if candidate.trial.diverged or np.isnan(loss) else loss
        return len(new)

    def run_(self, candidate: Candidate, n_folds: int) -> Study[None]:
        numbers = range(len(candidate.outputs), n_folds)
        candidate.outputs += yield from out_of_fold_(self.problem, candidate.trial, numbers)

    def leaders(self, n_a_family: int = 1) -> list[Candidate]:
        """Each family's best few, the best first."""
        ranked, found = sorted(self.tried.values(), key=lambda each: each.loss), []
        for at, candidate in enumerate(ranked):
            n_ahead = sum(other.family == candidate.family for other in ranked[:at])
            if n_ahead < n_a_family and np.isfinite(candidate.loss):
                found.append(candidate)
        return found


def finalists(problem: Problem) -> Study[list[Candidate]]:
    """The settings worth blending, each scored on every fold."""
    search, (first, *others) = Search(problem), families.starts(problem)
    alphas = defaults.geometric(*FIRST_ALPHAS, min(N_FIRST_ALPHAS, problem.job.cv.points))
    yield from search.screen_([(first.moved(alpha=alpha), first) for alpha in alphas], np.inf)
    if not search.leaders():
        return []
    alpha = _knee(search.leaders(len(alphas)))
    yield from search.screen_([(_near(own, alpha), own) for own in others], AFTER_FAMILIES)
    for n_families in SURVIVORS:
        yield from search.screen_(_other_alphas(search.leaders()[:n_families]), AFTER_ALPHAS)
    if problem.job.automatic_steps:
        for n_families in (N_LENGTHENED, 1):
            yield from search.screen_(_other_lengths(search.leaders()[:n_families]), AFTER_LENGTHS)
    n_folds = len(problem.folds)
    chosen: list[Candidate] = []
    for candidate in search.leaders(FINALISTS_A_FAMILY)[:N_FINALISTS]:
        if search.affords_(
            candidate.setting, n_folds - search.n_screening, 1 if chosen else np.inf
        ):
            chosen.append(candidate)
    yield from together([search.run_(candidate, n_folds) for candidate in chosen])
    for candidate in chosen:
        score_(problem, candidate.trial, candidate.outputs)
    return [candidate for candidate in chosen if np.isfinite(candidate.trial.usable_loss)]


def _knee(path: Sequence[Candidate]) -> float:
    """The strongest α that does about as well as the first, since longer runs need more."""
    level = [each for each in path if each.loss <= (1 + AS_GOOD) * path[0].loss]
    return max(each.setting.strengths.alpha for each in level)


def _near(family: Setting, alpha: float) -> Setting:
    """At the strength of this L2 penalty."""
    factor = families.L2_FACTORS[family.job.penalty.name]
    return family.moved(alpha=defaults.rounded(alpha / factor))


def _other_alphas(leaders: Sequence[Candidate]) -> list[tuple[Setting, Setting]]:
    """A step either way, on a ladder whose rungs stay the same however they are reached."""
    found = []
    for leader in leaders:
        rung = round(np.log(leader.setting.strengths.alpha) / np.log(ALPHA_STEP))
        for alpha in (defaults.rounded(float(ALPHA_STEP) ** (rung + side)) for side in (1, -1)):
            if min(ALPHA_LIMITS) < alpha < max(ALPHA_LIMITS):
                found.append((leader.setting.moved(alpha=alpha), leader.family))
    return found


def _other_lengths(leaders: Sequence[Candidate]) -> list[tuple[Setting, Setting]]:
    return [
        (leader.setting.moved(steps=max(1, leader.setting.steps * factor)), leader.family)
        for leader in leaders
        for factor in (1 / LONGER, LONGER)
    ]
