"""What `regexp train` reports."""

from collections.abc import Iterator

import pandas as pd

from regexp.results.merged import JobResults
from regexp.studies.shared.conclusions import Conclusions, strength_words, trade_off


def answer(job: JobResults) -> Iterator[str]:
    yield from trade_off(job)
    if (row := job.chosen) is None or not row["expected_loss"] > 0:
        return
    if pd.isna(row["bias2_plus_noise"]):
        yield "Resamples vary by more than this model errs, so its bias cannot be estimated."
        return
    parts = {"variance": "variance", "bias2": "bias²", "noise": "noise"}
    if pd.isna(row["bias2"]):
        parts = {"variance": "variance", "bias2_plus_noise": "bias² and noise"}
    shares = (f"{row[column] / row['expected_loss']:.0%} {name}" for column, name in parts.items())
    yield f"The expected loss is {', '.join(shares)}."


def advice(job: JobResults) -> Iterator[str]:
    if job.chosen is not None and job.chosen["lambda"] > 0:
        words = strength_words(job.chosen, job.sound)
        yield f"It was trained at {words}. regexp cv would choose that from the data."


CONCLUSIONS = Conclusions(
    ("train_loss", "holdout_loss", "holdout_se", "holdout_rmse", "holdout_error"),
    answer,
    advice,
    figures=("path", "history"),
)
