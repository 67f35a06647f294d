"""What the numbers say, in words."""

from collections.abc import Iterator

import pandas as pd

from regexp.results.merged import Merged, varying
from regexp.views.overview import bias_column
from regexp.views.verdicts import VERDICTS
from regexp.wording import loss_name, number, plain, setting

GOOD_RHAT, GOOD_ESS = 1.05, 100
NAMED_INPUTS = 12
# A difference below this share of the loss is rounding, however steady it is.
NEGLIGIBLE = 1e-4


def headline(merged: Merged) -> str:
    results = merged.results
    first, n_jobs = results.iloc[0], len(merged.by_job(results))
    if results["dataset"].nunique() > 1 or pd.isna(first["dataset"]):
        return f"{n_jobs} jobs on {results['dataset'].nunique()} data sets"
    parts = [f"{' and '.join(results['command'].unique())} on {plain(first['dataset'])}"]
    if n_jobs > 1:
        parts.append(f"{n_jobs} jobs")
    if (results[["n_train", "n_holdout"]].nunique() == 1).all():
        parts.append(f"rows: train {first['n_train']:,.0f}, holdout {first['n_holdout']:,.0f}")
    several = len(merged.record(first)["data"]["targets"]) > 1
    return " · ".join([*parts, loss_name(results) + (", standardized" if several else "")])


def sentences(merged: Merged) -> list[str]:
    sound = merged.results[merged.results["status"] == "ok"]
    n_jobs = len(merged.by_job(sound))
    found = {0: _no_job, 1: _one_job}.get(n_jobs, _several_jobs)(merged, sound)
    return [*found, *_resampling(sound), *_troubles(merged.results)]


def _no_job(merged: Merged, rows: pd.DataFrame) -> Iterator[str]:
    yield "No setting gave a result."


def _one_job(merged: Merged, rows: pd.DataFrame) -> Iterator[str]:
    record, command = merged.record(rows.iloc[0]), rows["command"].iloc[0]
    picked = rows[rows["id"] == record.get("chosen")]
    if command in ("train", "cv") and varying(rows) == ["alpha"]:
        yield from _trade_off(rows.iloc[0], (rows if picked.empty else picked).iloc[-1])
    if command == "spectrum" and len(rows) > 1:
        yield from _flatness(rows)
    if picked.empty:
        yield from _baselines(merged, rows.iloc[0], paired=False)
    else:
        yield from VERDICTS[command](merged, rows, picked.iloc[0])
        yield from _kept_inputs(merged, picked.iloc[0])
        yield from _baselines(merged, picked.iloc[0], paired=True)
    yield from map(plain, record.get("notes", ()))


def _several_jobs(merged: Merged, rows: pd.DataFrame) -> Iterator[str]:
    chosen = merged.chosen(rows)
    same_folds = len({merged.record(row)["folds"] for _, row in chosen.iterrows()}) == 1
    if same_folds and chosen["cv_loss"].notna().all():
        preferred = merged.preferred(chosen)
        best = preferred.sort_values("cv_loss", kind="stable").iloc[0]
        name = f"{best['id']} of {plain(best['run'])}" if "run" in best else best["id"]
        words = setting(best, [key for key in varying(preferred) if key != "run"])
        text = f"The lowest cv_loss is that of {name}" + (f" ({words})" if words else "")
        yield text + (", which predict uses." if len(merged.runs) == 1 else ".")
        yield from _baselines(merged, best, paired=True)
        return
    if rows["holdout_loss"].count() > 1:
        yield (
            "No cross-validation on shared folds ranks these rows, and a pick by holdout loss "
            "would flatter itself."
        )
    if same_folds and len({merged.holdout(row) for _, row in chosen.iterrows()}) == 1:
        yield from _baselines(merged, chosen.iloc[0], paired=False)


def _trade_off(weak: pd.Series, strong: pd.Series) -> Iterator[str]:
    if weak["id"] == strong["id"] or pd.isna(weak["variance"]):
        return
    bias = bias_column(pd.DataFrame([weak, strong]))
    names = {"variance": "variance", bias: "bias²" if bias == "bias2" else "bias² + noise"}
    changes = " and ".join(
        f"{name} goes from {number(weak[c], 3)} to {number(strong[c], 3)}"
        for c, name in names.items()
    )
    yield f"From alpha={number(weak['alpha'])} to {number(strong['alpha'])}, {changes}."


def _flatness(rows: pd.DataFrame) -> Iterator[str]:
    first, last = (
        f"{number(row['hessian_trace'], 3)} at {setting(row, varying(rows))}"
        for row in (rows.iloc[0], rows.iloc[-1])
    )
    yield (
        f"The curvature's trace, which is lower at a flatter minimum, goes from {first} to {last}."
    )


def _kept_inputs(merged: Merged, chosen: pd.Series) -> Iterator[str]:
    if chosen["penalty"] not in ("l1", "elastic_net", "group_lasso"):
        return
    if (inputs := merged.about("inputs", chosen)).empty:
        return
    kept = inputs[inputs["kept"]].sort_values("weight_norm", ascending=False)["input"]
    if chosen["penalty"] == "group_lasso" or len(kept) < len(inputs):
        names = [*map(plain, kept[:NAMED_INPUTS]), *["…"] * (len(kept) > NAMED_INPUTS)]
        listed = f", largest first: {', '.join(names)}" if names else ""
        yield f"It keeps {len(kept)} of {len(inputs)} inputs{listed}."


def _baselines(merged: Merged, row: pd.Series, paired: bool) -> Iterator[str]:
    if (baselines := merged.about("baselines", row)).empty:
        return
    column = "holdout_loss" if row["n_holdout"] else "cv_loss"
    losses = ", ".join(f"{b['baseline']} {number(b[column])}" for _, b in baselines.iterrows())
    text, last = f"Baselines' {column}: {losses}.", baselines.iloc[-1]
    if paired and pd.notna(last.get("diff_low")):
        margin, verdict = NEGLIGIBLE * last[column], "cannot be told apart from"
        if last["diff_high"] < -margin or last["diff_low"] > margin:
            verdict = "beats" if last["diff"] < 0 else "loses to"
        diff, low, high = (number(last[c], 3) for c in ("diff", "diff_low", "diff_high"))
        text += (
            f" The model {verdict} the {last['baseline']} one: difference {diff}, 95% interval "
            f"{low} to {high}."
        )
    yield text


def _resampling(rows: pd.DataFrame) -> Iterator[str]:
    for scheme, used in rows.dropna(subset="resample_n").groupby("resample"):
        sizes = " or ".join(f"{n:,.0f}" for n in sorted(used["resample_n"].unique())[:3])
        what = {
            "halves": f"models trained on halves, of {sizes} rows",
            "bootstrap": "bootstrap copies, which overstates bias",
        }.get(str(scheme))
        if what:
            yield (
                f"Bias and variance are those of {what}. Their standard errors hold for this one "
                "table, and cannot rank methods."
            )


def _troubles(results: pd.DataFrame) -> Iterator[str]:
    if (unmixed := results[(results["rhat"] > GOOD_RHAT) | (results["ess"] < GOOD_ESS)]).size:
        state = "disagree" if unmixed["rhat"].max() > GOOD_RHAT else "moved slowly"
        yield (
            f"The chains {state} (R-hat should be under {GOOD_RHAT}, and ESS over {GOOD_ESS}), so "
            "the intervals are rough. Raise posterior.moves or posterior.draws, or use a smaller "
            "or smoother network."
        )
    if n_diverged := (results["status"] == "diverged").sum():
        yield (
            f"{n_diverged} of {len(results)} settings diverged, and none of them was chosen. A "
            "lower optimizer.lr may help."
        )
    for _, row in results[results["status"] == "failed"].head(5).iterrows():
        yield f"Job {row['job']} failed: {plain(row['error'])}"
