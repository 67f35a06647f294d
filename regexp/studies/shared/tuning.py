"""Searching a grid on the folds, and choosing among its settings."""

from collections.abc import Sequence

import numpy as np

from regexp.runtime.work import Study, together
from regexp.settings import SHARES
from regexp.statistics import paths, selection
from regexp.studies.shared import defaults
from regexp.studies.shared.baselines import constant_loss
from regexp.studies.shared.grids import Grid
from regexp.studies.shared.problem import Problem, Setting
from regexp.studies.shared.trial import Trial, cross_validate_, train_

N_FIRST_ALPHAS, MOST_AT_BOTTOM, N_FINER_LENGTHS = 5, 8, 3
MAX_EXTENSIONS = 7
# Points go where the loss is within about this many standard errors of its minimum.
NEAR = 0.3


class Search:
    """A grid that grows, with the trials of its settings so far."""

    def __init__(self, problem: Problem, grid: Grid) -> None:
        self.problem, self.grid = problem, grid
        self.tried: dict[Setting, Trial] = {}

    def add_(self, axis: str, values: Sequence[float]) -> None:
        self.grid = self.grid.with_values(axis, [*self.grid.values[axis], *values])

    def try_new_(self) -> Study[int]:
        new = {each: Trial(each) for each in self.grid.settings() if each not in self.tried}
        yield from together([cross_validate_(self.problem, trial) for trial in new.values()])
        self.tried |= new
        return len(new)

    def profile(self, axis: str) -> tuple[np.ndarray, np.ndarray]:
        """The axis's values but 0, each with its lowest loss over the other axes."""
        lowest = {value: np.nan for value in self.grid.values[axis] if value}
        for setting, trial in self.tried.items():
            if value := setting.value(axis):
                lowest[value] = np.fmin(lowest[value], trial.usable_loss)
        return np.array(list(lowest)), np.array(list(lowest.values()))

    def best(self) -> Trial | None:
        trials = list(self.tried.values())
        at = selection.minimum(np.array([trial.usable_loss for trial in trials]))
        return None if at is None else trials[at]


def tune(problem: Problem, grid: Grid) -> Study[list[Trial]]:
    """Cross-validate a grid. Each automatic axis grows while the loss falls at its edge.

    An automatic α starts from a few decades, finds its ends, and then fills in around the minimum.
    """
    finds_alpha, n_points = "alpha" in grid.automatic, grid.job.cv.points
    if finds_alpha:
        weakest, strongest = defaults.alpha_range(grid.job)
        first = defaults.geometric(10 * weakest, strongest / 30, min(N_FIRST_ALPHAS, n_points))
        grid = grid.with_values("alpha", first)
    search = Search(problem, grid)
    yield from search.try_new_()
    for _ in range(MAX_EXTENSIONS):
        _extend_(search)
        if not (yield from search.try_new_()):
            break
    if finds_alpha:
        yield from _fill_in_(search, n_points)
    if "steps" in grid.automatic:
        _refine_(search, "steps", N_FINER_LENGTHS)
        yield from search.try_new_()
    return [search.tried[setting] for setting in search.grid.settings()]


def _fill_in_(search: Search, n_points: int) -> Study[None]:
    """Half of the points that are left show the valley, and the next ones go to its bottom."""

    def n_left() -> int:
        return n_points - len(search.grid.values["alpha"])

    _refine_(search, "alpha", round(n_left() / 2))
    yield from search.try_new_()
    near = paths.around_bottom(*search.profile("alpha"), np.clip(n_left(), 0, MOST_AT_BOTTOM))
    search.add_("alpha", [defaults.rounded(alpha) for alpha in near])
    yield from search.try_new_()
    _refine_(search, "alpha", n_left())
    yield from search.try_new_()


def _extend_(search: Search) -> None:
    if (best := search.best()) is None:
        return
    profiles = {axis: search.profile(axis) for axis in search.grid.automatic}
    for axis, (values, losses) in profiles.items():
        if axis == "alpha":
            search.add_(axis, _open_ends(search, values, losses))
        if (side := paths.falling_edge(losses)) and best.setting.value(axis):
            beyond = _beyond(axis, values.max() if side > 0 else values.min(), side)
            # No run is longer than the job's own.
            search.add_(axis, [] if axis == "steps" and side > 0 else [beyond])


def _open_ends(search: Search, values: np.ndarray, losses: np.ndarray) -> list[float]:
    """More α where it has not yet reached no effect, or the constant, while points remain."""
    job, best, more = search.grid.job, np.nanmin(losses), []
    weakest, strongest = defaults.alpha_range(job)
    flat = constant_loss(search.problem, search.problem.folds)
    short_of_flat = losses[-1] < flat - max(0.03 * (flat - best), paths.LEVEL * flat)
    if short_of_flat and values[-1] < strongest and len(values) < job.cv.points:
        more.append(min(_beyond("alpha", values[-1], 1), strongest))
    moving = paths.still_moving(losses[0], losses[1], best)
    if moving and values[0] > weakest and 2 * len(values) < job.cv.points:
        more.append(_beyond("alpha", values[0], -1))
    return more


def _beyond(axis: str, edge: float, side: int) -> float:
    """One step further: a decade of α, or a factor of two, which for a share is in its odds."""
    value = edge * (10.0 if axis == "alpha" else 2.0) ** side
    if axis == "steps":
        return max(1, int(value))
    return defaults.rounded(value / (1 - edge + value) if axis in SHARES else value)


def _refine_(search: Search, axis: str, n_new: int) -> None:
    if n_new > 0 and len(search.grid.values[axis]) > 1 and (best := search.best()):
        new = paths.refined(*search.profile(axis), NEAR * best.cv_se, n_new)
        search.add_(axis, [round(v) if axis == "steps" else defaults.rounded(v) for v in new])


def choose_(problem: Problem, trials: Sequence[Trial]) -> Trial | None:
    """Mark the minimum and the one-standard-error choice, and return the one of `cv.select`."""
    losses = np.array([trial.usable_loss for trial in trials])
    errors, orders = np.array([t.cv_se for t in trials]), [t.setting.order for t in trials]
    lowest, simplest = (
        selection.minimum(losses),
        selection.one_standard_error(losses, errors, orders),
    )
    chosen = lowest if problem.job.cv.select == "min" else simplest
    for at, trial in enumerate(trials):
        trial.columns |= {"is_min": at == lowest, "is_1se": at == simplest}
        trial.columns["is_chosen"] = at == chosen
    return None if chosen is None else trials[chosen]


def train_choice_(problem: Problem, trials: Sequence[Trial]) -> Study[Trial | None]:
    """The choice, trained on all rows. If it diverges there, the folds choose again."""
    while (chosen := choose_(problem, trials)) and chosen.predictor is None:
        yield from train_(problem, chosen)
    return chosen
