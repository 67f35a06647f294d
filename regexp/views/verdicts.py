"""What each command concludes about its chosen row, in words."""

from collections.abc import Callable, Iterator

import pandas as pd

from regexp.results.merged import Merged, varying
from regexp.wording import number, plain, setting

Verdict = Callable[[Merged, pd.DataFrame, pd.Series], Iterator[str]]


def _strength(row: pd.Series, rows: pd.DataFrame) -> str:
    text = setting(row, varying(rows) or ["alpha"])
    return text + (f" (lambda={number(row['lambda'], 3)})" if row["lambda"] > 0 else "")


def _train(merged: Merged, rows: pd.DataFrame, chosen: pd.Series) -> Iterator[str]:
    if chosen["lambda"] > 0:
        yield f"Trained at {_strength(chosen, rows)}. regexp cv would choose it from the data."
    if (total := chosen["expected_loss"]) > 0:
        parts = {"bias2": "bias²", "noise": "noise"}
        if pd.isna(chosen["bias2"]):
            parts = {"bias2_plus_noise": "bias² and noise"}
        parts = {"variance": "variance"} | parts
        shares = ", ".join(f"{chosen[c] / total:.0%} {name}" for c, name in parts.items())
        yield f"The expected loss of {number(total, 3)} is {shares}."


def _cv(merged: Merged, rows: pd.DataFrame, chosen: pd.Series) -> Iterator[str]:
    best, simple = (rows[rows[mark].eq(True)].iloc[0] for mark in ("is_min", "is_1se"))
    text = f"The folds choose {_strength(best, rows)}"
    if best["id"] == simple["id"]:
        yield f"{text}, and nothing stronger is within one standard error."
    else:
        used = "first" if chosen["id"] == best["id"] else "second"
        yield (
            f"{text}; the strongest within one standard error is {_strength(simple, rows)}. "
            f"predict uses the {used}."
        )


def _compare(merged: Merged, rows: pd.DataFrame, chosen: pd.Series) -> Iterator[str]:
    board = merged.about("leaderboard", chosen, "job")
    winner, *tied = board.loc[board["tied"].eq(True), "method"]
    if tied:
        yield f"{winner} ranks first, but the folds cannot tell it apart from {', '.join(tied)}."
    elif len(board) > 1:
        yield (
            f"{winner} wins: on the folds, it beats each other method by more than one paired "
            "standard error."
        )
    for _, mix in board[board["method"] == "mix"].iterrows():
        yield f"The best mix is {mix['strength']}."
        if mix["cv_loss"] < chosen["cv_loss"]:
            yield "It had the most tries, and leads by too little to win."
    yield f"To train the winner: {plain(board['reproduce'].iloc[0])}"


def _bayes(merged: Merged, rows: pd.DataFrame, chosen: pd.Series) -> Iterator[str]:
    if pd.notna(chosen["lambda"]):
        strength, alpha = (number(chosen[name], 3) for name in ("lambda", "alpha"))
        yield f"The posterior implies lambda={strength} (alpha={alpha})."
    if pd.notna(chosen["coverage95"]):
        yield f"The 95% intervals cover {chosen['coverage95']:.1%} of the holdout."
    if "eta" in (inputs := merged.about("inputs", chosen)) and inputs["eta"].count():
        ranked = inputs.nlargest(8, "eta").itertuples()
        names = ", ".join(f"{plain(row.input)} {number(row.eta, 2)}" for row in ranked)
        yield f"Inputs by relevance (eta): {names}."
    if pd.isna(chosen["log_evidence"]):
        yield (
            f"Acceptance {chosen['acceptance']:.0%}, divergences {chosen['divergences']:.0f}; on "
            f"the fitted values, the worst R-hat is {chosen['rhat']:.2f} and the least ESS "
            f"{chosen['ess']:.0f}."
        )
        return
    evidence, effective = number(chosen["log_evidence"]), chosen["effective_parameters"]
    yield f"The log evidence is {evidence}, with {effective:.1f} effective parameters."
    if chosen["scale_change"] > 0.05:
        yield "The scales had not settled. Raise posterior.iterations, or use posterior=hmc."


def _spectrum(merged: Merged, rows: pd.DataFrame, chosen: pd.Series) -> Iterator[str]:
    yield (
        f"At alpha={number(chosen['alpha'])}, the data determine "
        f"{chosen['effective_parameters']:.1f} of the {chosen['n_weights']:,.0f} weights."
    )
    if not (spectrum := merged.about("spectrum", chosen)).empty:
        gap = (spectrum["predicted"] - spectrum["measured"]).abs().median()
        exact = chosen["model"] == "linear" and chosen["loss"] == "mse"
        theory = "exact for this model" if exact else "a local approximation for this model"
        yield (
            f"Measured shrinkage differs from h/(h + alpha) by {number(gap, 2)} in the median "
            f"direction; the theory is {theory}."
        )


VERDICTS: dict[str, Verdict] = {
    "train": _train,
    "cv": _cv,
    "compare": _compare,
    "bayes": _bayes,
    "spectrum": _spectrum,
}
