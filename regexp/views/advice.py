"""What would make a chosen model better: more rows, another strength, an ensemble or a search."""

from collections.abc import Iterator

import pandas as pd

from regexp.results.merged import JobResults
from regexp.studies.shared.conclusions import STRENGTH_COLUMNS, edges, strength
from regexp.views.standing import failure_to_learn
from regexp.wording import setting

# A smaller share of the error is not worth the trouble.
SLIGHT = 0.01
# A loss whose standard error is a larger share of it shows no trend.
ROUGH = 0.5


def sentences(job: JobResults, row: pd.Series) -> Iterator[str]:
    if failure_to_learn(job.merged, row) or not row["expected_loss"] > 0:
        return
    if found := [*_more_rows(job, row), *_another_strength(job, row), *_an_ensemble(row)]:
        yield " ".join(found)


def _gain(row: pd.Series, before: float, after: float) -> float:
    """The share of the error that goes: of the RMSE for numbers, and else of the log loss."""
    ratio = max(after / before, 0)
    return 1 - (ratio**0.5 if row["loss"] == "mse" else ratio)


def _error_name(row: pd.Series) -> str:
    return "typical error" if row["loss"] == "mse" else "log loss"


def _more_rows(job: JobResults, row: pd.Series) -> Iterator[str]:
    if (curve := job.merged.about("learning_curve", row)).empty:
        return
    ends = curve.set_index("n_rows").reindex([row["n_train"], 2 * row["n_train"]])
    now, doubled = ends["expected_loss"]
    if not (now > 0 and doubled >= 0):
        return
    if ends["expected_loss_se"].iloc[0] > ROUGH * now:
        yield "The learning curve is too rough to say what twice the rows would do."
    elif (gain := _gain(row, now, doubled)) < SLIGHT:
        yield "By the learning curve, twice the rows would hardly help."
    else:
        yield (
            f"By the learning curve, twice the rows would cut the {_error_name(row)} by about "
            f"{gain:.0%}."
        )


def _another_strength(job: JobResults, row: pd.Series) -> Iterator[str]:
    path = job.path_of(row).dropna(subset="cv_loss")
    keys = [name for name in STRENGTH_COLUMNS if path[name].nunique() > 1]
    if len(keys) != 1:
        return
    path = path.sort_values(keys[0], key=strength)
    kind = "penalty" if keys == ["alpha"] else "setting"
    best = path.iloc[int(path["cv_loss"].argmin())]
    end = edges(row, job.path_of(row)).get(keys[0])
    if (gain := _gain(row, row["cv_loss"], best["cv_loss"])) >= SLIGHT:
        yield (
            f"On the folds, the weaker {setting(best, keys)} cuts the {_error_name(row)} by "
            f"{gain:.0%}."
        )
        return
    neighbour = path.iloc[-2 if end == "strongest" else 1]
    if end and (gain := _gain(row, neighbour["cv_loss"], row["cv_loss"])) >= SLIGHT:
        direction = "stronger" if end == "strongest" else "weaker"
        yield f"A {direction} {kind} may help: the grid's last step still gained {gain:.0%}."
    else:
        yield f"On the folds, no stronger or weaker {kind} does better."


def _an_ensemble(row: pd.Series) -> Iterator[str]:
    """It removes the variance that is due to the seed, and a linear model has none."""
    if pd.isna(row["ensemble"]) or row["ensemble"] > 1 or row["model"] == "linear":
        return
    measured = pd.notna(row["variance_seed"])
    if pd.isna(removable := row["variance_seed" if measured else "variance"]):
        return
    gain = _gain(row, row["expected_loss"], row["expected_loss"] - removable)
    if gain < SLIGHT:
        yield "An ensemble would hardly help."
        return
    text = f"An ensemble would cut the {_error_name(row)} by at most {gain:.0%}"
    yield f"{text}." if measured else f"{text}; resample.seeds=2 gives a closer figure."
