"""What the numbers say, in words."""

from collections.abc import Iterator

import pandas as pd

from regexp.errors import UserError
from regexp.results.merged import Merged, varying
from regexp.results.overview import bias_column
from regexp.results.text import number, plain, setting

GOOD_RHAT, GOOD_ESS = 1.05, 100
LOSS_NAMES = {"mse": "mean squared error", "log_loss": "log loss"}


def headline(merged: Merged) -> str:
    results = merged.results
    first, n_jobs = results.iloc[0], len(merged.by_job(results))
    if results["dataset"].nunique() > 1 or pd.isna(first["dataset"]):
        return f"{n_jobs} jobs on {results['dataset'].nunique()} data sets"
    sizes = [
        f"{name} {results[c].iloc[0]:,.0f}"
        for name, c in (("train", "n_train"), ("holdout", "n_holdout"))
        if results[c].nunique() == 1
    ]
    what = " and ".join(results["command"].unique()) + f" on {plain(first['dataset'])}"
    parts = [
        what,
        f"{n_jobs} jobs" * (n_jobs > 1),
        "rows: " * bool(sizes) + ", ".join(sizes),
        LOSS_NAMES[first["loss"]],
    ]
    return " · ".join(filter(None, parts))


def sentences(merged: Merged) -> list[str]:
    results = merged.results
    sound = results[results["status"] == "ok"]
    jobs = merged.by_job(sound)
    found = _one_job(merged, sound) if len(jobs) == 1 else _several_jobs(merged, sound)
    return [*found, *_resampling(sound), *_troubles(merged)]


def _one_job(merged: Merged, rows: pd.DataFrame) -> Iterator[str]:
    record = merged.record(rows.iloc[0])
    picked = rows[rows["id"] == record.get("chosen")]
    command = rows["command"].iloc[0]
    if command in ("train", "cv") and "alpha" in varying(rows):
        yield from _trade_off(rows)
    if not picked.empty:
        chosen = picked.iloc[0]
        yield from {
            "cv": _choice,
            "compare": _winner,
            "bayes": _posterior,
            "spectrum": _shrinkage,
            "train": _split,
        }[command](merged, rows, chosen)
        yield from _kept_inputs(merged, chosen)
    yield from _baselines(
        merged, (rows if picked.empty else picked).iloc[0], paired=not picked.empty
    )
    yield from map(plain, record.get("notes", ()))


def _several_jobs(merged: Merged, rows: pd.DataFrame) -> Iterator[str]:
    if rows.empty:
        return
    try:
        (run,) = merged.runs.values()
        best = rows[rows["id"] == run.chosen_id()].iloc[0]
    except (ValueError, UserError):
        if rows["holdout_loss"].count() > 1:
            yield "No cross-validation on shared folds ranks these rows, and a pick by holdout loss would flatter itself."
        if (
            rows["n_holdout"].nunique() == 1
            and len({merged.record(r)["folds"] for _, r in rows.iterrows()}) == 1
        ):
            yield from _baselines(merged, merged.chosen(rows).iloc[0], paired=False)
    else:
        yield f"The lowest cv_loss is that of {best['id']} ({setting(best, varying(merged.chosen(rows)))}), which predict uses."
        yield from _baselines(merged, best, paired=True)


def _strength(row: pd.Series, rows: pd.DataFrame) -> str:
    text = setting(row, varying(rows) or ["alpha"])
    return text + (f" (lambda={number(row['lambda'], 3)})" if row["lambda"] > 0 else "")


def _choice(merged: Merged, rows: pd.DataFrame, chosen: pd.Series) -> Iterator[str]:
    best, simple = (rows[rows[mark].eq(True)].iloc[0] for mark in ("is_min", "is_1se"))
    other = "that too" if best["id"] == simple["id"] else _strength(simple, rows)
    used = "the first" if chosen["id"] == best["id"] else "the second"
    yield (
        f"The folds choose {_strength(best, rows)}; the strongest within one standard error is {other}."
        + f" predict uses {used}." * (best["id"] != simple["id"])
    )


def _trade_off(rows: pd.DataFrame) -> Iterator[str]:
    if rows["variance"].count() < 2 or len(varying(rows)) > 1:
        return
    picked = rows[rows["is_chosen"].eq(True)]
    weak, strong = rows.iloc[0], (rows if picked.empty else picked).iloc[-1]
    if weak["id"] != strong["id"]:
        bias = bias_column(rows)
        changes = (
            f"{name} goes from {number(weak[c], 3)} to {number(strong[c], 3)}"
            for name, c in (
                ("variance", "variance"),
                ("bias²" if bias == "bias2" else "bias² + noise", bias),
            )
        )
        yield f"From alpha={number(weak['alpha'])} to {number(strong['alpha'])}, {' and '.join(changes)}."


def _split(merged: Merged, rows: pd.DataFrame, chosen: pd.Series) -> Iterator[str]:
    if chosen["lambda"] > 0:
        yield f"Trained at {_strength(chosen, rows)}. regexp cv would choose it from the data."
    if chosen["expected_loss"] > 0:
        known = pd.notna(chosen["bias2"])
        parts = {"variance": "variance"} | (
            {"bias2": "bias²", "noise": "noise"}
            if known
            else {"bias2_plus_noise": "bias² and noise"}
        )
        shares = ", ".join(
            f"{chosen[c] / chosen['expected_loss']:.0%} {name}" for c, name in parts.items()
        )
        yield f"The expected loss of {number(chosen['expected_loss'], 3)} is {shares}."


def _winner(merged: Merged, rows: pd.DataFrame, chosen: pd.Series) -> Iterator[str]:
    board = merged.about("leaderboard", chosen, "job")
    tied = list(board.loc[board["tied"], "method"])
    if len(tied) > 1:
        yield f"{tied[0]} ranks first, but the folds cannot tell it apart from {', '.join(tied[1:])}."
    elif len(board) > 1:
        yield f"{tied[0]} wins: on the folds, it beats each other method by more than one paired standard error."
    for _, mix in board[board["method"] == "mix"].iterrows():
        held_back = bool(mix["cv_loss"] < chosen["cv_loss"])
        yield (
            f"The best mix is {mix['strength']}."
            + " It had the most tries, and leads by too little to win." * held_back
        )
    yield f"To train the winner: {plain(board['reproduce'].iloc[0])}"


def _posterior(merged: Merged, rows: pd.DataFrame, chosen: pd.Series) -> Iterator[str]:
    if pd.notna(chosen["lambda"]):
        yield f"The posterior implies lambda={number(chosen['lambda'], 3)} (alpha={number(chosen['alpha'], 3)})."
    if pd.notna(chosen["coverage95"]):
        yield f"Its 95% intervals cover {chosen['coverage95']:.1%} of the holdout."
    if "eta" in (inputs := merged.about("inputs", chosen)) and inputs["eta"].count():
        ranked = inputs.nlargest(8, "eta")
        yield (
            "Inputs by relevance (eta): "
            + ", ".join(
                f"{plain(n)} {number(e, 2)}"
                for n, e in zip(ranked["input"], ranked["eta"], strict=True)
            )
            + "."
        )
    if pd.notna(chosen["log_evidence"]):
        yield f"The log evidence is {number(chosen['log_evidence'])}, with {chosen['effective_parameters']:.1f} effective parameters."
        if chosen["scale_change"] > 0.05:
            yield "The prior and noise scales had not settled. Raise posterior.iterations, or use posterior=hmc."
    else:
        yield (
            f"Acceptance {chosen['acceptance']:.0%}, {chosen['divergences']:.0f} divergences; "
            f"on the fitted values, the worst R-hat is {chosen['rhat']:.2f} and the least ESS {chosen['ess']:.0f}."
        )


def _shrinkage(merged: Merged, rows: pd.DataFrame, chosen: pd.Series) -> Iterator[str]:
    yield f"At alpha={number(chosen['alpha'])}, the data determine {chosen['effective_parameters']:.1f} of the {chosen['n_weights']:,.0f} weights."
    if not (spectrum := merged.about("spectrum", chosen)).empty:
        gap = (spectrum["predicted"] - spectrum["measured"]).abs().median()
        exact = (
            "exact for a linear model on squared error"
            if chosen["model"] == "linear"
            else "a local approximation for a network"
        )
        yield f"Measured shrinkage differs from h/(h + alpha) by {number(gap, 2)} in the median direction; the theory is {exact}."


def _kept_inputs(merged: Merged, chosen: pd.Series) -> Iterator[str]:
    inputs = merged.about("inputs", chosen)
    if chosen["penalty"] in ("l1", "elastic_net", "group_lasso") and not inputs.empty:
        kept = inputs[inputs["kept"]].sort_values("weight_norm", ascending=False)["input"]
        if chosen["penalty"] == "group_lasso" or len(kept) < len(inputs):
            names = ", ".join(map(plain, kept[:12])) + ", …" * (len(kept) > 12)
            yield (
                f"It keeps {len(kept)} of {len(inputs)} inputs"
                + f", largest first: {names}" * bool(len(kept))
                + "."
            )


def _baselines(merged: Merged, row: pd.Series, paired: bool) -> Iterator[str]:
    baselines = merged.about("baselines", row)
    if baselines.empty:
        return
    column = "holdout_loss" if row["n_holdout"] else "cv_loss"
    text = (
        f"Baselines' {column}: "
        + ", ".join(f"{b.baseline} {number(getattr(b, column))}" for b in baselines.itertuples())
        + "."
    )
    last = baselines.iloc[-1]
    if paired and pd.notna(last.get("diff_low")):
        verdict = (
            "beats"
            if last["diff_high"] < 0
            else "loses to"
            if last["diff_low"] > 0
            else "cannot be told apart from"
        )
        diff, low, high = (number(last[c], 3) for c in ("diff", "diff_low", "diff_high"))
        text += f" The model {verdict} the {last['baseline']} one: difference {diff}, 95% interval {low} to {high}."
    yield text


def _resampling(rows: pd.DataFrame) -> Iterator[str]:
    for scheme, used in rows.dropna(subset="resample_n").groupby("resample"):
        sizes = " or ".join(f"{n:,.0f}" for n in sorted(used["resample_n"].unique())[:3])
        if scheme == "fresh":
            continue
        what = (
            f"models trained on halves, of {sizes} rows"
            if scheme == "halves"
            else "bootstrap copies, which overstates bias"
        )
        yield f"Bias and variance are those of {what}. Their standard errors hold for this one table, and cannot rank methods."


def _troubles(merged: Merged) -> Iterator[str]:
    results = merged.results
    if (unmixed := results[(results["rhat"] > GOOD_RHAT) | (results["ess"] < GOOD_ESS)]).size:
        state = "disagree" if unmixed["rhat"].max() > GOOD_RHAT else "moved slowly"
        yield (
            f"The chains {state} (R-hat should be under {GOOD_RHAT}, and ESS over {GOOD_ESS}), so the intervals are rough. "
            "Raise posterior.moves or posterior.draws, or use a smaller or smoother network."
        )
    if n_diverged := (results["status"] == "diverged").sum():
        yield f"{n_diverged} of {len(results)} settings diverged, and none of them was chosen. A lower optimizer.lr may help."
    for _, row in results[results["status"] == "failed"].head(5).iterrows():
        yield f"Job {row['job']} failed: {plain(row['error'])}"
