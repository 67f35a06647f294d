"""How much each column of the source matters: the rise in holdout loss when it is permuted."""

import numpy as np
import pandas as pd

from regexp.data.randomness import stream
from regexp.networks.blend import AnyPredictor, Blend
from regexp.studies.shared.problem import Problem, design_of
from regexp.studies.shared.trial import Trial

# Each column is permuted in about N_PERMUTED rows in all: several times over in a small holdout,
# and in fewer rows, down to FEWEST_ROWS, where they would take longer than SECONDS.
N_PERMUTED, FEWEST_ROWS, MOST_REPEATS = 2000, 200, 20
SECONDS, MOST_SECONDS = 0.6, 20
PIECE_CELLS = 2**20


def importance(problem: Problem, trial: Trial) -> pd.DataFrame | None:
    """The inputs that one column makes, such as a category's indicators, move together."""
    if len(problem.holdout) < 2 or trial.predictor is None:
        return None
    inputs_of: dict[str, list[int]] = {}
    for at, feature in enumerate(problem.source.table.schema.features):
        inputs_of.setdefault(feature.column, []).append(at)
    seconds = len(inputs_of) * _row_seconds(trial.predictor)
    if seconds * min(FEWEST_ROWS, len(problem.holdout)) > MOST_SECONDS:
        return None
    n_permuted = int(np.clip(SECONDS / seconds, FEWEST_ROWS, N_PERMUTED))
    rows, rng = problem.holdout.thinned(n_permuted), stream((problem.job.seed,), "importance")
    n_repeats = min(n_permuted // len(rows), MOST_REPEATS)
    donors = np.concatenate([rng.permutation(len(rows)) for _ in range(n_repeats)])
    own = np.tile(np.arange(len(rows)), n_repeats)
    x, repeated = rows.x[own], rows.take(own)

    def permuted(inputs: list[int]) -> np.ndarray:
        changed = x.copy()
        changed[:, inputs] = x[:, inputs][donors]
        return changed

    # The first of them changes nothing.
    changes: list[list[int]] = [[], *inputs_of.values()]
    size, losses = max(1, PIECE_CELLS // x.size), []
    for start in range(0, len(changes), size):
        piece = np.stack([permuted(inputs) for inputs in changes[start : start + size]])
        outputs = trial.predictor.outputs(piece.reshape(-1, x.shape[1]))
        losses += list(problem.losses(outputs.reshape(len(piece), len(x), -1), repeated))
    design, (before, *after), found = design_of(rows), losses, []
    for column, loss in zip(inputs_of, after, strict=True):
        # A row bears on the estimate twice: it is given a value, and it gives its own to another.
        given, giving = (np.bincount(at, loss - before) / n_repeats for at in (own, donors))
        found.append((column, design.mean(given), design.se(given + giving)))
    return pd.DataFrame(found, columns=["column", "importance", "importance_se"])


def _row_seconds(model: AnyPredictor) -> float:
    """A rough cost of predicting one row."""
    if isinstance(model, Blend):
        return sum(map(_row_seconds, model.parts))
    shape = model.architecture
    return 1e-8 * shape.n_inputs + len(model.theta) * (1e-10 * shape.n_products + 2e-8)
