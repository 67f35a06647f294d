"""The columns of results that a study sets itself. `docs/tables.md` says what each means."""

from typing import TypedDict

# In this form, because `lambda` is a keyword.
Measures = TypedDict(
    "Measures",
    {
        "is_min": bool,
        "is_1se": bool,
        "is_chosen": bool,
        "steps": int,
        "restored_step": int,
        "hessian_trace": float,
        "effective_parameters": float,
        "holdout_nll": float,
        "coverage95": float,
        "sigma": float,
        "sigma_standardized": float,
        "eta": float,
        "lambda": float,
        "alpha": float,
        "log_posterior": float,
        "log_evidence": float,
        "scale_change": float,
        "rhat": float,
        "ess": float,
        "acceptance": float,
        "divergences": int,
    },
    total=False,
)
