"""Loss, bias and variance against the number of training rows, for one setting."""

import numpy as np
import pandas as pd

from regexp.data import splits
from regexp.data.randomness import stream
from regexp.data.rows import Rows
from regexp.runtime.work import Study, together
from regexp.statistics.decomposition import Terms, decompose
from regexp.statistics.extrapolation import doubled
from regexp.studies.shared.problem import CURVE, Problem, design_of
from regexp.studies.shared.resampling import DECOMPOSED_ROWS, in_table_units
from regexp.studies.shared.trial import Trial, fitted

# Models on an eighth, a quarter and a half of the rows are measured, in pairs that share no row.
DIVISORS, N_PAIRS = (8, 4, 2), 4
FEWEST_CLUSTERS = 4


def learning_curve(problem: Problem, trial: Trial) -> Study[pd.DataFrame | None]:
    """For a trial that has its terms at full size. A size at which a fit diverges is left out."""
    n_clusters, n_rows = splits.clusters(problem.train).max() + 1, len(problem.train)
    if trial.terms is None:
        return None
    divisors = [divisor for divisor in DIVISORS if n_clusters >= FEWEST_CLUSTERS * divisor]
    found = yield from together([_measured(problem, trial, divisor) for divisor in divisors])
    measured = {divisor: terms for divisor, terms in zip(divisors, found, strict=True) if terms}
    rows = [_row(round(n_rows / divisor), terms, True) for divisor, terms in measured.items()]
    rows.append(_row(n_rows, trial.terms, False))
    if 4 in measured and 2 in measured:
        rows.append(_row(2 * n_rows, doubled(measured[4], measured[2], trial.terms), False))
    return pd.DataFrame(rows)


def _measured(problem: Problem, trial: Trial, divisor: int) -> Study[Terms | None]:
    rng, scored = (
        stream((problem.job.seed, divisor), "curve"),
        problem.holdout.thinned(DECOMPOSED_ROWS),
    )
    sets: list[Rows] = []
    while len(sets) < 2 * N_PAIRS:
        sets += [part for _, part in splits.random_parts(problem.train, divisor, rng)]
    found = yield from together(
        [
            fitted(problem, trial, sets[at], scored, (CURVE, divisor, at))
            for at in range(2 * N_PAIRS)
        ]
    )
    if any(own.diverged for own in found):
        return None
    outputs = [own.outputs for own in found]
    z, y = in_table_units(problem, np.stack(outputs)[:, None], scored)
    return decompose(z, y, design_of(scored), True, scored.truth, problem.job.dataset.noise**2)


def _row(n_rows: int, terms: Terms, measured: bool) -> dict[str, float]:
    return {
        "n_rows": n_rows,
        "measured": measured,
        "expected_loss": terms["expected_loss"],
        "expected_loss_se": terms["expected_loss_se"],
        "bias2_plus_noise": terms["bias2_plus_noise"],
        "bias2_plus_noise_se": terms["bias2_se"],
        "variance": terms["variance"],
        "variance_se": terms["variance_se"],
    }
