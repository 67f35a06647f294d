"""A job: the resolved configuration as typed, frozen objects.

The values that users get stand in `configs/`. A default here is the neutral value of a key that
the chosen option does not have. A field's description completes the error "key=value must be …".
"""

from regexp.settings.data import Dataset, Holdout, Split
from regexp.settings.job import (
    AXES,
    MAX_STEPS,
    SHARES,
    STRENGTHS,
    Job,
    Model,
    Optimizer,
    Penalty,
    Posterior,
    Prior,
    Schedule,
    Stopping,
)

__all__ = [
    "AXES",
    "MAX_STEPS",
    "SHARES",
    "STRENGTHS",
    "Dataset",
    "Holdout",
    "Job",
    "Model",
    "Optimizer",
    "Penalty",
    "Posterior",
    "Prior",
    "Schedule",
    "Split",
    "Stopping",
]
