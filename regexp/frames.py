"""DataFrames in place of the files that a job would name."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from regexp.config.overrides import key_of
from regexp.errors import UserError
from regexp.settings import Job


class Frames(NamedTuple):
    """The table to train on, and the holdout."""

    data: pd.DataFrame | None = None
    test: pd.DataFrame | None = None

    def with_dataset(self, words: Sequence[str]) -> list[str]:
        """The overrides, with the option that has a table's keys."""
        if self.data is None:
            return list(words)
        for word in words:
            if key_of(word) in ("dataset", "dataset.path") and word != "dataset=file":
                raise UserError(f"{word} and data= both give the data. Leave one out.")
        return ["dataset=file", *words]

    def require_used(self, job: Job) -> None:
        """Every job must have data, and no frame or key may be ignored."""
        if self.data is None and job.dataset.name == "file" and not job.dataset.path:
            raise UserError("dataset=file needs dataset.path. For short, write dataset=PATH.")
        if self.data is not None and job.dataset.path:
            raise UserError(f"{job.dataset.path} and data= both give the data. Leave one out.")
        if self.test is None:
            return
        if job.dataset.name != "file":
            raise UserError(f"test= needs a table of your own, and not dataset={job.dataset.name}.")
        for key in ("holdout.fraction", "holdout.seed"):
            if job.overrides.get(key):
                raise UserError(f"{key} has no effect with test=. Leave it out.")
