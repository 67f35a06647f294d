"""What `regexp spectrum` reports."""

from collections.abc import Iterator

from regexp.results.merged import JobResults, varying
from regexp.studies.shared.conclusions import Conclusions
from regexp.wording import amount, number, setting


def answer(job: JobResults) -> Iterator[str]:
    rows = job.sound
    traces = rows["hessian_trace"].map(amount)
    if traces.nunique() > 1:
        first, last = (
            f"{amount(row['hessian_trace'])} at {setting(row, varying(rows))}"
            for row in (rows.iloc[0], rows.iloc[-1])
        )
        yield (
            f"The curvature's trace, which is lower at a flatter minimum, goes from {first} to "
            f"{last}."
        )
    if (row := job.chosen) is None:
        return
    yield (
        f"At alpha={number(row['alpha'])}, the data determine "
        f"{row['effective_parameters']:.1f} of the {row['n_weights']:,.0f} weights."
    )
    if not (spectrum := job.merged.about("spectrum", row)).empty:
        gap = (spectrum["predicted"] - spectrum["measured"]).abs().median()
        exact = row["model"] == "linear" and row["loss"] == "mse"
        theory = "exact for this model" if exact else "a local approximation for this model"
        yield (
            f"Measured shrinkage differs from h/(h + alpha) by {number(gap, 2)} in the median "
            f"direction; the theory is {theory}."
        )


CONCLUSIONS = Conclusions(
    ("train_loss", "holdout_loss", "effective_parameters", "hessian_trace"),
    answer,
    figures=("path",),
)
