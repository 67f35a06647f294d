"""When each network stops, and which of its weights it keeps."""

from collections.abc import Callable

import numpy as np
from torch import Tensor

from regexp.settings import Stopping
from regexp.training.fit import Recipe


def check_interval(recipe: Recipe) -> int:
    """Steps between checks: 20, but so that a run has from 10 to 100 checks.

    A short run needs as many steps as a long one to cross a plateau, so its patience is no shorter.
    """
    return max(1, recipe.steps // 100, min(20, recipe.steps // 10))


def _patience(rule: Stopping, loss: np.ndarray, best: np.ndarray, waited: np.ndarray) -> np.ndarray:
    return waited >= rule.patience


def _worse(rule: Stopping, loss: np.ndarray, best: np.ndarray, waited: np.ndarray) -> np.ndarray:
    return loss > best * (1 + rule.threshold)


# Whether to stop, from the watched loss, its best so far, and the checks since it last improved.
RULES: dict[str, Callable[[Stopping, np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "patience": _patience,
    "generalization_loss": _worse,
    "converged": _patience,
}


class Watch:
    """Each network's best loss so far, with the weights that gave it.

    The loss is the stopping set's, or for `converged` the training objective. It improves when it
    falls by more than `min_delta` plus `tolerance` times itself.
    """

    def __init__(self, rule: Stopping, theta: Tensor) -> None:
        self.rule, self.theta = rule, theta.clone()
        self.best, self.mark = np.full(len(theta), np.inf), np.full(len(theta), np.inf)
        self.waited, self.best_step = np.zeros((2, len(theta)), dtype=int)

    def check_(self, nets: np.ndarray, loss: np.ndarray, theta: Tensor, step: int) -> np.ndarray:
        """Record a check of the networks numbered `nets`, and say which of them stop."""
        better = loss < self.best[nets]
        self.best[nets[better]] = loss[better]
        self.theta[nets[better]], self.best_step[nets[better]] = theta[better], step
        improved = loss * (1 + self.rule.tolerance) + self.rule.min_delta < self.mark[nets]
        self.mark[nets[improved]] = loss[improved]
        self.waited[nets] = np.where(improved, 0, self.waited[nets] + 1)
        stops = RULES[self.rule.name](self.rule, loss, self.best[nets], self.waited[nets])
        return stops | ~np.isfinite(loss)
