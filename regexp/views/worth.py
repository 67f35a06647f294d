"""What a chosen model is worth: its errors, its probabilities, and the inputs that it relies on."""

from collections.abc import Iterator

import pandas as pd

from regexp.results.merged import Merged
from regexp.views import standing
from regexp.wording import amount, listed, plain

SPARSE_PENALTIES = ("l1", "elastic_net", "group_lasso")
NAMED_COLUMNS, NAMED_CLASSES = 6, 3
POOR_RECALL = 0.7


def sentences(merged: Merged, row: pd.Series) -> Iterator[str]:
    yield from standing.scores(merged, row)
    if pd.notna(row["holdout_error"]):
        yield " ".join(_classes(merged, row))
    if pd.notna(row["coverage95"]):
        yield f"The 95% intervals cover {row['coverage95']:.1%} of the holdout."
    if not standing.failure_to_learn(merged, row):
        yield from _importance(merged, row)
    yield from _kept_inputs(merged, row)


def _classes(merged: Merged, row: pd.Series) -> Iterator[str]:
    measures = {"holdout_brier": "Brier score", "holdout_average_precision": "average precision"}
    known = [f"{name} {amount(row[key])}" for key, name in measures.items() if pd.notna(row[key])]
    more = f" ({', '.join(known)})" if known else ""
    yield f"It misclassifies {row['holdout_error']:.1%} of the holdout{more}."
    if (confusion := merged.about("confusion", row)).empty:
        return
    totals = confusion.groupby("observed", sort=False)["n"].sum()
    right = confusion[confusion["observed"] == confusion["predicted"]].set_index("observed")
    right = right.reindex(totals.index[totals > 0], fill_value=0)
    poor = right[right["share"] < POOR_RECALL].sort_values("share", kind="stable")
    misses = [
        f'{totals.loc[label] - n:,.0f} of the {totals.loc[label]:,.0f} rows of "{plain(label)}"'
        for label, n in zip(poor.index, poor["n"], strict=True)
    ]
    if misses:
        yield f"It misses {listed(misses, NAMED_CLASSES)}."
    if misses and len(merged.record(row)["data"]["classes"]) == 2:
        yield "regexp predict --threshold trades one kind of mistake for the other."


def by_importance(merged: Merged, row: pd.Series) -> pd.DataFrame:
    """The source's columns, the most important first. Empty where that was not measured."""
    table = merged.about("importance", row)
    return table if table.empty else table.sort_values("importance", ascending=False, kind="stable")


def _importance(merged: Merged, row: pd.Series) -> Iterator[str]:
    table = by_importance(merged, row)
    if len(table) < 2 or not row["holdout_loss"] > 0:
        return
    clear = table[table["importance"] > 2 * table["importance_se"]]
    if clear.empty:
        yield "No single column matters clearly: shuffling any one changes the loss within noise."
        return
    rises = clear["importance"] / row["holdout_loss"]
    names = [
        f"{column} ({_rise(rise)})" for column, rise in zip(clear["column"], rises, strict=True)
    ]
    yield (
        "The columns that matter, by the rise in holdout loss when one is shuffled: "
        f"{listed(names, NAMED_COLUMNS)}."
    )


def _rise(share: float) -> str:
    return f"+{amount(100 * share, 2)}%" if share < 9 else f"{amount(1 + share, 2)}-fold"


def _kept_inputs(merged: Merged, row: pd.Series) -> Iterator[str]:
    """In the order of the table, since the size of a weight does not rank its input."""
    if row["penalty"] not in SPARSE_PENALTIES or (inputs := merged.about("inputs", row)).empty:
        return
    kept = inputs.loc[inputs["kept"], "input"]
    if row["penalty"] == "group_lasso" or len(kept) < len(inputs):
        names = f": {listed(kept)}" if len(kept) else ""
        yield f"It keeps {len(kept)} of {len(inputs)} inputs{names}."
