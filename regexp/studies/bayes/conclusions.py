"""What `regexp bayes` reports."""

from collections.abc import Iterator

import pandas as pd

from regexp.results.merged import JobResults
from regexp.studies.shared.conclusions import Conclusions
from regexp.wording import number

UNSETTLED = 0.05


def answer(job: JobResults) -> Iterator[str]:
    if (row := job.chosen) is None:
        return
    if pd.notna(row["lambda"]):
        strength, alpha = number(row["lambda"], 3), number(row["alpha"], 3)
        yield f"The posterior implies lambda={strength} (alpha={alpha})."
    if pd.isna(row["log_evidence"]):
        yield (
            f"Acceptance {row['acceptance']:.0%}, divergences {row['divergences']:.0f}; on the "
            f"fitted values, the worst R-hat is {row['rhat']:.2f} and the least ESS "
            f"{row['ess']:.0f}."
        )
    else:
        evidence, effective = number(row["log_evidence"]), row["effective_parameters"]
        yield f"The log evidence is {evidence}, with {effective:.1f} effective parameters."


def advice(job: JobResults) -> Iterator[str]:
    if job.chosen is not None and job.chosen["scale_change"] > UNSETTLED:
        yield "The scales had not settled. Raise posterior.iterations, or use posterior=hmc."


CONCLUSIONS = Conclusions(
    (
        *("holdout_loss", "holdout_rmse", "holdout_error", "holdout_nll", "coverage95"),
        *("sigma", "lambda", "log_posterior"),
    ),
    answer,
    advice,
    implied=("alpha",),
    figures=("posterior",),
)
