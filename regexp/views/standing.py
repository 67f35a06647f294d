"""How a model stands against its baselines, and whether it learned anything at all."""

from collections.abc import Iterator
from enum import Enum

import pandas as pd

from regexp.results.merged import Merged
from regexp.wording import amount, listed

NAMES = {"constant": "a constant", "linear": "a linear model", "trees": "boosted trees"}
KNOWN_NAMES = {"constant": "the constant", "linear": "the linear model", "trees": "the trees"}
# As shares of a baseline's loss: a gap that does not matter however steady it is, and one too
# large to call nothing however uncertain it is.
NEGLIGIBLE, LARGE = 0.002, 0.1
# On standardized inputs, weights of this norm leave the outputs all but constant.
NO_WEIGHTS = 0.01


class Standing(Enum):
    """The model against one baseline. Each value is a sentence, with room for that baseline."""

    BETTER = "It beats {}."
    WORSE = "It loses to {}."
    SAME = "It is in effect the same as {}."
    UNCLEAR = "It is within noise of {}."


NOTHING_LEARNED = {
    Standing.SAME: "The model is in effect the constant: nothing was learned.",
    Standing.UNCLEAR: "Within noise, it is no better than the constant: nothing was learned.",
    Standing.WORSE: "The model is worse than the constant: nothing was learned.",
}


def _score(row: pd.Series) -> str:
    return "holdout_loss" if row["n_holdout"] else "cv_loss"


def standing(row: pd.Series, baseline: pd.Series) -> Standing | None:
    """From the paired 95% interval on the holdout or, with no holdout, from the folds."""
    if row["n_holdout"]:
        low, high = baseline["diff_low"], baseline["diff_high"]
    else:
        gap = row["cv_loss"] - baseline["cv_loss"]
        low, high = gap - 2 * row["cv_se"], gap + 2 * row["cv_se"]
    if pd.isna(low) or pd.isna(high):
        return None
    if max(abs(low), abs(high)) <= NEGLIGIBLE * baseline[_score(row)]:
        return Standing.SAME
    if high < 0:
        return Standing.BETTER
    return Standing.WORSE if low > 0 else Standing.UNCLEAR


def baselines_of(merged: Merged, row: pd.Series) -> dict[str, pd.Series]:
    return {each["baseline"]: each for _, each in merged.about("baselines", row).iterrows()}


def failure_to_learn(merged: Merged, row: pd.Series) -> str | None:
    """The sentence that says that a row's model does not beat the constant, if that is so."""
    if (constant := baselines_of(merged, row).get("constant")) is None:
        return None
    found, loss, flat = standing(row, constant), row[_score(row)], constant[_score(row)]
    if found is None or loss < (1 - LARGE) * flat:
        return None
    if found is not Standing.WORSE and row["weight_norm"] < NO_WEIGHTS:
        return NOTHING_LEARNED[Standing.SAME]
    if found is Standing.UNCLEAR and row["cv_loss"] + 2 * row["cv_se"] < constant["cv_loss"]:
        return None
    folds_see_nothing = row["cv_loss"] > (1 - NEGLIGIBLE) * constant["cv_loss"]
    if found is Standing.BETTER and folds_see_nothing and loss > (1 - LARGE / 2) * flat:
        return "On the folds it is no better than the constant: nothing was learned."
    return NOTHING_LEARNED.get(found)


def scores(merged: Merged, row: pd.Series) -> Iterator[str]:
    """The model's error beside the baselines', in the target's units, and what the gaps mean."""
    if pd.isna(row[_score(row)]):
        return
    baselines = baselines_of(merged, row)
    text = f"{_measure(merged, row)}: {_error(row, row)}"
    words = [f"{text}, against {_errors(row, baselines)}." if baselines else f"{text}."]
    if failure := failure_to_learn(merged, row):
        yield " ".join([*words, failure])
        return
    standings = {name: standing(row, baseline) for name, baseline in baselines.items()}
    if len(standings) > 1 and standings.get("constant") is Standing.BETTER:
        del standings["constant"]  # That goes without saying.
    for kind in Standing:
        if names := [KNOWN_NAMES[name] for name, found in standings.items() if found is kind]:
            words.append(kind.value.format(listed(names)))
    yield " ".join(words)


def baselines_alone(merged: Merged, row: pd.Series) -> Iterator[str]:
    """For a table in which no row was chosen."""
    if baselines := baselines_of(merged, row):
        yield f"{_measure(merged, row)} of the baselines: {_errors(row, baselines)}."


def _measure(merged: Merged, row: pd.Series) -> str:
    place = "on the holdout" if row["n_holdout"] else "on the folds"
    if row["loss"] != "mse":
        return f"Log loss {place}"
    several = len(merged.record(row)["data"]["targets"]) > 1
    return f"Typical error ({'RMSE, standardized' if several else 'RMSE'}) {place}"


def _error(row: pd.Series, scored: pd.Series) -> str:
    loss = scored[_score(row)]
    return amount(loss**0.5 if row["loss"] == "mse" else loss)


def _errors(row: pd.Series, baselines: dict[str, pd.Series]) -> str:
    return listed(f"{_error(row, each)} for {NAMES[name]}" for name, each in baselines.items())
